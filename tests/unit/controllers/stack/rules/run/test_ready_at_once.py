"""The write that records a run also says that the Stack is ready, unless more is due."""

from controllers.stack.model.results import RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import SOURCE, observe, shown, stack, started


def test_a_success_is_recorded_and_reported_in_one_write():
    decision = decide(started(observe(stack()), RunState.SUCCEEDED))
    assert (decision.ended.state, shown(decision)[1]) == ("succeeded", "ProcessingCompleted")


def test_a_success_is_not_ready_if_a_new_revision_has_arrived_meanwhile():
    ended = started(observe(stack()), RunState.SUCCEEDED)
    decision = decide(ended._replace(source=SOURCE._replace(revision="two")))
    assert shown(decision)[1:] == ("StackProcessing", "recording the result")
