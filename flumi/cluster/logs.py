"""Reads the log of a Stack's workspace pod through the API server."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from controllers.api.workspace_pods import MAIN
from flumi.cluster.objects import StoredStack
from flumi.cluster.pods import StoredContainerStatus, StoredPod, get_pod
from flumi.cluster.progress import PulumiNotStarted, Report, StackDeleted, WaitingForPod
from flumi.cluster.watching import POLL_SECONDS, read_again
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client
from kube.errors import NotFound, Unavailable
from kube.objects import Json, ObjectKey

ENVELOPE = frozenset(("event", "level", "timestamp"))
PULUMI_EVENT = "pulumi"
"""An entry with this event has a line of Pulumi's output."""


class LogLine(NamedTuple):
    container: str
    text: str

    def entry(self) -> Json | None:
        """Return the fields of a line that the agent has logged, or None for any other text."""
        try:
            entry = orjson.loads(self.text)
        except orjson.JSONDecodeError:
            return None
        return entry if isinstance(entry, dict) and entry.keys() >= ENVELOPE else None


@dataclass
class _LogPosition:
    """How far one container's log has been delivered."""

    first_line: bytes = b""
    lines_delivered: int = 0
    is_complete: bool = False


class LogReader:
    """Delivers each line of a Stack's pods once, even if it has to connect again."""

    def __init__(self, client: Client, deliver: Callable[[LogLine], None], report: Report) -> None:
        self.outage: Unavailable | None = None
        """Why `follow` cannot read the log at the moment."""
        self._client = client
        self._deliver = deliver
        self._report = report
        self._pod_uid = ""
        self._positions: dict[str, _LogPosition] = {}

    async def read(self, stack: StoredStack) -> None:
        """Deliver what the current pod has logged so far."""
        pod = await self._pod_of(stack)
        if pod is None:
            raise FlumiError(
                f"{stack} has no workspace pod now. Its status says:"
                f" {one_line(stack.summary.message)} (-f waits for the next pod, and --run shows"
                " a run that `flumi runs` lists)"
            )
        await self._read_pod(pod, follow=False)
        if MAIN not in self._positions:
            self._report(PulumiNotStarted(stack))

    async def follow(self, stack: StoredStack) -> None:
        """Deliver the logs of the current pod and of later ones, until the Stack is deleted."""
        is_waiting = False
        while await read_again(self._client, stack):
            try:
                pod = await self._pod_of(stack)
                if pod:
                    await self._read_pod(pod, follow=True)
                elif not is_waiting:
                    self._report(WaitingForPod(stack))
                is_waiting = pod is None
                self.outage = None
            except NotFound:
                pass  # The pod was deleted.
            except Unavailable as error:
                self.outage = error
            await asyncio.sleep(POLL_SECONDS * 2)
        self._report(StackDeleted(stack))

    async def _pod_of(self, stack: StoredStack) -> StoredPod | None:
        try:
            return await get_pod(self._client, stack.pod_key)
        except NotFound:
            return None

    async def _read_pod(self, pod: StoredPod, *, follow: bool) -> None:
        if pod.uid != self._pod_uid:
            self._pod_uid = pod.uid
            self._positions = {}
        for container in _containers_with_logs(pod):
            position = self._positions.setdefault(container.name, _LogPosition())
            if not position.is_complete:
                await self._read_container(pod.key, container.name, position, follow=follow)
                position.is_complete = container.has_ended

    async def _read_container(
        self, pod: ObjectKey, container: str, position: _LogPosition, *, follow: bool
    ) -> None:
        number = 0
        async for line in self._client.log_lines(pod, container, follow):
            self.outage = None
            number += 1
            if number == 1 and line != position.first_line:  # The log is new or was rotated.
                position.first_line = line
                position.lines_delivered = 0
            if number > position.lines_delivered:
                position.lines_delivered = number
                self._deliver(LogLine(container, line.decode(errors="replace")))


def _containers_with_logs(pod: StoredPod) -> list[StoredContainerStatus]:
    """Return the init containers and the main container that have started, in that order.

    Sidecars are left out, because following one would never end.
    """
    sidecars = {each.name for each in pod.spec.init_containers if each.restart_policy}
    init = [each for each in pod.status.init_container_statuses if each.name not in sidecars]
    main = [each for each in pod.status.container_statuses if each.name == MAIN]
    return [each for each in (*init, *main) if each.has_started]
