"""Records Kubernetes Events.

They are sent one at a time in the background, so that they never delay a status write.
"""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple, NoReturn

import structlog
from prometheus_client import Counter

from kube.backoff import backoff
from kube.client import Client
from kube.errors import Conflict, KubeError, NotLeader, Unavailable
from kube.objects import MAX_NAME_LENGTH, Json, ObjectKey, Resource, epoch_of, timestamp

log = structlog.get_logger()

EVENTS = Resource("", "v1", "events", "Event")
DROPPED = Counter("flumi_events_dropped", "Kubernetes Events that could not be recorded.")

MAX_PENDING = 20_000
MAX_PENDING_BYTES = 8 * 2**20
_MAX_MESSAGE_LENGTH = 1024
_QUIET_SECONDS = 0.25
_LONGEST_HOLD_SECONDS = 60
_FLUSH_SECONDS = 2
_LONGEST_RETRYING_SECONDS = 3600


class Event(NamedTuple):
    resource: Resource
    key: ObjectKey
    uid: str
    generation: int
    type: Literal["Normal", "Warning"]
    reason: str
    message: str
    alert: Mapping[str, str] | None = None
    """If people should be told of the Event, this is the metadata to send with it."""
    annotations: tuple[tuple[str, str], ...] = ()
    """The object's annotations that Flux adds to each of its alerts."""

    @property
    def involved_object(self) -> Json:
        kind = {"apiVersion": self.resource.api_version, "kind": self.resource.kind}
        return {**kind, **self.key._asdict(), "uid": self.uid}


class Recorder:
    def __init__(
        self, client: Client, component: str, alert: Callable[[Event], None] | None = None
    ) -> None:
        self._alert = alert
        self._client = client
        self._component = component
        self._pending: deque[tuple[Event, str]] = deque()
        self._message_bytes = 0
        self._arrived = asyncio.Event()

    def record(self, event: Event) -> None:
        event = event._replace(message=event.message[:_MAX_MESSAGE_LENGTH])
        if self._alert and event.alert is not None:
            self._alert(event)
        event = event._replace(alert=None, annotations=())
        size = _size_of(event)
        if len(self._pending) >= MAX_PENDING or self._message_bytes + size > MAX_PENDING_BYTES:
            self._drop(event, "too many events are waiting to be sent")
        else:
            self._pending.append((event, timestamp()))
            self._message_bytes += size
            self._arrived.set()

    async def run(self) -> NoReturn:
        failures = 0
        try:
            while True:
                await self._arrived.wait()
                await self._wait_for_burst_to_end()
                try:
                    await self._send_pending()
                    failures = 0
                except (Unavailable, NotLeader):
                    failures += 1
                    await asyncio.sleep(backoff(failures, first=0.5, longest=10))
        finally:
            with suppress(TimeoutError, KubeError):
                async with asyncio.timeout(_FLUSH_SECONDS):
                    await self._send_pending()
            if self._pending:
                log.warning("stopping with events unsent", count=len(self._pending))

    async def _wait_for_burst_to_end(self) -> None:
        """Wait while Events keep arriving. The API server is then busy with more urgent writes."""
        waiting = 0
        deadline = time.monotonic() + _LONGEST_HOLD_SECONDS
        while (
            waiting < len(self._pending) < MAX_PENDING // 2
            and self._message_bytes < MAX_PENDING_BYTES // 2
            and time.monotonic() < deadline
        ):
            waiting = len(self._pending)
            await asyncio.sleep(_QUIET_SECONDS)

    async def _send_pending(self) -> None:
        while self._pending:
            event, when = self._pending[0]
            try:
                await self._client.create(EVENTS, self._manifest(event, when))
            except Conflict:
                pass  # This process or another has already recorded the Event.
            except NotLeader:
                raise
            except KubeError as error:
                # An Event that always fails, as behind a broken webhook, must not block the rest.
                is_recent = time.time() - epoch_of(when) < _LONGEST_RETRYING_SECONDS
                if isinstance(error, Unavailable) and is_recent:
                    raise
                self._drop(event, str(error))
            self._pending.popleft()
            self._message_bytes -= _size_of(event)
        self._arrived.clear()

    def _drop(self, event: Event, why: str) -> None:
        DROPPED.inc()
        log.warning("cannot record an event", object=str(event.key), reason=event.reason, error=why)

    def _manifest(self, event: Event, when: str) -> Json:
        # The name is a hash of the content, so a retry or a new leader creates no duplicate.
        suffix = hashlib.sha256(repr(event).encode()).hexdigest()[:16]
        stem = event.key.name[: MAX_NAME_LENGTH - len(suffix) - 1].rstrip(".-")
        return {
            "apiVersion": EVENTS.api_version,
            "kind": EVENTS.kind,
            "metadata": {"namespace": event.key.namespace, "name": f"{stem}.{suffix}"},
            "involvedObject": event.involved_object,
            "type": event.type,
            "reason": event.reason,
            "message": event.message,
            "source": {"component": self._component},
            "reportingComponent": self._component,
            "firstTimestamp": when,
            "lastTimestamp": when,
            "count": 1,
        }


def _size_of(event: Event) -> int:
    """Return the most bytes that the message can take. Python uses up to four per character."""
    return len(event.message) * (1 if event.message.isascii() else 4)
