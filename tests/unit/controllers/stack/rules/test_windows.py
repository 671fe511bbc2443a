"""What windows and freezes hold back, and what goes on."""

from dataclasses import replace

import pytest

from controllers.stack.model import actions
from controllers.stack.model.decision import WAIT_FOR_LIST
from controllers.stack.model.results import RunState
from controllers.stack.model.windows import Freezes
from controllers.stack.rules.decide import decide
from controllers.stack.run.requests import start_request
from controllers.stack.spec.windows import read_freeze
from kube.objects import timestamp
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    cold,
    deployed,
    edited,
    observe,
    selected,
    shown,
    stack,
    started,
    succeeded,
)
from tests.support.stored import record_of

assert timestamp(NOW) == "2027-01-15T08:00:00Z"  # This is a Friday.
BREAK = {"name": "break", "type": "Deny", "end": "2027-01-15T08:30"}
OFFICE = {"name": "office", "type": "Allow", "schedule": "0 9 * * MON-FRI", "duration": "8h"}
TWO = SOURCE._replace(revision="two", digest="sha256:2")


def due(*windows, **spec):
    return cold(observe(stack(status=deployed(), windows=list(windows), **spec), source=TWO))


def held(seen):
    return after(succeeded(seen, "update", plan_id="p1"))


def next_type(seen):
    return decide(selected(cold(seen))).status.current_update.type


def frozen(seen, **spec):
    freeze = read_freeze({"metadata": {"name": "all", "resourceVersion": "1"}, "spec": spec})
    return seen._replace(installation=seen.installation._replace(freezes=Freezes([freeze])))


def test_the_update_is_planned_and_waits_without_a_stall_until_the_opening():
    assert next_type(due(BREAK)) == "plan"
    seen = held(due(BREAK))._replace(pod=None)
    decision = decide(seen)
    assert shown(decision) == (
        "Ready",
        "AwaitingWindow",
        "the update waits, because break denies it. The next opening is at 2027-01-15T08:30:00Z."
        " Plan p1: 1 to update",
    )
    assert (decision.action, decision.recheck) == (None, 1800)
    opened = decide(selected(cold(seen)._replace(now=NOW + 1800))).status
    assert (opened.current_update.type, opened.closed_window, opened.plan) == ("up", None, None)


@pytest.mark.parametrize(
    ("windows", "name", "opening"),
    [
        ([OFFICE], "office", "2027-01-15T09:00:00Z"),
        ([OFFICE, BREAK], "break", "2027-01-15T09:00:00Z"),
        ([OFFICE, BREAK | {"end": "2027-01-15T17:00"}], "break", "2027-01-18T09:00:00Z"),
        ([OFFICE, BREAK | {"end": "2028-01-01"}], "break", "2028-01-03T09:00:00Z"),
        ([OFFICE, OFFICE | {"name": "early", "schedule": "10 8 * * *"}], "office, early", "08:10"),
        ([OFFICE | {"end": "2027-01-01"}], "office", None),
        ([BREAK | {"end": None, "schedule": "* * * * *", "duration": "1m"}], "break", None),
    ],
)
def test_the_status_names_the_window_and_the_next_opening(windows, name, opening):
    closed = held(due(*windows)).stack.status.closed_window
    assert closed.name == name
    assert opening in closed.next_opening if opening else closed.next_opening is None


def test_a_destroy_waits_too():
    deleted = stack(status=deployed(), windows=[BREAK], destroyOnFinalize=True, deleted=True)
    assert shown(decide(held(cold(observe(deleted)))))[2].startswith("the destroy waits")


def test_a_preview_and_a_drift_check_go_on():
    assert next_type(due(BREAK, preview=True)) == "preview"
    checking = started(cold(annotated(held(due(BREAK)), drift_request="now")), RunState.RUNNING)
    decision = decide(checking)
    assert decision.status.current_update.type == "drift"
    assert (decision.status.state, type(decision.action)) == ("AwaitingWindow", actions.WaitForRun)


def test_a_run_that_has_started_finishes():
    running = frozen(started(due(), RunState.RUNNING))
    assert isinstance(decide(running).action, actions.WaitForRun)


def test_a_window_that_closes_during_the_preparation_keeps_the_run_from_starting():
    assert not isinstance(decide(frozen(selected(due()))).action, actions.StartRun)


def test_an_approval_alone_waits_for_the_opening_and_is_checked_then():
    waiting = held(due(BREAK, approval="Always"))
    assert waiting.stack.status.state == "AwaitingApproval"
    approved = after(annotated(waiting, approved_plan="p1"))
    assert approved.stack.status.state == "AwaitingWindow"
    assert next_type(approved._replace(now=NOW + 1800)) == "plan"


def test_an_override_is_bound_to_its_plan_serves_once_and_is_recorded():
    seen = cold(annotated(held(due(BREAK)), approved_plan="p1 override by ann"))
    assert next_type(seen) == "plan"
    confirmed = cold(held(seen))
    assert start_request(decide(selected(confirmed)).action).plan_id == "p1"
    end = started(confirmed, RunState.SUCCEEDED)
    record = record_of(end)["record"]
    assert (record["overriddenWindow"], record["approvedBy"]["name"]) == ("break", "ann")
    again = cold(annotated(after(end), reconcile_request="again"))
    assert next_type(again) == "plan"
    first_salt = decide(selected(due(BREAK))).action.plan_salt
    assert decide(selected(again)).action.plan_salt != first_salt


@pytest.mark.parametrize(("ops", "goes_on"), [((), True), (("update",), False)])
def test_a_plan_without_changes_holds_no_other_stack_up(ops, goes_on):
    first = after(succeeded(due(BREAK), *ops, plan_id="p1")).stack
    seen = observe(stack("next", prerequisites=[{"name": "s"}]), first)
    neighbours = seen.neighbours._replace(prerequisite_sources={first.key: TWO})
    assert bool(decide(seen._replace(neighbours=neighbours)).action) == goes_on


def test_a_stack_that_waits_for_another_looks_again_when_a_window_closes():
    later = BREAK | {"start": "2027-01-15T08:10"}
    decision = decide(due(later, prerequisites=[{"name": "missing"}]))
    assert (shown(decision)[1], decision.recheck) == ("PrerequisiteNotSatisfied", 600)


def test_an_edit_of_the_windows_starts_no_run():
    ready = after(observe(stack(status=deployed())))
    assert decide(edited(ready, windows=[BREAK])).status.state == "Ready"


def test_a_resync_waits_while_the_stack_stays_ready():
    resyncing = stack(status=deployed(600), windows=[BREAK], continueResyncOnCommitMatch=True)
    decision = decide(observe(resyncing))
    assert (decision.status.state, decision.action, decision.recheck) == ("Ready", None, 1800)


def test_a_mistaken_window_stalls_the_stack():
    _, reason, message = shown(decide(due(OFFICE | {"timeZone": "Mars"})))
    assert (reason, message[:24]) == ("SpecInvalid", "spec.windows.0.timeZone ")


def expression(operator, *values):
    return {"matchExpressions": [{"key": "tier", "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("spec", "applies"),
    [
        ({}, True),
        ({"namespaces": ["ns"], "selector": {"matchLabels": {"tier": "prod"}}}, True),
        ({"namespaces": ["other"]}, False),
        ({"selector": {"matchLabels": {"tier": "test"}}}, False),
        ({"selector": expression("In", "prod", "test")}, True),
        ({"selector": expression("NotIn", "prod")}, False),
        ({"selector": expression("Exists")}, True),
        ({"selector": expression("DoesNotExist")}, False),
        ({"start": "2027-12-23"}, False),
    ],
)
def test_a_freeze_holds_the_stacks_that_it_selects(spec, applies):
    seen = due()
    labelled = seen._replace(stack=replace(seen.stack, labels={"tier": "prod"}))
    assert next_type(frozen(labelled, **spec)) == ("plan" if applies else "up")


def test_a_freeze_with_a_mistaken_time_applies_and_says_so():
    message = shown(decide(held(frozen(due(), start="next week"))))[2]
    assert "Freeze/all denies it (it applies at all times, since spec.start is not" in message


def test_nothing_starts_before_the_freezes_are_known():
    seen = due()
    unknown = seen.installation._replace(freezes=Freezes(are_known=False))
    assert decide(seen._replace(installation=unknown)) == WAIT_FOR_LIST
