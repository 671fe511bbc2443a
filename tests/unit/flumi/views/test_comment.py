"""A pull request's comment is ordered, folded and bounded, and users' text in it stays text."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.diffs import Commit, ResourceChange, ShownValue, ValueChange
from controllers.api.plans import PolicyViolation, Previewed
from controllers.api.pull_request_report import PullRequestReport, StackReport, Stage
from controllers.api.signatures import Signature
from flumi.cluster.changes import Changes
from flumi.views.comment import MAX_COMMENT_BYTES, format_comment
from kube.objects import ObjectKey

URN = "urn:pulumi:dev::app::a:b:C::"


def section(name, steps, stage=Stage.PLANNED, **fields):
    key = ObjectKey("ns", name)
    counts = {op: [step.op for step in steps].count(op) for op in {step.op for step in steps}}
    changes = Changes(
        stack=key, run="plan-1", plan_id="p1", counts=counts, steps=tuple(steps), **fields
    )
    return StackReport(key, "uid", shows_values=True, stage=stage, run="plan-1"), changes


def comment_of(*sections):
    report = PullRequestReport(1, "a" * 40, tuple(each for each, _ in sections))
    return format_comment(report, {each.stack: changes for each, changes in sections})


def steps(op, number, value="x", values=1):
    change = ValueChange(path="content", new=ShownValue(value=value))
    return [
        ResourceChange(op=op, urn=f"{URN}{op}-{each}", values=(change,) * values)
        for each in range(number)
    ]


def outside_code(comment):
    """Return all that a forge would interpret."""
    tokens = MarkdownIt().parse(comment)
    parts = (child for token in tokens for child in token.children or [token])
    return "".join(part.content for part in parts if part.type not in ("code_inline", "fence"))


PIECES = ["`", "```", "\n", "\r", "\n/merge\n", "@all", "#1", "</details>", "<!--", "[a](b)", " "]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "EVIL".join(["", *parts])))
def test_no_text_of_a_user_leaves_its_code(text):
    lines = ValueChange(path=text, lines=(f"+{text}",) * 20)
    step = ResourceChange(op=text, urn=URN + text, values=(lines,), effects=(text,))
    named = ResourceChange(op="update", urn=URN + text, properties=(text,))
    report, changes = section(
        "s",
        [step, named] * 6,
        revision=text,
        deployed_revision="one",
        commits=(Commit(id=text, subject=text),),
        approved_by=Signature(name=text, verified=True, comment=text),
        previewed=Previewed(name="p", uid="p", base_commit="b", unmerged=text),
        violations=(PolicyViolation(pack=text, policy=text, level=text, urn=text, message=text),),
    )
    failed = report._replace(stack=ObjectKey("ns", "t"), stage=Stage.PLAN_FAILED, message=text)
    comment = comment_of((report, changes), (failed, changes))
    assert "EVIL" not in outside_code(comment)
    assert outside_code(comment).count("</details>") == comment.count("<details>") > 0
    assert not [line for line in comment.splitlines() if line.lstrip().startswith("/")]


def test_destructive_plans_come_first_and_empty_ones_last():
    comment = comment_of(
        section("a", []), section("b", steps("create", 1)), section("c", steps("delete", 1))
    )
    assert [line for line in comment.splitlines() if line.startswith("####")] == [
        "#### `ns/c`: Planned, with destructive steps",
        "#### `ns/b`: Planned",
        "#### `ns/a`: Planned",
    ]


def test_a_long_plan_folds_after_its_first_steps():
    shown, folded = comment_of(section("a", steps("delete", 2) + steps("create", 20))).split(
        "<details><summary>More steps (12)</summary>"
    )
    assert ("delete-1" in shown, "create-19" in folded) == (True, True)


@pytest.mark.parametrize(("stacks", "each"), [(1, 2000), (5, 300), (300, 20)])
def test_a_comment_fits_and_keeps_the_destructive_steps(stacks, each):
    many = steps("create", each, value="\N{SNOWMAN}" * 300, values=3)
    sections = [section(f"s{number}", many) for number in range(stacks)]
    comment = comment_of(*sections, section("z", steps("delete", 1) + many, needs_approval=True))
    assert MAX_COMMENT_BYTES * 0.6 < len(comment.encode()) <= MAX_COMMENT_BYTES
    assert comment.index("delete-0") < comment.index("flumi approve z p1") < comment.index("ns/s0")
    assert "no room" in comment


def test_words_that_may_quote_a_value_need_show_values():
    violation = PolicyViolation(pack="p", policy="q", level="mandatory", message="a value")
    report, changes = section("a", [], Stage.PLAN_FAILED, violations=(violation,))
    report = report._replace(reason="PolicyViolated", message="a value")
    changes = replace(changes, error="a value")
    assert comment_of((report, changes)).count("a value") == 2
    assert "a value" not in comment_of((report._replace(shows_values=False), changes))
