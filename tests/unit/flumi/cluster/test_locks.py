"""Whom `flumi unlock` knows to be alive."""

import asyncio
from types import SimpleNamespace

import pytest

from controllers.stack.model.results import RunState
from flumi.cluster.locks import Lock, sign_of_life
from flumi.errors import FlumiError
from kube.errors import Forbidden, NotFound
from tests.support.observations import (
    NOW,
    after,
    annotated,
    observe,
    selected,
    stack,
    started,
    succeeded,
)
from tests.support.stored import as_object

HOST = "workspace-0123456789abcdef"
HELD = after(selected(annotated(observe(stack()), hold_id="h", hold_until=NOW + 120)))
IDLE = after(succeeded(observe(stack())))


def sign_for(host, seen, may_read_pods=True):
    """The cluster has only the observed Stack, and its pod has the host name HOST."""
    stored = as_object(seen.stack)

    async def list_all(*_):
        return [stored]

    async def get(_, key):
        if not may_read_pods:
            raise Forbidden("pods are forbidden")
        if key != seen.stack.pod_key:
            raise NotFound("no such pod")
        return {"metadata": {}, "spec": {"hostname": HOST}, "status": {"phase": "Running"}}

    client = SimpleNamespace(list_all=list_all, get=get)
    return asyncio.run(sign_of_life(client, stored, Lock("user", host, "7", "")))


def test_a_lock_from_a_pod_that_is_held_for_flumi_pulumi_is_alive():
    sign = sign_for(HOST, HELD)
    assert sign == "`flumi pulumi` is using the workspace of Stack ns/s"


@pytest.mark.parametrize(("host", "seen"), [("workspace-of-an-earlier-pod", HELD), (HOST, IDLE)])
def test_a_lock_from_an_earlier_pod_or_an_idle_one_may_be_dead(host, seen):
    assert sign_for(host, seen) is None


def test_a_held_pod_that_the_user_may_not_read_keeps_only_the_locks_of_workspaces():
    with pytest.raises(FlumiError, match="Stack ns/s, and you may not read its pod"):
        sign_for(HOST, HELD, may_read_pods=False)
    assert sign_for("someones-laptop", HELD, may_read_pods=False) is None


def test_the_lock_of_a_run_in_progress_is_alive():
    running = after(started(observe(stack()), RunState.RUNNING))
    assert sign_for("host", running) == "it is the current run of Stack ns/s"
