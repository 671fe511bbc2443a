"""A run's events give every step, or an error."""

import json

import pytest

from agent.diffs import is_destructive
from agent.engine.changes import events
from agent.engine.changes.resources import resources_in, resources_of
from agent.errors import StepsUnreadable


def event_log(folder, *steps, more=()):
    def begun(op, name):
        urn = f"urn:pulumi:dev::app::a:b:C::{name}"
        step = {"op": op, "urn": urn, "diffs": ["size"], "old": {"urn": urn}, "new": {"urn": urn}}
        return {"resourcePreEvent": {"metadata": step}}

    logged = [*(begun(*step) for step in steps), *more]
    (folder / "events").write_text("".join(json.dumps(event) + "\n" for event in logged))
    return folder / "events"


def summary(**changes):
    return {"summaryEvent": {"resourceChanges": changes}}


def steps_in(log):
    return events.changes_among(events.previewed_steps_in(log))


def test_a_replacement_is_one_step_and_destructive_steps_come_first(tmp_path):
    replacing = [(op, "b") for op in ("create-replacement", "replace", "delete-replaced")]
    others = [
        ("create", "a"),
        ("same", "c"),
        ("update", "d"),
        ("delete-replaced", "e"),
        ("new", "f"),
    ]
    steps = steps_in(event_log(tmp_path, *replacing, *others))
    assert [(step.op, step.urn[-1], is_destructive(step.op, step.effects)) for step in steps] == [
        ("delete", "e", True),
        ("new", "f", True),
        ("replace", "b", True),
        ("update", "d", False),
        ("create", "a", False),
    ]


def planned_steps_in(log):
    with events.reading_steps():
        events.check_preview(log)
        return steps_in(log)


@pytest.mark.parametrize(
    ("type_and_name", "parent", "is_listed"),
    [
        ("pulumi:providers:aws::default", "", False),
        ("pulumi:providers:aws::default_6_1_0", "", False),
        ("pulumi:providers:aws::default_east", "the stack", True),
        ("pulumi:providers:aws$aws:ec2:Vpc::default", "the provider", True),
    ],
)
def test_only_a_provider_that_pulumi_made_is_left_out(type_and_name, parent, is_listed):
    state = {"urn": f"urn:pulumi:dev::app::{type_and_name}", "parent": parent}
    assert bool(resources_of([state])) == is_listed


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ([summary(create=1, delete=1)], "0 to delete, but its summary has 1"),
        ([summary(create=1, vanish=1)], "0 to vanish"),
        ([], "without a summary"),
        ([{"resourcePreEvent": {"step": {}}}, summary(create=1)], "unknown form"),
    ],
)
def test_a_plan_that_may_lack_a_step_is_refused(tmp_path, more, cause):
    with pytest.raises(StepsUnreadable, match=cause):
        planned_steps_in(event_log(tmp_path, ("create", "a"), more=more))


def test_a_plan_lists_a_leftover_delete_that_pulumi_does_not_count(tmp_path):
    log = event_log(tmp_path, ("same", "a"), ("delete-replaced", "a"), more=[summary(same=1)])
    assert [step.op for step in planned_steps_in(log)] == ["delete"]


def test_the_step_that_extends_a_provider_is_no_change(tmp_path):
    step = {"op": "extend-parameterize", "urn": "", "type": "", "old": None, "new": None}
    more = [{"resourcePreEvent": {"metadata": step}}, summary(create=1)]
    log = event_log(tmp_path, ("create", "a"), more=more)
    assert [step.op for step in planned_steps_in(log)] == ["create"]
    assert len(resources_in(log)) == 1
