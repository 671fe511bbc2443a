"""Runs a level-triggered reconciler over object keys.

A key is in the queue at most once, and only one worker reconciles it at a time. A key that is added
during its reconcile is reconciled again afterwards. A key that fails is retried with backoff, and
does not delay the others.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog
from prometheus_client import Counter, Gauge, Histogram

from kube.backoff import backoff
from kube.errors import Conflict, KubeError, NotLeader, Throttled
from kube.objects import ObjectKey

log = structlog.get_logger()

# These are controller-runtime's metric names, so that existing dashboards and alerts work.
PASSES = Counter("controller_runtime_reconcile", "Finished reconciles.", ["controller", "result"])
ERRORS = Counter("controller_runtime_reconcile_errors", "Failed reconciles.", ["controller"])
DURATION = Histogram(
    "controller_runtime_reconcile_time_seconds", "Duration of a reconcile.", ["controller"]
)
DEPTH = Gauge("workqueue_depth", "Keys waiting for a worker.", ["controller", "name"])

_FIRST_RETRY_SECONDS = 0.1
_LONGEST_RETRY_SECONDS = 30


class WorkQueue:
    def __init__(self, name: str, reconcile: Callable[[ObjectKey], Awaitable[None]]) -> None:
        self._name = name
        self._reconcile = reconcile
        self._ready: asyncio.Queue[ObjectKey] = asyncio.Queue()
        self._pending: set[ObjectKey] = set()
        self._running: set[ObjectKey] = set()
        self._failures: dict[ObjectKey, int] = {}
        self._timers: dict[ObjectKey, asyncio.TimerHandle] = {}
        results = ("success", "requeue", "error")
        self._passes = {result: PASSES.labels(name, result) for result in results}
        self._errors = ERRORS.labels(name)
        self._duration = DURATION.labels(name)

    def add(self, key: ObjectKey) -> None:
        """Ask for a reconcile of the key. If one is running, another follows it."""
        if key not in self._pending:
            self._pending.add(key)
            if key not in self._running:
                self._ready.put_nowait(key)

    def add_after(self, key: ObjectKey, seconds: float) -> None:
        """Add the key after a delay.

        A reconcile that starts sooner cancels the timer, and is expected to set a new one.
        """
        if timer := self._timers.get(key):
            timer.cancel()
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, self.add, key)

    async def run(self, workers: int) -> None:
        """Reconcile up to that many keys at a time, until this is cancelled."""
        depth = DEPTH.labels(self._name, self._name)
        depth.set_function(self._ready.qsize)
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(workers):
                    tasks.create_task(self._work(), name=self._name)
        finally:
            depth.set_function(lambda: 0)
            for timer in self._timers.values():
                timer.cancel()

    async def _work(self) -> None:
        while True:
            key = await self._ready.get()
            self._pending.remove(key)
            self._running.add(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            started = time.perf_counter()
            result, shortest_wait = await self._attempt(key)
            self._duration.observe(time.perf_counter() - started)
            self._passes[result].inc()
            self._running.remove(key)
            if result == "success":
                self._failures.pop(key, None)
            else:
                self._retry_later(key, shortest_wait)
            if key in self._pending:
                self._ready.put_nowait(key)
            await asyncio.sleep(0)  # A reconcile that writes nothing never lets other tasks run.

    async def _attempt(self, key: ObjectKey) -> tuple[str, float]:
        """Reconcile the key. Return the result's label, and the seconds of any Retry-After."""
        try:
            await self._reconcile(key)
        except (Conflict, NotLeader):
            return "requeue", 0
        except Exception as error:
            self._errors.inc()
            log.error(
                "reconcile failed; it will be retried",
                controller=self._name,
                object=str(key),
                error=str(error),
                exc_info=not isinstance(error, KubeError),
            )
            return "error", error.seconds if isinstance(error, Throttled) else 0
        return "success", 0

    def _retry_later(self, key: ObjectKey, shortest_wait: float) -> None:
        failures = self._failures.get(key, 0) + 1
        self._failures[key] = failures
        wait = backoff(failures, _FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS)
        self.add_after(key, max(wait, shortest_wait))
