"""Which status ends a command's wait. Every status here comes from the controller's own rules."""

import asyncio

import pytest

from controllers.api.reasons import FAILURES_BEFORE_STALL, Reason
from controllers.stack.model.observation import Configs
from controllers.stack.model.results import Answer, Failure, RunState
from controllers.stack.model.spec import Config
from flumi.cluster.outcome import PlanWaits, wait_for_outcome
from flumi.cluster.progress import Awaited, Lag, Lagging, StatusChanged
from flumi.cluster.revisions import expect_revision
from flumi.errors import FlumiError
from tests.support.observations import (
    SOURCE,
    after,
    annotated,
    cold,
    deployed,
    edited,
    loading,
    observe,
    selected,
    stack,
    started,
    succeeded,
)
from tests.support.stored import Replay, as_object, as_stored_stack

FIX = SOURCE._replace(revision="main@sha1:abc123")


def failed(seen, reason=Reason.UPDATE_FAILED, times=1):
    for _ in range(times):
        seen = cold(seen)._replace(now=seen.now + 60)
        seen = after(started(seen, RunState.FAILED, failure=Failure(reason, "it broke")))
    return cold(seen)


def ready(seen):
    return after(succeeded(cold(seen)))


def outcome(*history, revision=None, report=print):
    """Return which of the Observations ends the wait."""
    objects = [as_object(seen.stack) for seen in history]

    async def wait():
        client = Replay(objects[1:])
        first = as_stored_stack(history[0])
        find_lag = None
        if revision:
            first, find_lag = await expect_revision(client, first, revision)
        return await wait_for_outcome(client, first, report, find_lag)

    return objects.index(asyncio.run(wait()).manifest)


def test_a_failure_of_the_latest_inputs_ends_the_wait():
    with pytest.raises(FlumiError, match="failed: it broke"):
        outcome(failed(observe(stack())))


def test_a_failure_ends_the_wait_during_its_retry_too():
    seen = failed(observe(stack()))
    retrying = after(selected(seen._replace(now=seen.now + 60)))
    assert retrying.stack.status.current_update
    with pytest.raises(FlumiError, match="failed: it broke"):
        outcome(retrying)


@pytest.mark.parametrize("reason", [Reason.UPDATE_FAILED, Reason.TIMEOUT, Reason.POD_LOST])
def test_a_stall_at_another_revision_does_not_end_the_wait_for_its_fix(reason):
    stalled = failed(observe(stack()), reason, FAILURES_BEFORE_STALL)
    assert stalled.stack.status.condition("Stalled").reason == "UpdateFailed"
    fixed = ready(stalled._replace(source=FIX))
    assert outcome(stalled, fixed, revision="abc") == 1


def test_a_success_at_another_revision_does_not_count():
    before = ready(observe(stack()))
    assert outcome(before, ready(before._replace(source=FIX)), revision="abc") == 1


def test_a_stall_that_no_revision_can_mend_ends_the_wait_for_one():
    invalid = after(edited(failed(observe(stack())), misspelt=True))
    with pytest.raises(FlumiError, match="stalled: SpecInvalid"):
        outcome(invalid, revision="abc")


def test_a_run_that_fails_after_a_new_revision_has_come_is_not_the_outcome():
    stalled = failed(observe(stack()), times=FAILURES_BEFORE_STALL)
    failure = Failure(Reason.UPDATE_FAILED, "it broke")
    ending = started(stalled._replace(now=stalled.now + 60), RunState.FAILED, failure=failure)
    overtaken = after(ending._replace(source=FIX))
    assert outcome(overtaken, ready(overtaken)) == 1


def test_a_failure_is_not_the_outcome_of_a_new_revision_that_waits_for_a_prerequisite():
    first = stack("first", deployed() | {"identity": None})
    seen = failed(observe(stack(prerequisites=[{"name": "first"}]), first))._replace(source=FIX)
    waiting = after(observe(seen.stack, stack("first"), source=FIX))
    assert waiting.stack.status.condition("Reconciling").reason == "PrerequisiteNotSatisfied"
    assert outcome(waiting, ready(seen)) == 1


def test_a_failure_is_not_the_outcome_of_a_run_with_a_rotated_secret():
    def at_version(seen, version):
        configs = Configs({("ns", Config("Secret", "cloud")): version})
        return seen._replace(installation=seen.installation._replace(configs=configs))

    seen = at_version(failed(at_version(observe(stack(envSecrets=["cloud"])), 1)), 2)
    assert outcome(after(loading(seen), Answer.DONE), ready(seen)) == 1


def test_a_failure_is_not_the_outcome_of_the_plan_that_follows_it():
    seen = failed(observe(stack(approval="Always")))
    waiting = after(succeeded(seen._replace(now=seen.now + 60), "create", plan_id="p1"))
    with pytest.raises(PlanWaits, match="plan p1"):
        outcome(waiting)

    confirmed = succeeded(annotated(cold(waiting), approved_plan="p1"), plan_id="p1")
    running = after(selected(cold(confirmed)))
    assert outcome(confirmed, running, ready(confirmed)) == 2


def test_a_suspension_is_named_once():
    with pytest.raises(FlumiError) as error:
        outcome(after(observe(stack(suspend=True))))
    assert str(error.value) == (
        "Stack ns/s is suspended: no run starts until `flumi resume`. An update is due, because"
        " the Stack is new"
    )


def test_a_request_that_no_manager_has_seen_has_no_outcome_yet():
    before = ready(observe(stack()))
    asked = annotated(before, reconcile_request="now")
    assert outcome(asked, ready(asked)) == 1


def test_each_step_of_a_wait_is_reported_once():
    before = ready(observe(stack()))
    running = after(selected(cold(before._replace(source=FIX))))
    fixed = ready(before._replace(source=FIX))
    notes = []
    outcome(before, before, running, running, fixed, revision="abc", report=notes.append)
    obj = as_stored_stack(running)
    assert notes == [
        Lagging(obj, Lag(Awaited.REVISION, "abc")),
        StatusChanged(obj, obj.summary.message),
    ]
