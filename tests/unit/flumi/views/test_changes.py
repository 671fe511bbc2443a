"""Names of resources and properties stay text, on a terminal and in Markdown."""

import pytest
from markdown_it import MarkdownIt

from controllers.api.plans import Step
from flumi.cluster.changes import Changes
from flumi.views.changes import format_changes
from kube.objects import ObjectKey

STACK = ObjectKey("ns", "s")
URN = "urn:pulumi:dev::app::a:b:Parent$a:b:C::"


def plan_with(text):
    step = Step(op="delete", urn=URN + text, properties=(text,))
    return Changes(
        stack=STACK, run="plan-1", counts={"delete": 3}, steps=(step,), revision="one", plan_id="p1"
    )


@pytest.mark.parametrize(
    "text", ["<img src=x>", "[a](http://b)", "@team", "a` **b** `c", "``", "a|b", "a::b", "a\\"]
)
def test_markdown_shows_a_name_as_code(text):
    tokens = MarkdownIt().parse(format_changes(plan_with(text), "markdown"))
    _, step, omitted = (token.children for token in tokens if token.type == "inline")
    assert [part.content for part in step if part.type == "code_inline"] == ["a:b:C", text, text]
    assert omitted[0].content == "2 more are not listed, for lack of room."


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
def test_a_name_cannot_add_a_line_or_control_the_terminal(style):
    output = format_changes(plan_with("a\n + create b\x1b[2K\r\u202e\x9b"), style)
    assert all(line.isprintable() for line in output.split("\n"))
    assert output.count("\n") == format_changes(plan_with("a"), style).count("\n")


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
def test_a_failed_plan_does_not_read_as_one_without_changes(style):
    failed = Changes(stack=STACK, run="plan-1", counts={}, steps=(), error="it broke")
    output = format_changes(failed, style)
    assert "it broke" in output
    assert "no changes" not in output
