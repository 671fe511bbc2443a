"""Reads a Program from the API server when a request asks for something that this replica lacks.

The replica's watch may only be lagging. Anyone can send such requests, so concurrent requests share
one read, and reads are rate-limited.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog
from prometheus_client import Counter

from kube.errors import KubeError
from kube.objects import ObjectKey

log = structlog.get_logger()

READS = Counter(
    "flumi_fileserver_read_throughs", "Programs read from the API server after a miss.", ["result"]
)

READS_PER_SECOND = 10
BURST = 50
READ_SECONDS = 3
# Reads of one Program start at least this far apart, so that one busy client cannot use up the rate
# limit.
_SPACING_SECONDS = 0.2


class TokenBucket:
    """Allows BURST reads at once, and then READS_PER_SECOND."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._tokens: float = BURST
        self._counted_at = clock()

    def spend(self) -> bool:
        now = self._clock()
        self._tokens = min(BURST, self._tokens + (now - self._counted_at) * READS_PER_SECOND)
        self._counted_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class ReadThrough:
    def __init__(self, refresh: Callable[[ObjectKey], Awaitable[None]]) -> None:
        self._refresh = refresh
        self._next_read: dict[ObjectKey, asyncio.Future[bool]] = {}
        self._readers: dict[ObjectKey, asyncio.Task[None]] = {}

    async def confirm(self, key: ObjectKey, budget: TokenBucket) -> bool:
        """Refresh the local copy. Return whether it is now at least as new as this call.

        A read that is already running may have started before the edit that the caller knows of.
        Callers therefore share the next read, never the current one.
        """
        if key not in self._next_read:
            if not budget.spend():
                READS.labels("over_budget").inc()
                return False
            self._next_read[key] = asyncio.get_running_loop().create_future()
            if key not in self._readers:
                self._readers[key] = asyncio.create_task(self._read_while_wanted(key))
        return await asyncio.shield(self._next_read[key])

    async def _read_while_wanted(self, key: ObjectKey) -> None:
        try:
            while result := self._next_read.pop(key, None):
                started = time.monotonic()
                confirmed = False
                try:
                    confirmed = await self._read(key)
                finally:
                    result.set_result(confirmed)
                await asyncio.sleep(started + _SPACING_SECONDS - time.monotonic())
        finally:
            del self._readers[key]
            if unread := self._next_read.pop(key, None):
                unread.set_result(False)

    async def _read(self, key: ObjectKey) -> bool:
        try:
            async with asyncio.timeout(READ_SECONDS):
                await self._refresh(key)
        except (KubeError, TimeoutError) as error:
            READS.labels("error").inc()
            log.warning(
                "cannot read a Program for a download",
                object=str(key),
                error=str(error) or "no answer in time",
            )
            return False
        READS.labels("success").inc()
        return True
