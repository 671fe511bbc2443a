"""The generated pages that list the fields of a kind."""

import pytest

from manifests.generate import REFERENCE


@pytest.mark.parametrize(
    ("page", "kind"),
    [("stack.md", "Stack"), ("program.md", "Program"), ("stack-run.md", "StackRun")],
)
def test_a_page_is_named_after_its_kind(page, kind):
    assert f"\n# {kind} fields\n" in (REFERENCE / page).read_text()
