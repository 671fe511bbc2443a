"""Follows the output of runs in progress, for as long as somebody asks for it."""

import asyncio

from agent.engine.run_log import RunLog
from flumi.cluster.logs import PULUMI_EVENT, LogLine, LogReader
from flumi.cluster.objects import StoredStack
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import KubeError

_PERIOD_SECONDS = 30
_FIRST_LINES_SECONDS = 0.2


class RunOutput:
    """Picks Pulumi's lines of one run from a pod's log, within the limits of a record's log."""

    def __init__(self, run: str) -> None:
        self.log = RunLog()
        self._run = run
        self._is_within_run = True  # The kubelet may have rotated the run's start away.
        self._has_ended = False

    def take(self, line: LogLine) -> None:
        entry = line.entry()
        if entry is None or self._has_ended:
            return
        if entry["event"] == PULUMI_EVENT and self._is_within_run:
            self.log.add(str(entry.get("line", "")))
        elif "operation" in entry:  # The agent logs the start and the end of each job.
            self._is_within_run = str(entry["operation"]).endswith(f" {self._run}")
            self._has_ended = self._is_within_run and entry["event"] != "started"
            if not self._has_ended:
                self.log = RunLog()


class _Follower:
    """Reads the pod's log until nobody has asked for a while."""

    def __init__(self, client: Client, stack: StoredStack, run: str) -> None:
        self._output = RunOutput(run)
        self._reader = LogReader(client, self._output.take, lambda _: None)
        self._error: KubeError | None = None
        self._is_wanted = True
        self.task = asyncio.create_task(self._follow(stack), name=f"follow {run}")

    def text(self) -> str:
        self._is_wanted = True
        if error := self._error or self._reader.outage:
            raise FlumiError(f"the pod's log cannot be read: {error}")
        return self._output.log.text()

    async def _follow(self, stack: StoredStack) -> None:
        """Connect again after each period, since a dead connection looks like a silent run."""
        while self._is_wanted:
            self._is_wanted = False
            try:
                async with asyncio.timeout(_PERIOD_SECONDS):
                    await self._reader.follow(stack)
                return  # The Stack is deleted.
            except TimeoutError:
                continue
            except KubeError as error:
                self._error = error
                return


class LiveLogs:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._followers: dict[tuple[str, str], _Follower] = {}

    async def so_far(self, stack: StoredStack, run: str) -> str:
        """Return what the run has printed. Raise if the pod's log cannot be read."""
        key = (stack.uid, run)
        follower = self._followers.get(key)
        if follower is None:
            follower = self._followers[key] = _Follower(self._client, stack, run)
            await asyncio.wait([follower.task], timeout=_FIRST_LINES_SECONDS)
        # A follower that has ended is used this once more, so that its error is seen.
        for ended in [key for key, each in self._followers.items() if each.task.done()]:
            del self._followers[ended]
        return follower.text()

    async def close(self) -> None:
        tasks = [each.task for each in self._followers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
