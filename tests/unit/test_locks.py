"""Whom `flumi unlock` knows to be alive."""

import asyncio
from types import SimpleNamespace

import pytest

from controllers.stack.record import Stack
from controllers.stack.workspace.pod_spec import pod_key
from flumi.cluster.locks import Lock, sign_of_life
from flumi.errors import FlumiError
from kube.errors import Forbidden, NotFound

HOST = "workspace-0123456789abcdef"


def sign_for(host, status, may_read_pods=True):
    """The cluster has one Stack with that status, and its pod has the host name HOST."""
    metadata = {"namespace": "ns", "name": "s", "uid": "s", "generation": 1, "resourceVersion": "1"}
    stack = {"kind": "Stack", "metadata": metadata, "spec": {}, "status": status}

    async def list_all(*_):
        return [stack]

    async def get(_, key):
        if not may_read_pods:
            raise Forbidden("pods are forbidden")
        if key != pod_key(Stack.from_object(stack)):
            raise NotFound("no such pod")
        return {"metadata": {}, "spec": {"hostname": HOST}, "status": {"phase": "Running"}}

    client = SimpleNamespace(list_all=list_all, get=get)
    return asyncio.run(sign_of_life(client, stack, Lock("user", host, "7", "")))


def test_a_lock_from_a_pod_that_is_held_for_flumi_pulumi_is_alive():
    sign = sign_for(HOST, {"hold": {"id": "h"}})
    assert sign == "`flumi pulumi` is using the workspace of Stack ns/s"


@pytest.mark.parametrize(
    ("host", "status"), [("workspace-of-an-earlier-pod", {"hold": {"id": "h"}}), (HOST, {})]
)
def test_a_lock_from_an_earlier_pod_or_an_idle_one_may_be_dead(host, status):
    assert sign_for(host, status) is None


def test_a_held_pod_that_the_user_may_not_read_keeps_only_the_locks_of_workspaces():
    held = {"hold": {"id": "h"}}
    with pytest.raises(FlumiError, match="Stack ns/s, and you may not read its pod"):
        sign_for(HOST, held, may_read_pods=False)
    assert sign_for("someones-laptop", held, may_read_pods=False) is None
