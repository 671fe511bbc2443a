"""Writes to one Pod in the API server what the scheduler and a kubelet would write."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from flumi.sandbox.node import eviction
from kube.client import Client
from kube.errors import KubeError, Unavailable
from kube.objects import PODS, Json, ObjectKey, Resource

log = structlog.get_logger()

NODES = Resource("", "v1", "nodes", "Node")
NODE_NAME = "sandbox"

_UNSCHEDULABLE = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "the sandbox's node lacks a label in the pod's nodeSelector",
}
_RETRY_SECONDS = 1


class PodObject:
    def __init__(self, client: Client, pod: Json) -> None:
        self._client = client
        self._key = ObjectKey.of(pod)
        self._uid = pod["metadata"]["uid"]
        self._selector = pod["spec"].get("nodeSelector", {})
        self._init = pod["spec"].get("initContainers", [])
        self._main = pod["spec"]["containers"]
        self._reporting = asyncio.Lock()
        # The address is random, because several sandboxes may share the loopback network.
        self.address = "127." + ".".join(str(random.randint(1, 254)) for _ in range(3))
        waiting = {"waiting": {"reason": "PodInitializing"}}
        self.states: dict[str, Json] = {c["name"]: waiting for c in self._init + self._main}
        """The state of each container, which the next report sends."""

    async def schedule(self, stopping: asyncio.Event) -> None:
        """Wait until the node's labels match the pod's nodeSelector, and bind the pod to the node.

        The API server gives an unbound pod no grace period.
        """
        while self._selector and not stopping.is_set():
            with suppress(KubeError):
                node = await self._client.get(NODES, ObjectKey("", NODE_NAME))
                if self._selector.items() <= node["metadata"].get("labels", {}).items():
                    break
                await self._set_status({"conditions": [_UNSCHEDULABLE]})
            await asyncio.sleep(_RETRY_SECONDS)
        binding = {"metadata": self._key._asdict(), "target": {"name": NODE_NAME}}
        await self._send_until_answered(lambda: self._client.create(PODS, binding, "binding"))

    async def report(self, phase: str) -> None:
        def statuses(containers: list[Json]) -> list[Json]:
            return [_status_of(c, state=self.states[c["name"]]) for c in containers]

        async with self._reporting:
            ready = all(status["ready"] for status in statuses(self._main))
            holding = {"PodScheduled": True, "ContainersReady": ready, "Ready": ready}
            fields = {
                "phase": phase,
                "podIP": self.address,
                "podIPs": [{"ip": self.address}],
                "conditions": [{"type": kind, "status": str(it)} for kind, it in holding.items()],
                "initContainerStatuses": statuses(self._init),
                "containerStatuses": statuses(self._main),
            }
            await self._set_status(fields)

    async def report_eviction(self) -> None:
        for states in eviction.REPORTS:
            statuses = [_status_of(container, **states) for container in self._main]
            await self._set_status(
                {"phase": "Failed", "containerStatuses": statuses} | eviction.EVICTED
            )
            await asyncio.sleep(eviction.CHECK_SECONDS)

    async def delete(self) -> None:
        await self._send_until_answered(
            lambda: self._client.delete(PODS, self._key, self._uid, gracePeriodSeconds=0)
        )

    async def _set_status(self, fields: Json) -> None:
        operations: list[Json] = [{"op": "test", "path": "/metadata/uid", "value": self._uid}]
        operations += [{"op": "add", "path": f"/status/{k}", "value": v} for k, v in fields.items()]
        await self._send_until_answered(
            lambda: self._client.json_patch(PODS, self._key, operations, "status")
        )

    async def _send_until_answered(self, request: Callable[[], Awaitable[object]]) -> None:
        """Repeat the request until the API server answers.

        A refusal usually means that the pod is gone, so it is only logged.
        """
        while True:
            try:
                await request()
            except Unavailable:
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            except KubeError as error:
                log.info("a request about a pod was refused", pod=str(self._key), error=str(error))
            return


def _status_of(container: Json, **states: Json) -> Json:
    fixed = {"name": container["name"], "image": container["image"], "imageID": ""}
    return fixed | states | {"restartCount": 0, "ready": "running" in states["state"]}
