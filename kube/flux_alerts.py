"""Posts Events to Flux's notification-controller, in the background and in their order."""

import asyncio
import time
from collections import deque
from http import HTTPStatus
from typing import NoReturn

import aiohttp
import structlog
from prometheus_client import Counter

from kube.answers import describe
from kube.backoff import backoff
from kube.events import Event
from kube.flux_annotations import FLUX_EVENT_GROUP
from kube.objects import Json, timestamp

log = structlog.get_logger()

DROPPED = Counter("flumi_alerts_dropped", "Events that did not reach notification-controller.")

MAX_PENDING = 1000
_REQUEST_SECONDS = 20
_LONGEST_RETRYING_SECONDS = 600


class FluxAlerts:
    def __init__(self, url: str, component: str) -> None:
        self._url = url
        self._component = component
        self._pending: deque[tuple[Json, float]] = deque(maxlen=MAX_PENDING)
        self._arrived = asyncio.Event()
        self._problem = ""

    def post(self, event: Event) -> None:
        """Queue an Event for delivery.

        A full queue loses its oldest entry, because the newest one describes the present state.
        """
        body = self._body_of(event)
        deadline = time.monotonic() + _LONGEST_RETRYING_SECONDS
        # Flux delivers a backlog in any order, so an older result could end as the commit's status.
        for entry in [entry for entry in self._pending if _are_for_one_commit(entry[0], body)]:
            self._pending.remove(entry)
        if len(self._pending) == MAX_PENDING:
            DROPPED.inc()
        self._pending.append((body, deadline))
        self._arrived.set()

    async def run(self) -> NoReturn:
        timeout = aiohttp.ClientTimeout(total=_REQUEST_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout) as session:
            while True:
                await self._arrived.wait()
                while self._pending:
                    await self._deliver(session, *self._pending.popleft())
                self._arrived.clear()

    async def _deliver(self, session: aiohttp.ClientSession, body: Json, deadline: float) -> None:
        failures = 0
        while time.monotonic() < deadline:
            try:
                async with session.post(self._url, json=body, allow_redirects=False) as answer:
                    status = answer.status
            except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
                self._report(describe(error))
            else:
                # notification-controller answers 429 to an event that it has had already.
                if status < HTTPStatus.MULTIPLE_CHOICES or status == HTTPStatus.TOO_MANY_REQUESTS:
                    self._problem = ""
                    return
                self._report(f"the answer is HTTP {status}")
                if status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    break
            failures += 1
            await asyncio.sleep(backoff(failures, first=0.5, longest=30))
        DROPPED.inc()

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("cannot post an event to --events-addr", error=problem)
        self._problem = problem

    def _body_of(self, event: Event) -> Json:
        metadata = {}
        for key, value in (event.alert or {}).items():
            # Each key needs a group. Flux looks for the commit in its own, and the rest in ours.
            group = FLUX_EVENT_GROUP if key == "commit" else event.resource.group
            metadata[f"{group}/{key}"] = value
        return {
            "involvedObject": event.involved_object,
            "severity": "error" if event.type == "Warning" else "info",
            "timestamp": timestamp(),
            "reason": event.reason,
            "message": event.message,
            "metadata": dict(event.annotations) | metadata,
            "reportingController": self._component,
        }


def _are_for_one_commit(one: Json, other: Json) -> bool:
    """Tell whether two alerts report results of the same object for the same commit."""
    is_result = f"{FLUX_EVENT_GROUP}/commit" in one["metadata"]
    return is_result and all(one[part] == other[part] for part in ("metadata", "involvedObject"))
