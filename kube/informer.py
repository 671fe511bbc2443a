"""A local copy of all objects of one kind, kept current by list and watch.

An error never empties the copy. An object stays until a watch or a whole list shows it gone.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import NoReturn

import structlog

from kube.backoff import backoff
from kube.client import Client
from kube.errors import Expired, Forbidden, KindNotServed, KubeError, NotFound, Unauthorized
from kube.objects import Json, ObjectKey, Resource
from kube.store import R, Store

log = structlog.get_logger()

_FIRST_RETRY_SECONDS = 0.2
_LONGEST_RETRY_SECONDS = 5
_OPTIONAL_RETRY_SECONDS = 30
_SHORTEST_WATCH_SECONDS = 1
_SECONDS_BETWEEN_WARNINGS = 60


class Informer(Store[R]):
    def __init__(
        self,
        client: Client,
        resource: Resource,
        to_record: Callable[[Json], R],
        *,
        namespace: str = "",
        labels: str = "",
        watch_seconds: float = 30,
        wait_for_crd: bool = True,
        atomic_lists: bool = True,
        metadata_only: bool = False,
        is_optional: bool = False,
    ) -> None:
        """Make an empty copy, which `run` fills.

        With `atomic_lists`, the copy never mixes objects from before and after a list. The price
        is that a changed object is held twice until the list ends. Turn it off if no decision
        depends on two objects of the kind.

        With `is_optional`, a missing CRD or right may be meant. It is logged once, and not each
        minute, and the next try comes later.
        """
        super().__init__()
        self.namespace = namespace
        self.synced = asyncio.Event()
        self.problem = ""
        """Why the last list or watch failed. It is empty while they work."""
        self.is_refused = False
        """The last failure was a missing CRD or a missing right, which waiting does not mend."""
        self._labels = labels
        self._wait_for_crd = wait_for_crd
        self._atomic_lists = atomic_lists
        self._is_optional = is_optional
        self._client = client.for_metadata() if metadata_only else client
        self._resource = resource
        self._to_record = to_record
        self._watch_seconds = watch_seconds
        self._warned_at = 0.0

    async def refresh(self, key: ObjectKey) -> None:
        """Bring one object up to date by reading it from the API server."""
        before = self.records.get(key)
        try:
            self.observe(self._to_record(await self._client.get(self._resource, key)))
        except NotFound:
            if self.records.get(key) is before:  # If not, it was created during the read.
                self.put(key, None)

    async def run(self) -> NoReturn:
        """List the objects and then follow their changes, until this is cancelled."""
        failures = 0
        while True:
            try:
                await self._list()
                while True:
                    await self._watch()
                    failures = 0
            except KubeError as error:
                if isinstance(error, KindNotServed) and not self._wait_for_crd:
                    raise
                # Listing again after any failure also covers an etcd restored from a backup.
                failures += 1
                is_denied = isinstance(error, Forbidden) and not isinstance(error, Unauthorized)
                self.is_refused = is_denied or isinstance(error, KindNotServed)
                self._report(error)
                longest = (
                    _OPTIONAL_RETRY_SECONDS if self._may_stay_refused else _LONGEST_RETRY_SECONDS
                )
                await asyncio.sleep(backoff(failures, _FIRST_RETRY_SECONDS, longest))

    @property
    def _may_stay_refused(self) -> bool:
        return self._is_optional and self.is_refused

    async def _list(self) -> None:
        listed: set[ObjectKey] = set()
        held_back: list[R] = []
        position = 0
        async for page in self._client.list_pages(self._resource, self.namespace, self._labels):
            position = int(page["metadata"]["resourceVersion"])
            for record in map(self._to_record, page.pop("items") or ()):
                listed.add(record.key)
                if self._atomic_lists:
                    held_back.append(self._known_copy_of(record))
                else:
                    self.put(record.key, record)
        self.position = position
        for key in self.records.keys() - listed:
            self.put(key, None)
        for record in held_back:
            self.put(record.key, record)
        if not self.synced.is_set():
            log.info("synced", resource=str(self._resource), objects=len(listed))
            self.synced.set()

    def _known_copy_of(self, record: R) -> R:
        """Return the stored record if it is equal, so that an unchanged object is held once."""
        known = self.records.get(record.key)
        return known if known is not None and known == record else record

    async def _watch(self) -> None:
        started = time.monotonic()
        watch = self._client.watch(
            self._resource, self.namespace, self._labels, self.position, self._watch_seconds
        )
        async with aclosing(watch) as events:
            async for event_type, obj in events:
                self._apply(event_type, obj)
                self._report_recovery()
        self._report_recovery()
        # A server that ends every watch at once must not be asked in a tight loop.
        await asyncio.sleep(started + _SHORTEST_WATCH_SECONDS - time.monotonic())

    def _apply(self, event_type: str, obj: Json) -> None:
        version = int(obj["metadata"]["resourceVersion"])
        if event_type == "BOOKMARK":
            self.position = version
        else:
            record = None if event_type == "DELETED" else self._to_record(obj)
            self.apply_change(ObjectKey.of(obj), version, record)

    def _report(self, error: KubeError) -> None:
        resource = str(self._resource)
        now = time.monotonic()
        is_due = now - self._warned_at > _SECONDS_BETWEEN_WARNINGS and not self._may_stay_refused
        if isinstance(error, Expired):
            log.info("the watch expired; listing again", resource=resource)
        elif str(error) != self.problem or is_due:
            self.problem = str(error)
            self._warned_at = now
            log.warning("cannot follow changes; retrying", resource=resource, error=self.problem)

    def _report_recovery(self) -> None:
        if self.problem:
            self.problem = ""
            log.info("following changes again", resource=str(self._resource))
