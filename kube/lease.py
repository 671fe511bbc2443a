"""Leader election on a Lease, compatible with client-go's.

The clocks of different machines are never compared. A candidate takes over once it has seen the
Lease unchanged for the whole lease duration. The leader stops when its last renewal is older than
the renew deadline, counted from before it sent that request. The deadline is shorter than the
duration, and the difference is the safety margin.
"""

import asyncio
import math
import socket
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NoReturn

import structlog

from kube.client import Client
from kube.errors import Conflict, KubeError, NotFound, Throttled
from kube.objects import Json, ObjectKey, Resource

log = structlog.get_logger()

LEASES = Resource("coordination.k8s.io", "v1", "leases", "Lease")

_RELEASE_SECONDS = 3


@dataclass(frozen=True)
class LeaseTimes:
    duration: float
    renew_deadline: float
    retry_period: float


class Election:
    def __init__(self, client: Client, key: ObjectKey, times: LeaseTimes) -> None:
        self._client = client.without_pauses()
        self._key = key
        self._times = times
        self._identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._leading_until = 0.0
        self._may_hold_lease = False
        self._seen: Json = {}
        self._seen_at = 0.0
        self._problem = ""
        self._pause_asked = 0.0

    def is_leader(self) -> bool:
        """Tell whether this replica may write.

        This reads the clock, so the answer is correct even just after the process was paused.
        """
        return time.monotonic() < self._leading_until

    async def run(self, lead: Callable[[], Awaitable[None]]) -> NoReturn:
        """Run `lead` while this replica is the leader. After losing the Lease, compete again."""

        async def term() -> None:
            await lead()

        try:
            while True:
                while not await self._acquire_or_renew(self._times.renew_deadline):
                    await asyncio.sleep(max(self._times.retry_period, self._pause_asked))
                log.info("became the leader", lease=str(self._key), identity=self._identity)
                async with asyncio.TaskGroup() as tasks:
                    leading = tasks.create_task(term(), name="leader")
                    await self._renew_until_lost()
                    leading.cancel()
                log.warning("lost the lease; no longer writing", lease=str(self._key))
        finally:
            self._leading_until = 0.0
            await self._release()

    async def _renew_until_lost(self) -> None:
        while self.is_leader():
            # Retry-After may take only half of the time left. A new election costs the API server
            # far more than an early renewal.
            left = self._seconds_left()
            pause = max(self._times.retry_period, min(self._pause_asked, left / 2))
            await asyncio.sleep(min(pause, left))
            if self.is_leader():
                # Wait at most half the deadline, so that there is time to retry after a dead
                # connection.
                await self._acquire_or_renew(
                    min(self._seconds_left(), self._times.renew_deadline / 2)
                )

    def _seconds_left(self) -> float:
        return self._leading_until - time.monotonic()

    async def _acquire_or_renew(self, seconds: float) -> bool:
        started = time.monotonic()
        self._pause_asked = 0.0
        try:
            async with asyncio.timeout(seconds):
                held = await self._claim()
        except Conflict:
            return False
        except (KubeError, TimeoutError) as error:
            problem = str(error) or "no answer in time"
            if problem != self._problem:
                log.warning(
                    "cannot acquire or renew the lease", lease=str(self._key), error=problem
                )
            self._problem = problem
            self._pause_asked = error.seconds if isinstance(error, Throttled) else 0.0
            return False
        self._problem = ""
        self._may_hold_lease = held
        self._leading_until = started + self._times.renew_deadline if held else 0.0
        return held

    async def _claim(self) -> bool:
        try:
            lease = await self._client.get(LEASES, self._key)
            write = self._client.update
        except NotFound:
            # The Lease may have been deleted while a leader held it, and that leader may not know
            # yet. Treat it as it was last seen.
            lease = {"metadata": self._key._asdict(), "spec": self._seen}
            write = self._client.create
        spec = lease.get("spec") or {}
        if self._is_held_by_another(spec):
            return False
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = {"renewTime": now, "leaseDurationSeconds": math.ceil(self._times.duration)}
        if spec.get("holderIdentity") != self._identity:
            claim["holderIdentity"] = self._identity
            claim["acquireTime"] = now
            claim["leaseTransitions"] = spec.get("leaseTransitions", -1) + 1
        self._may_hold_lease = True
        await write(LEASES, lease | {"spec": spec | claim})
        return True

    def _is_held_by_another(self, spec: Json) -> bool:
        if spec != self._seen:
            self._seen = spec
            self._seen_at = time.monotonic()
        if spec.get("holderIdentity") in (None, "", self._identity):
            return False
        duration: float = spec.get("leaseDurationSeconds") or self._times.duration
        return time.monotonic() - self._seen_at < duration

    async def _release(self) -> None:
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                while self._may_hold_lease:
                    # A cancelled renewal may still arrive between the read and the write.
                    with suppress(Conflict):
                        await self._clear_holder()
                        self._may_hold_lease = False
        except (KubeError, TimeoutError) as error:
            log.warning("cannot release the lease; it will expire", error=str(error) or "no answer")

    async def _clear_holder(self) -> None:
        lease = await self._client.get(LEASES, self._key)
        if lease["spec"].get("holderIdentity") == self._identity:
            lease["spec"] |= {"holderIdentity": "", "leaseDurationSeconds": 1}
            await self._client.update(LEASES, lease)
            log.info("released the lease", lease=str(self._key))
