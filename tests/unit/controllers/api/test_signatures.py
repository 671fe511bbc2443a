"""How a request names its user."""

import pytest

from controllers.api.signatures import MAX_COMMENT_LENGTH, SignedRequest


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("p1", ("p1", "", "")),
        (" p1\n", ("p1", "", "")),
        ("p1 override by oidc:Ann Lee\nok by bob", ("p1 override", "oidc:Ann Lee", "ok by bob")),
        # The admission policy reads only the first line, so no other may give a name.
        ("\np1 by ann", ("", "", "p1 by ann")),
        ("p1\nby ann", ("p1", "", "by ann")),
        ("p1\rby ann", ("p1 by ann", "", "")),
        ("p1 by ann\none\ntwo\x1b[31m", ("p1", "ann", "one two [31m")),
    ],
)
def test_only_the_first_line_has_the_name(value, expected):
    assert SignedRequest.parse(value) == expected


def test_a_long_comment_is_cut():
    assert len(SignedRequest.parse("p1 by ann\n" + "x" * 9000).comment) == MAX_COMMENT_LENGTH
