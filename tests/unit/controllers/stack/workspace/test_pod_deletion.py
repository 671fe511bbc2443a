"""The API server's answer to the deletion of a workspace pod."""

from types import SimpleNamespace

import pytest
from aiohttp import web

from controllers.stack.model.pod import Pod
from controllers.stack.workspace.slots import Slots
from controllers.stack.workspace.workspaces import Workspaces
from tests.support.scripted_api import client_of

METADATA = {"namespace": "a", "name": "b", "uid": "c", "creationTimestamp": "2026-01-01T00:00:00Z"}
GOING = METADATA | {"deletionTimestamp": "2026-01-01T00:10:00Z"}


@pytest.mark.parametrize(
    ("answer", "versions"), [(GOING | {"resourceVersion": "2"}, [2]), (GOING, []), ({}, [])]
)
async def test_the_answer_is_remembered_only_if_it_has_a_version(answer, versions):
    """It has none if someone else removes the pod at the same moment."""

    async def handler(request):
        return web.json_response({"kind": "Pod", "metadata": answer})

    pod, observed = Pod.from_object({"metadata": METADATA | {"resourceVersion": "1"}}), []
    pods = SimpleNamespace(records={pod.key: pod}, observe=observed.append)
    async with client_of(handler) as client:
        await Workspaces(client, pods, Slots(1, [pod], lambda key: None)).delete(pod)
    assert [each.version for each in observed] == versions
