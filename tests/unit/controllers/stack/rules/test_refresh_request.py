"""A request for a refresh serves until one run has succeeded with it."""

from controllers.api.reasons import Reason
from controllers.stack.model.results import Failure, RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    after,
    annotated,
    cold,
    deployed,
    observe,
    selected,
    stack,
    started,
    succeeded,
)

ASKED = cold(annotated(observe(stack(status=deployed())), refresh_request="now"))


def next_run_refreshes(seen):
    again = cold(annotated(seen, reconcile_request="again"))
    return decide(selected(again)).action.request.refreshes


def test_only_the_next_run_refreshes():
    run = decide(selected(ASKED)).status.current_update
    assert (run.refresh, run.cause) == (True, "a refresh was requested")
    assert not next_run_refreshes(succeeded(ASKED))


def test_a_run_that_fails_does_not_use_the_request_up():
    failure = Failure(Reason.UPDATE_FAILED, "it broke")
    assert next_run_refreshes(after(started(ASKED, RunState.FAILED, failure=failure)))


def test_removing_the_annotation_starts_no_run():
    assert decide(annotated(succeeded(ASKED), refresh_request="")).status.state == "Ready"
