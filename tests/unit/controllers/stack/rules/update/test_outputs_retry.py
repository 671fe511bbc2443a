"""After a failed write of the outputs Secret, only the write is retried."""

from dataclasses import replace
from functools import partial

import pytest

from controllers.api.reasons import Reason
from controllers.api.stack import OwnedSecret
from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.model.observation import Capacity
from controllers.stack.model.results import Answer, Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.run.records import manifest_of
from kube.objects import epoch_of
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    edited,
    observe,
    shown,
    stack,
    started,
)

REFUSED = OutputsWritten(None, Failure(Reason.OUTPUTS_NOT_WRITTEN, "no"))
WRITTEN = OutputsWritten(OwnedSecret("out", "uid"))


def stalled(**spec):
    subject = stack(writeOutputsToSecret={"name": "out"}, **spec)
    return after(after(started(observe(subject), RunState.SUCCEEDED), REFUSED))


def when_due(seen):
    return seen._replace(now=epoch_of(seen.stack.status.last_update.next_attempt_time))


def retried(seen, written):
    """Return the Observation after the next retry has ended in that way."""
    seen, name = when_due(seen), seen.stack.status.last_update.name
    assert decide(seen).action == actions.GetRun(seen.pod.agent, name)
    seen = after(seen, RunReport(name, RunState.SUCCEEDED, json_outputs={"a": b"1"}))
    assert decide(seen).action.report.json_outputs == {"a": b"1"}
    return after(after(seen, written))


def test_a_write_that_succeeds_later_makes_the_same_run_a_success():
    seen = retried(retried(stalled(), REFUSED), WRITTEN)
    status = seen.stack.status
    assert shown(decide(seen)) == ("Ready", "ProcessingCompleted", "deployed revision one")
    assert ([past.state for past in status.history], status.outputs_secret) == (
        ["succeeded"],
        WRITTEN.secret,
    )
    assert epoch_of(status.last_update.last_resync_time) == NOW


def test_the_write_is_retried_about_every_minute_while_the_pod_stays_idle():
    seen, waits = stalled(), []
    for _ in range(20):
        seen = retried(seen, REFUSED)
        decision = decide(seen)
        assert (shown(decision)[1], decision.pod_need) == ("OutputsNotWritten", PodNeed.IDLE)
        waits.append(when_due(seen).now - seen.now)
    assert (waits == sorted(waits), waits[0] < 10, waits[-1]) == (True, True, 61)
    assert seen.stack.status.last_update.failures == 1


def test_the_pod_gives_way_to_a_stack_that_waits_for_one():
    seen = stalled()._replace(capacity=Capacity(1, is_short=True))
    assert isinstance(decide(seen).action, actions.DeletePod)


def test_without_the_pod_the_retry_is_a_new_run():
    assert isinstance(decide(when_due(stalled())._replace(pod=None)).action, actions.CreatePod)


@pytest.mark.parametrize("answer", [Answer.NO_REPLY, Answer.NO_SUCH_RUN])
def test_a_pod_that_does_not_give_the_outputs_is_replaced(answer):
    assert isinstance(decide(after(when_due(stalled()), answer)).action, actions.DeletePod)


@pytest.mark.parametrize(
    "change", [partial(edited, config={"a": 1}), partial(annotated, reconcile_request="now")]
)
def test_an_edit_or_a_request_starts_a_new_run_at_once(change):
    decision = decide(change(stalled()))
    assert isinstance(decision.action, actions.DeletePod)


def test_a_new_revision_starts_a_new_run_at_once():
    seen = stalled()._replace(source=SOURCE._replace(revision="two"))
    assert isinstance(decide(seen).action, actions.DeletePod)


def test_a_resync_is_not_held_back():
    seen = stalled(continueResyncOnCommitMatch=True)._replace(now=NOW + 60)
    assert isinstance(decide(seen).action, actions.DeletePod)


def test_a_deletion_is_not_held_back():
    seen = stalled()
    decision = decide(seen._replace(stack=replace(seen.stack, generation=2, deleted_at=NOW)))
    assert isinstance(decision.action, actions.Release)


def test_the_record_and_the_history_agree_before_and_after_the_write():
    subject = stack(writeOutputsToSecret={"name": "out"})
    ending = after(started(observe(subject), RunState.SUCCEEDED), REFUSED)
    record = manifest_of(subject, decide(ending).ended)["record"]
    states = [
        seen.stack.status.history[0].state for seen in (stalled(), retried(stalled(), WRITTEN))
    ]
    assert [record["state"], *states] == ["succeeded"] * 3
