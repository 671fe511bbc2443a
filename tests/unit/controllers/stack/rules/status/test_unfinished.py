"""What a killed run has left is read from the state, and no create is repeated unasked."""

import pytest

from agent.ownership import Owner
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.stack.model import actions
from controllers.stack.model.results import Answer, Failure, RunState, StackSelected
from controllers.stack.model.source import unavailable
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    NOW,
    SETTINGS,
    after,
    annotated,
    cold,
    deployed,
    edited,
    loaded,
    loading,
    observe,
    shown,
    stack,
    started,
)

CREATE = "urn:pulumi:dev::app::a:b:C::db, interrupted while creating"
UPDATE = "urn:pulumi:dev::app::a:b:C::web, interrupted while updating"


def finding(seen, *pending):
    """Return the Observation in which the agent has found those operations in the state."""
    own_mark = Owner("ns/s", "s", SETTINGS.installation)
    creates = pending.count(CREATE)
    selection = StackSelected(1, own_mark, pending_operations=pending, pending_creates=creates)
    return after(loaded(cold(seen)), selection)


def refused(seen=None):
    return after(finding(seen or observe(stack()), CREATE))


def lost(**spec):
    running = after(started(observe(stack()), RunState.RUNNING))
    return cold(after(after(edited(running, **spec)._replace(pod=None), Answer.DONE)))


def starts(seen):
    return isinstance(decide(seen).action, actions.StartRun)


@pytest.mark.parametrize("spec", [{}, {"approval": "Always"}])
def test_an_unfinished_create_stops_the_update_and_names_the_way_on(spec):
    seen = refused(observe(stack(**spec)))
    _, reason, message = shown(decide(seen))
    assert (reason, CREATE in message) == ("UnfinishedCreate", True)
    assert f"pulumi.com/repeat-creates={seen.stack.status.unfinished_creates.id}`" in message


@pytest.mark.parametrize(
    ("subject", "pending"),
    [
        (stack(), UPDATE),
        (stack(repeatUnfinishedCreates=True), CREATE),
        (stack(preview=True), CREATE),
        (stack(status=deployed(), deleted=True, destroyOnFinalize=True), CREATE),
    ],
)
def test_a_run_that_can_make_no_second_resource_goes_on(subject, pending):
    decision = decide(finding(observe(subject), pending))
    assert isinstance(decision.action, actions.StartRun)
    assert decision.status.pending_operations == (pending,)


def test_a_persons_decision_starts_the_update_at_once_and_outlasts_the_annotation():
    seen = refused()
    decided = finding(
        annotated(seen, repeat_creates=seen.stack.status.unfinished_creates.id), CREATE
    )
    assert starts(decided)
    assert decide(decided).status.unfinished_creates.may_repeat
    assert not decide(decided).status.failure_is_current


def test_a_decision_does_not_cover_a_create_that_is_killed_later():
    seen = refused()
    seen = annotated(seen, repeat_creates=seen.stack.status.unfinished_creates.id)
    again = after(finding(seen, CREATE, CREATE))
    assert (shown(decide(again))[1], decide(again).action) == ("UnfinishedCreate", None)


def test_a_create_that_was_cleared_from_the_state_stops_nothing():
    retry = finding(refused()._replace(now=NOW + 60))
    assert starts(retry)
    assert decide(retry).status.pending_operations is None


def test_a_suspended_stack_reads_its_state_with_an_empty_project_after_a_lost_run():
    seen = lost(suspend=True)
    assert seen.stack.status.pending_operations_unknown
    assert decide(loading(seen)).action.request.source == ProjectInfo("app", "yaml")

    read = after(finding(seen, CREATE))
    assert read.stack.status.pending_operations == (CREATE,)
    assert read.stack.status.last_update.reason == "PodLost"
    assert (shown(decide(read))[1], CREATE in shown(decide(read))[2]) == ("Suspended", True)


def test_a_read_that_fails_is_not_taken_for_an_empty_list():
    failed = after(after(loading(lost(suspend=True)), Failure(Reason.UPDATE_FAILED, "no backend")))
    assert "unfinished operations are not known" in shown(decide(failed))[2]
    assert decide(failed).action is None


def test_a_retry_that_comes_soon_reads_the_state_itself():
    decision = decide(lost(suspend=False))
    assert decision.action is None
    assert shown(decision)[2].endswith("unfinished operations are not known")


def test_the_state_is_read_if_the_retry_cannot_start():
    seen = lost(suspend=False)._replace(source=unavailable("it is gone"))
    assert CREATE in shown(decide(after(finding(seen, CREATE))))[2]


def test_the_creates_of_a_run_that_was_cancelled_by_force_get_their_id():
    killed = Failure(Reason.UPDATE_FAILED, "killed")
    ending = started(observe(stack()), RunState.FAILED, failure=killed, was_killed=True)
    cancelled = after(annotated(ending, cancel_run=ending.stack.status.current_update.name))
    read = after(finding(cancelled, CREATE))
    assert (shown(decide(read))[1], CREATE in shown(decide(read))[2]) == ("Cancelled", True)
    assert read.stack.status.unfinished_creates.id


def test_nobody_repeats_an_unfinished_create_by_hand_before_deciding():
    held = after(finding(annotated(refused(), hold_id="h1", hold_until=NOW + 120), CREATE))
    assert "repeat-creates" in held.stack.status.hold.state_only


def test_a_forced_cancel_overtakes_a_gentle_one():
    running = after(started(observe(stack()), RunState.RUNNING))
    name = running.stack.status.current_update.name
    interrupting = after(annotated(running, cancel_run=name))
    assert decide(interrupting).action == actions.KeepWaiting()

    forced = annotated(interrupting, cancel_is_forced=True)
    assert decide(forced).action == actions.CancelRun(running.pod.agent, name, force=True)
    assert isinstance(decide(after(forced, Answer.NO_REPLY)).action, actions.DeletePod)
