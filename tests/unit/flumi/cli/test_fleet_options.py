"""The arguments of the commands for many Stacks are checked before any request."""

import time

import pytest

from flumi.cli.moments import past_moment
from tests.support.in_process import error_of


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("get --state=Redy", "'Redy' is not one of Pending, Stalled"),
        ("get --state=Ready,", "'' is not one of"),
        ("get programs,stacks --watch", "either programs or stacks"),
        ("runs --since=yesterday", "is not an age such as 2h or 7d"),
        ("runs --since=7", "is not an age"),
        ("runs --since=-1h", "is not an age"),
        ("runs site -A", "names cannot be combined"),
        ("plan a b --run=up-1", "exactly one Stack"),
        ("plan -A --run=up-1", "exactly one Stack"),
        ("wait", "give a name, a selector with -l, or --all"),
        ("drift -A", "give a name, a selector with -l, or --all"),
        ("logs site --failed --run=up-1", "cannot be combined"),
        ("logs site --failed -f", "cannot be combined"),
        ("reconcile program site --refresh", "for Stacks only"),
        ("get --as-group=admins", "need --as"),
        ("get --as=", "must not be empty"),
        ("get --as=a\nb", "control character"),
        ("--as=dave lint .", "flumi lint does not take --as"),
        ("--as=dave manager", "flumi manager does not take --as"),
        ("--as=dave agent serve", "flumi agent serve does not take --as"),
    ],
)
def test_a_mistake_is_named(line, words):
    assert words in error_of(*line.split(" "))


@pytest.mark.parametrize(("text", "hours"), [("90m", 1.5), ("7d", 168), ("1d12h", 36)])
def test_since_takes_an_age(text, hours):
    assert (time.time() - past_moment(text)) / 3600 == pytest.approx(hours, abs=0.1)


def test_since_takes_a_time_with_an_offset():
    assert past_moment("1970-01-02T01:00+01:00") == 86_400
