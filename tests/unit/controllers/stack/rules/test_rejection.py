"""What a Stack, and those behind it, do after a rejection."""

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.results import Failure, PathsHashed, RunReport, RunState
from controllers.stack.rules.decide import decide
from kube.objects import timestamp
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    cold,
    deployed,
    details_of,
    loaded,
    loading,
    observe,
    selected,
    shown,
    stack,
    started,
    succeeded,
)

TWO = SOURCE._replace(revision="two", digest="sha256:2")
THREE = SOURCE._replace(revision="three", digest="sha256:3")
FILES = PathsHashed("the files of two")


def with_plan(ready):
    name = decide(ready).action.run_name
    report = RunReport(name, RunState.SUCCEEDED, plan_id="p1", details=details_of("delete"))
    return after(after(ready, report))


def waiting(status=None, **spec):
    seen = observe(stack(approval="Always", status=status or deployed(), **spec), source=TWO)
    return with_plan(selected(cold(seen), paths=FILES))


def rejected(**fields):
    return after(annotated(waiting(**fields), rejected_plan="p1 by ann\ntoo risky"))


def test_the_stack_rests_and_says_why_once():
    seen = annotated(waiting(), rejected_plan="p1 by ann\ntoo risky")
    decision = decide(seen)
    words = 'plan p1 was rejected by ann (unverified): "too risky"'
    assert shown(decision)[:2] == ("Ready", "Rejected")
    assert shown(decision)[2].startswith(words)
    assert [(event.reason, event.message) for event in decision.events] == [("PlanRejected", words)]
    assert decide(after(seen)).events == ()


@pytest.mark.parametrize("asked", [{"approved_plan": "p1"}, {"rejected_plan": ""}])
def test_no_annotation_brings_the_plan_back(asked):
    decision = decide(annotated(rejected(), **asked))
    assert (decision.status.state, decision.action) == ("Rejected", None)


def test_a_rejection_of_another_plan_does_nothing():
    assert decide(annotated(waiting(), rejected_plan="p0")).status.state == "AwaitingApproval"


def test_a_rejection_stops_an_approved_plan_that_is_being_checked():
    checking = selected(cold(annotated(waiting(), approved_plan="p1")))
    name = decide(checking).action.run_name
    running = after(checking, RunReport(name, RunState.RUNNING))
    report = RunReport(name, RunState.SUCCEEDED, plan_id="p1", details=details_of("delete"))
    ended = after(after(annotated(running, rejected_plan="p1"), report))
    assert (decide(ended).status.state, decide(ended).action) == ("Rejected", None)


def test_a_reconciliation_plans_again_under_a_new_id():
    def salt(seen):
        again = cold(annotated(seen, reconcile_request="again"))
        return decide(selected(again, paths=FILES)).action.plan_salt

    assert salt(rejected()) != salt(waiting())


def test_a_commit_outside_the_paths_does_not_ask_again():
    newer = cold(rejected())._replace(source=THREE)
    decision = decide(after(loaded(newer, paths=FILES)))
    assert (decision.status.state, decision.status.rejection.plan.commit) == ("Rejected", "three")
    changed = decide(loaded(newer, paths=PathsHashed("other files")))
    assert isinstance(changed.action, actions.SelectStack)


def rejected_in_a_window():
    """Return a Stack without an approval rule, whose window has opened since the rejection."""
    windows = [{"name": "break", "type": "Deny", "end": timestamp(NOW + 1)}]
    seen = observe(stack(status=deployed(), windows=windows), source=TWO)
    held = with_plan(selected(cold(seen), paths=FILES))
    return cold(after(annotated(held, rejected_plan="p1")))._replace(now=NOW + 1)


def test_a_failed_attempt_does_not_bring_the_change_back():
    newer = rejected_in_a_window()._replace(source=THREE)
    failed = after(after(loading(newer), Failure(Reason.UPDATE_FAILED, "the host is down")))
    retry = cold(failed)._replace(now=NOW + 60)
    assert decide(after(loaded(retry, paths=FILES))).status.state == "Rejected"


def test_a_change_that_would_have_run_unasked_needs_approval_when_it_comes_back():
    again = annotated(rejected_in_a_window(), reconcile_request="again")
    _, reason, message = shown(decide(succeeded(again, "update", plan_id="p2")))
    assert (reason, "An earlier plan was rejected" in message) == ("AwaitingApproval", True)
    replaced = annotated(again, rejected_plan="the plan of a rollback")
    assert decide(selected(replaced)).status.current_update.type == "plan"
    taken_back = annotated(again, rejected_plan="")
    assert decide(selected(taken_back)).status.current_update.type == "up"


def test_a_revert_ends_the_rejection():
    status = decide(rejected_in_a_window()._replace(source=SOURCE)).status
    assert (status.state, status.rejection) == ("Ready", None)


def test_a_drift_check_runs_and_the_stack_stays_rejected():
    checking = started(cold(annotated(rejected(), drift_request="now")), RunState.RUNNING)
    decision = decide(checking)
    assert decision.status.current_update.type == "drift"
    assert (decision.status.state, type(decision.action)) == ("Rejected", actions.WaitForRun)


def behind(first, source=TWO, **requirement):
    needed = {"name": "s", "requirement": requirement or None}
    seen = observe(stack("next", prerequisites=[needed]), first.stack, now=NOW + 7200)
    sources = {first.stack.key: source}
    return decide(seen._replace(neighbours=seen.neighbours._replace(prerequisite_sources=sources)))


def test_the_stacks_behind_it_go_on_until_its_inputs_change():
    assert "waits for approval" in shown(behind(after(waiting())))[2]
    assert isinstance(behind(rejected()).action, actions.CreatePod)
    assert isinstance(behind(rejected(), succeededWithinDuration="1h").action, actions.CreatePod)
    assert shown(behind(rejected(), THREE))[1] == "PrerequisiteNotSatisfied"


def test_the_stacks_behind_one_that_never_deployed_keep_waiting():
    first = succeeded(observe(stack(approval="Always"), source=TWO), "create", plan_id="p1")
    message = shown(behind(after(annotated(first, rejected_plan="p1"))))[2]
    assert "the plan of s is rejected" in message


def test_a_rejected_destroy_keeps_the_stack_and_its_resources():
    deleted = stack(approval="Always", status=deployed(), destroyOnFinalize=True, deleted=True)
    plan = succeeded(cold(observe(deleted)), "delete", plan_id="p1")
    decision = decide(annotated(plan, rejected_plan="p1"))
    assert (decision.status.state, decision.action) == ("Rejected", None)
    assert "Turn destroyOnFinalize off" in shown(decision)[2]
