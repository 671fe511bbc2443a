"""The phases that a Stack goes through, and the word that its status has in each."""

from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.stack.model.results import Failure, RunState
from controllers.stack.model.source import unavailable
from controllers.stack.rules import phases
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    NOW,
    after,
    annotated,
    deployed,
    edited,
    loading,
    observe,
    stack,
    started,
    succeeded,
)


def phase_of(seen):
    return type(phases.phase_of(seen))


def test_a_stack_goes_from_new_to_released():
    due = observe(stack())
    at_rest = succeeded(due)
    story = [
        observe(replace(stack(), finalizers=())),
        due,
        after(loading(due)),
        started(due, RunState.RUNNING),
        at_rest,
        edited(at_rest, deleted=True),
    ]
    assert [phase_of(seen).__name__ for seen in story] == [
        "New",
        "Due",
        "Preparing",
        "Running",
        "AtRest",
        "Releasing",
    ]


def test_a_run_that_has_begun_comes_before_a_hold_a_suspension_and_a_deletion():
    running = started(observe(stack()), RunState.RUNNING)
    asked = annotated(edited(running, suspend=True, deleted=True), hold_until=NOW + 60)
    assert phase_of(asked) is phases.Running


def test_a_failed_step_is_recorded_even_if_the_source_has_gone_since():
    failed = after(loading(observe(stack())), Failure(Reason.UPDATE_FAILED, "no project"))
    assert phase_of(failed._replace(source=unavailable("gone"))) is phases.PreparationFailed


def test_a_suspended_stack_with_nothing_due_is_at_rest():
    assert phase_of(observe(stack(status=deployed(), suspend=True))) is phases.AtRest
    assert phase_of(observe(stack(suspend=True))) is phases.Suspended


def test_the_status_tells_a_waiting_plan_from_a_suspended_stack():
    waiting = succeeded(observe(stack(approval="Always")), "create", plan_id="abc")
    assert decide(waiting).status.state == "AwaitingApproval"
    assert decide(edited(waiting, suspend=True)).status.state == "Suspended"
