"""Reads the log of a Stack's workspace pod through the API server."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import orjson

from controllers.api.workspace_pods import MAIN
from controllers.stack.model.stack import Stack
from flumi.cluster.outcome import POLL_SECONDS, Say, read_again
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from flumi.text import one_line, printable, state_of
from kube.client import Client
from kube.errors import NotFound, Unavailable
from kube.objects import PODS, Json, ObjectKey

_ENVELOPE = ("event", "level", "timestamp")


def readable(line: str) -> str:
    """Format one JSON log line. Pulumi's lines are shown as they are, the agent's with a time."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(entry := orjson.loads(line), dict) and entry.keys() >= set(_ENVELOPE):
            if entry["event"] == "pulumi":
                return str(entry.get("line", ""))
            details = " ".join(str(value) for key, value in entry.items() if key not in _ENVELOPE)
            return f"[{entry['timestamp']}] {entry['event']} {details}".rstrip()
    return line


class LogReader:
    def __init__(self, client: Client, show: Callable[[str], None], say: Say, *, raw: bool) -> None:
        self._client = client
        self._show = show
        self._say = say
        self._raw = raw
        self._uid = ""
        self._shown: dict[str, tuple[bytes, int]] = {}
        """For each container, the first line of its log and the number of lines shown."""
        self._finished: set[str] = set()

    async def show(self, stack: Json) -> None:
        if (pod := await self._pod_of(stack)) is None:
            raise FlumiError(
                f"{display_name(stack)} has no workspace pod now. Its status says:"
                f" {one_line(state_of(stack).message)} (-f waits for the next pod, and --run shows"
                " a run that `flumi runs` lists)"
            )
        if not await self._show_pod(pod, follow=False):
            self._say(f"Pulumi has not started: {one_line(state_of(stack).message)}")

    async def follow(self, stack: Json) -> None:
        """Show the logs of the current pod and of later ones, until the Stack is deleted."""
        waiting = False
        while await read_again(self._client, stack):
            # The pod was deleted, or the connection was lost.
            with suppress(NotFound, Unavailable):
                if pod := await self._pod_of(stack):
                    await self._show_pod(pod, follow=True)
                elif not waiting:
                    self._say(f"waiting for a workspace pod of {display_name(stack)}")
                waiting = pod is None
            await asyncio.sleep(POLL_SECONDS * 2)
        self._say(f"{display_name(stack)} was deleted")

    async def _pod_of(self, stack: Json) -> Json | None:
        try:
            return await self._client.get(PODS, Stack.from_object(stack).pod_key)
        except NotFound:
            return None

    async def _show_pod(self, pod: Json, *, follow: bool) -> bool:
        """Show the pod's new log lines. Return whether its main container has started."""
        if pod["metadata"]["uid"] != self._uid:
            self._uid, self._shown, self._finished = pod["metadata"]["uid"], {}, set()
        status = pod.get("status", {})
        main = [entry for entry in status.get("containerStatuses", ()) if entry["name"] == MAIN]
        sidecars = {c["name"] for c in pod["spec"]["initContainers"] if c.get("restartPolicy")}
        for entry in [*status.get("initContainerStatuses", ()), *main]:
            name, state = entry["name"], entry.get("state", {})
            if state.keys() & {"running", "terminated"} and name not in self._finished | sidecars:
                await self._show_container(ObjectKey.of(pod), name, follow)
                self._finished |= {name} if "terminated" in state else set()
        return MAIN in self._shown

    async def _show_container(self, pod: ObjectKey, name: str, follow: bool) -> None:
        (first, shown), number = self._shown.setdefault(name, (b"", 0)), 0
        async for line in self._client.log_lines(pod, name, follow):
            if (number := number + 1) == 1 and line != first:  # The log is new or was rotated.
                first, shown = line, 0
            if number > shown:
                self._shown[name] = first, number
                text = line.decode(errors="replace")
                prefix = "" if name == MAIN or self._raw else f"[{name}] "
                self._show(printable(prefix + (text if self._raw else readable(text))))
