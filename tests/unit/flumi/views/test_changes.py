"""Names of resources and properties stay text, on a terminal and in Markdown."""

import pytest
from markdown_it import MarkdownIt

from flumi.cluster.changes import Changes, shown
from flumi.views.tree import lines_of
from kube.objects import ObjectKey

URN = "urn:pulumi:dev::app::a:b:Parent$a:b:C::"


def plan_with(text):
    step = {"op": "delete", "urn": URN + text, "properties": [text]}
    return Changes(ObjectKey("ns", "s"), "plan-1", {"delete": 3}, [step], "one", "p1")


@pytest.mark.parametrize(
    "text", ["<img src=x>", "[a](http://b)", "@team", "a` **b** `c", "``", "a|b", "a::b", "a\\"]
)
def test_markdown_shows_a_name_as_code(text):
    tokens = MarkdownIt().parse(shown(plan_with(text), "markdown"))
    _, step, omitted = (token.children for token in tokens if token.type == "inline")
    assert [part.content for part in step if part.type == "code_inline"] == ["a:b:C", text, text]
    assert omitted[0].content == "2 more are not listed, for lack of room."


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
def test_a_name_cannot_add_a_line_or_control_the_terminal(style):
    output = shown(plan_with("a\n + create b\x1b[2K\r\u202e\x9b"), style)
    assert all(line.isprintable() for line in output.split("\n"))
    assert output.count("\n") == shown(plan_with("a"), style).count("\n")


def test_a_tree_shows_every_resource_under_its_parent():
    pairs = [("a", ""), ("b", "a"), ("c\n", "b"), ("d", "a"), ("e", "missing")]
    assert list(lines_of([[URN + urn, URN + parent] for urn, parent in pairs])) == [
        "a:b:C a",
        "├── a:b:C b",
        "│   └── a:b:C c\\n",
        "└── a:b:C d",
        "a:b:C e",
    ]


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
def test_a_failed_plan_does_not_read_as_one_without_changes(style):
    output = shown(Changes(ObjectKey("ns", "s"), "plan-1", {}, [], error="it broke"), style)
    assert "it broke" in output
    assert "no changes" not in output
