"""Which status ends a command's wait."""

import asyncio
from types import SimpleNamespace

import pytest

from flumi.cluster.outcome import wait_for_outcome
from flumi.cluster.revisions import lag_behind_revision
from flumi.errors import FlumiError
from tests.support.observations import deployed


def stack_with(status):
    metadata = {"namespace": "ns", "name": "s", "uid": "s", "generation": 1}
    return {"kind": "Stack", "metadata": metadata, "spec": {}, "status": status}


def failed(**more):
    status = deployed(state="failed", message="it broke")
    status["conditions"][0] |= {"status": "False", "reason": "NotReadyInProgress"}
    return stack_with(status | more)


def outcome(first, then, lag=None):
    async def get(*_):
        return then

    return asyncio.run(wait_for_outcome(SimpleNamespace(get=get), first, print, lag))


def test_a_failure_of_the_latest_inputs_ends_the_wait():
    with pytest.raises(FlumiError, match="failed: it broke"):
        outcome(failed(), stack_with(deployed()))


@pytest.mark.parametrize("newer", [{"plan": {"id": "p1"}}, {"currentUpdate": {"plan": "p1"}}])
def test_a_failure_is_not_the_outcome_of_the_plan_that_follows_it(newer):
    assert outcome(failed(**newer), ready := stack_with(deployed())) is ready


@pytest.mark.parametrize("earlier", [failed(), stack_with(deployed())])
def test_the_result_for_another_revision_does_not_count(earlier):
    wanted = stack_with(deployed(lastAttemptedCommit="main@sha1:abc123"))
    assert outcome(earlier, wanted, lag_behind_revision("abc")) is wanted


def test_a_failure_is_not_the_outcome_of_a_run_with_a_rotated_secret():
    running = failed()
    cause = {"type": "Reconciling", "status": "True", "reason": "StackProcessing"}
    running["status"]["conditions"].append(cause | {"message": "running up-1"})
    assert outcome(running, ready := stack_with(deployed())) is ready
