"""Names of resources and properties stay text, on a terminal and in Markdown."""

from dataclasses import replace

import click
import pytest
from markdown_it import MarkdownIt

from agent.diffs import Commit, ResourceChange, ShownValue, ValueChange
from controllers.api.plans import PolicyViolation
from flumi.cluster.changes import Changes
from flumi.cluster.readers import Reader
from flumi.views.changes import format_changes
from kube.objects import ObjectKey

STACK = ObjectKey("ns", "s")
URN = "urn:pulumi:dev::app::a:b:Parent$a:b:C::"


def plan_with(text):
    step = ResourceChange(op="delete", urn=URN + text, properties=(text,))
    return Changes(
        stack=STACK, run="plan-1", counts={"delete": 3}, steps=(step,), revision="one", plan_id="p1"
    )


def plan_full_of(text):
    values = (
        ValueChange(path=text, json_path=text, old=ShownValue(value=text), new=ShownValue(value=1)),
        ValueChange(path="script", lines=(f"-{text}", "@", f" {text}")),
    )
    return replace(
        plan_with(text),
        steps=(ResourceChange(op="update", urn=URN + text, values=values),),
        deployed_revision=text,
        commits=(Commit(id="abc", subject=text),),
        violations=(PolicyViolation(pack=text, policy=text, level=text, urn=text, message=text),),
        readers=(Reader(text, (text,)),),
    )


@pytest.mark.parametrize("text", ["<img src=x>", "[a](http://b)", "```", "````\n# a", "~~~", "*a*"])
def test_markdown_has_users_text_only_in_code(text):
    def markup_of(changes):
        tokens = MarkdownIt().parse(format_changes(changes, "markdown"))
        parts = [part for token in tokens for part in token.children or [token]]
        return [(part.type, part.content if part.type == "text" else "") for part in parts]

    assert markup_of(plan_full_of(text)) == markup_of(plan_full_of("plain"))


def test_a_terminal_gets_colours_and_signs_that_say_the_same():
    output = format_changes(plan_full_of("a"), "text")
    assert click.style('~ a (JSON) a: "a" => 1', fg="yellow") in output
    assert click.style("- a", fg="red") in output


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
    output = click.unstyle(format_changes(plan_full_of("a\n + create b\x1b[2K\r\u202e\x9b"), style))
    assert "\\x1b[2K" in output or "\\u001b[2K" in output
    assert all(line.isprintable() for line in output.split("\n"))
    assert output.count("\n") == format_changes(plan_full_of("a"), style).count("\n")


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
def test_a_failed_plan_does_not_read_as_one_without_changes(style):
    failed = Changes(stack=STACK, run="plan-1", counts={}, steps=(), error="it broke")
    output = format_changes(failed, style)
    assert "it broke" in output
    assert "no changes" not in output
