"""How a rollback begins, stays and ends."""

import pytest

from controllers.api.reasons import Reason
from controllers.api.signatures import SignedRequest
from controllers.stack.model.results import Failure, PathsHashed, RunState
from controllers.stack.model.source import GIT, Source
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    after,
    annotated,
    cold,
    deployed,
    edited,
    loaded,
    loading,
    observe,
    selected,
    shown,
    stack,
    started,
    succeeded,
)
from tests.support.stored import record_of

URL = "https://git.example.com/app"
GOOD, BAD, NEWER = (digit * 40 for digit in "123")
BAD_FILES = PathsHashed("the bad files")


def at(commit):
    return Source(URL, "", commit, GIT)


def asked(value=f"{GOOD} at noon by ann\nit is broken"):
    last = {"lastAttemptedCommit": BAD, "lastSuccessfulCommit": BAD, "pathsDigest": "the bad files"}
    subject = stack(status=deployed(**last), programRef=None, projectRepo=URL, branch="main")
    return annotated(cold(observe(subject, source=at(BAD))), rollback=SignedRequest.parse(value))


def approved():
    waiting = succeeded(asked(), "update", plan_id="p1")
    return succeeded(cold(annotated(waiting, approved_plan="p1 by bob")), "update", plan_id="p1")


def rolled_back():
    return cold(after(succeeded(cold(approved()), "update")))


def next_run(seen):
    run = decide(selected(seen)).status.current_update
    return run.type, run.commit


def test_its_plan_waits_although_the_stack_needs_no_approval():
    assert next_run(asked()) == ("plan", GOOD)
    _, reason, message = shown(decide(succeeded(asked(), "update", plan_id="p1")))
    assert (reason, message[:31]) == ("AwaitingApproval", "the rollback waits for approval")


def test_its_plan_waits_even_if_it_changes_nothing():
    assert decide(succeeded(asked(), plan_id="p1")).status.state == "AwaitingApproval"


def test_the_record_says_who_asked_and_who_approved():
    record = record_of(started(cold(approved()), RunState.SUCCEEDED))["record"]
    assert (record["commit"], record["cause"]) == (GOOD, f"a rollback to {GOOD} was requested")
    assert (record["rolledBackBy"]["name"], record["approvedBy"]["name"]) == ("ann", "bob")


def test_the_stack_is_ready_and_says_that_it_is_rolled_back():
    _, reason, message = shown(decide(rolled_back()))
    assert reason == "ProcessingCompleted"
    assert message.startswith(f"deployed revision {GOOD}; rolled back from {BAD} by ann")


@pytest.mark.parametrize(
    "change",
    [lambda seen: annotated(seen, reconcile_request="x"), lambda seen: edited(seen, refresh=True)],
)
def test_later_runs_use_the_old_commit_under_the_stacks_own_rule(change):
    assert next_run(change(rolled_back())) == ("up", GOOD)


def test_a_suspended_stack_is_not_due_for_the_commit_that_it_has_used_last():
    suspended = edited(rolled_back(), suspend=True)._replace(source=at(GOOD))
    assert shown(decide(suspended))[1] == "ProcessingCompleted"


def test_a_newer_commit_ends_it_for_good():
    newer = rolled_back()._replace(source=at(NEWER))
    decision = decide(selected(newer))
    assert decision.status.current_update.commit == NEWER
    assert "RollbackEnded" in [event.reason for event in decision.events]
    forced_back = cold(succeeded(newer, "update"))._replace(source=at(BAD))
    assert next_run(forced_back) == ("up", BAD)


def test_a_commit_outside_the_paths_does_not_end_it():
    newer = rolled_back()._replace(source=at(NEWER))
    decision = decide(after(loaded(newer, paths=BAD_FILES)))
    assert shown(decision)[2].startswith(f"deployed revision {GOOD}; rolled back from {NEWER}")


def withdrawn(seen):
    return cold(annotated(seen, rollback=SignedRequest()))


def test_a_person_ends_it_by_name():
    ended = annotated(rolled_back(), rollback=SignedRequest("end", "bob"))
    decision = decide(selected(ended))
    assert decision.status.current_update.commit == BAD
    (event,) = decide(loading(ended)).events
    assert event.message == f"the rollback to {GOOD} was ended by bob (unverified)"


def test_losing_the_annotation_does_not_end_it():
    assert next_run(annotated(withdrawn(rolled_back()), reconcile_request="x")) == ("up", GOOD)


def test_it_ends_once_the_source_is_at_its_commit():
    assert decide(selected(rolled_back()._replace(source=at(GOOD)))).status.rollback is None


def test_a_proposal_that_is_withdrawn_or_rejected_runs_nothing():
    waiting = succeeded(asked(), "update", plan_id="p1")
    for seen in (withdrawn(waiting), annotated(waiting, rejected_plan="p1")):
        status = decide(seen).status
        assert (status.state, status.plan, status.rollbacks) == ("Ready", None, [])


def test_a_proposal_whose_plan_fails_stalls_and_leaves_no_trace():
    failure = Failure(Reason.UPDATE_FAILED, "no such commit")
    failed = after(after(loading(asked()), failure))
    _, reason, message = shown(decide(failed))
    assert (reason, message.endswith("no such commit")) == ("RollbackRefused", True)
    assert decide(withdrawn(failed)).status.state == "Ready"


def test_a_proposal_whose_plan_needs_a_larger_image_is_planned_again():
    failure = Failure(Reason.RUNTIME_MISSING, "no node", "nodejs")
    status = decide(after(loading(asked()), failure)).status
    assert (status.discovered_toolchain, status.proposed_rollback.error) == ("nodejs", None)


def test_a_second_proposal_leaves_the_first_rollback_as_it_is():
    first = rolled_back()
    second = annotated(first, rollback=SignedRequest("0" * 40, "bob"))
    status = decide(withdrawn(succeeded(second, "delete", plan_id="p2"))).status
    assert (status.state, status.rollback) == ("Ready", first.stack.status.rollback)


def test_a_second_proposal_does_not_hold_back_a_fix_once_it_is_withdrawn():
    second = annotated(rolled_back(), rollback=SignedRequest("0" * 40))._replace(source=at(NEWER))
    assert next_run(withdrawn(succeeded(second, "delete", plan_id="p2"))) == ("up", NEWER)


def test_rejecting_the_plan_of_a_rollback_that_has_ended_leaves_no_rejection():
    waiting = succeeded(cold(edited(rolled_back(), approval="Always")), "update", plan_id="p2")
    assert decide(annotated(waiting, rejected_plan="p2")).status.rejection.plan.id == "p2"
    ended = started(annotated(cold(waiting), rollback=SignedRequest("end")), RunState.RUNNING)
    status = decide(annotated(ended, rejected_plan="p2")).status
    assert (status.plans_rejected, status.rejection) == (1, None)


def test_a_proposal_that_is_withdrawn_does_not_bring_a_rejected_change_back():
    due = edited(withdrawn(asked()), approval="Always")._replace(source=at(NEWER))
    rejected = after(annotated(succeeded(due, "delete", plan_id="p1"), rejected_plan="p1"))
    proposed = succeeded(
        cold(annotated(rejected, rollback=SignedRequest(GOOD))), "update", plan_id="p2"
    )
    assert decide(withdrawn(proposed)).status.state == "Rejected"


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (asked("main"), "must begin with a commit's full hash"),
        (annotated(observe(stack()), rollback=SignedRequest(GOOD)), "with projectRepo"),
    ],
)
def test_one_that_cannot_be_had_stalls(seen, words):
    kind, reason, message = shown(decide(seen))
    assert (kind, reason, words in message) == ("Stalled", "RollbackRefused", True)
