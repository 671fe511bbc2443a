"""Suspending and resuming are no edits, and a suspended Stack says what it holds back."""

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.results import Failure, RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    SOURCE,
    after,
    annotated,
    edited,
    loading,
    observe,
    selected,
    shown,
    stack,
    started,
    succeeded,
)


def suspended_and_resumed(seen):
    return edited(after(edited(seen, suspend=True)), suspend=None)


def test_an_untouched_stack_stays_ready_while_it_is_suspended():
    decision = decide(edited(succeeded(observe(stack())), suspend=True))
    assert shown(decision) == ("Ready", "ProcessingCompleted", "deployed revision one")


def test_resuming_starts_no_run():
    decision = decide(suspended_and_resumed(succeeded(observe(stack()))))
    assert (shown(decision)[1], decision.action) == ("ProcessingCompleted", None)
    assert decision.status.observed_generation == 3


def test_a_revision_that_came_during_the_suspension_is_the_cause_of_the_next_run():
    seen = suspended_and_resumed(succeeded(observe(stack())))
    seen = seen._replace(source=SOURCE._replace(revision="two"), pod=None)
    assert decide(selected(seen)).status.current_update.cause == "the source is at two"


def test_an_edit_during_the_suspension_runs_afterwards():
    seen = after(edited(succeeded(observe(stack())), suspend=True, refresh=True))
    seen = edited(seen, suspend=None)._replace(pod=None)
    assert decide(selected(seen)).status.current_update.cause == "the Stack was edited"


def test_a_suspended_stack_shows_its_last_failure_and_promises_no_retry():
    failure = Failure(Reason.UPDATE_FAILED, "the provider refused")
    seen = after(started(observe(stack()), RunState.FAILED, failure=failure))
    name = seen.stack.status.last_update.name
    message = f"no run starts until `flumi resume`. {name} failed: the provider refused"
    assert shown(decide(edited(seen, suspend=True))) == ("Ready", "Suspended", message)


def test_a_waiting_plan_outlasts_a_suspension_and_keeps_its_salt():
    planning = selected(observe(stack(approval="Always")))
    waiting = after(succeeded(observe(stack(approval="Always")), "create", plan_id="p1"))
    assert "Plan p1 is kept" in shown(decide(edited(waiting, suspend=True)))[2]

    resumed = suspended_and_resumed(waiting)
    assert shown(decide(resumed))[1] == "AwaitingApproval"
    checking = selected(annotated(resumed._replace(pod=None), approved_plan="p1"))
    assert decide(checking).action.plan_salt == decide(planning).action.plan_salt


def test_suspending_cancels_a_slow_install():
    installing = after(loading(observe(stack())))
    assert decide(installing).action == actions.KeepWaiting()
    assert decide(edited(installing, suspend=True)).action is None


def test_a_plan_for_an_older_revision_is_not_said_to_be_kept():
    waiting = after(succeeded(observe(stack(approval="Always")), "create", plan_id="p1"))
    seen = edited(waiting, suspend=True)._replace(source=SOURCE._replace(revision="two"))
    assert "An update is due" in shown(decide(seen))[2]
