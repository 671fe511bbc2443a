"""A local copy of all objects of one kind, kept current by list and watch.

What is known is never thrown away for an error: it stays until a complete list replaces it.
Objects are held as the caller's own compact records, since parsed JSON is ten times larger.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Generic, NoReturn, Protocol, TypeVar

import structlog

from kube.backoff import backoff
from kube.client import Client
from kube.errors import Expired, KindNotServed, KubeError, NotFound
from kube.objects import Json, ObjectKey, Resource

log = structlog.get_logger()

_LONGEST_RETRY_SECONDS = 5
_SHORTEST_WATCH_SECONDS = 1
_SECONDS_BETWEEN_WARNINGS = 60


class Record(Protocol):
    @property
    def key(self) -> ObjectKey: ...

    @property
    def version(self) -> int:
        """metadata.resourceVersion, which only grows within one kind."""


R = TypeVar("R", bound=Record)
Listener = Callable[[ObjectKey, R | None, R | None], None]


class Informer(Generic[R]):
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
    ) -> None:
        self.namespace = namespace
        self.records: dict[ObjectKey, R] = {}
        self.synced = asyncio.Event()
        self.problem = ""
        self._labels = labels
        self._wait_for_crd = wait_for_crd
        self._client = client
        self._resource = resource
        self._to_record = to_record
        self._watch_seconds = watch_seconds
        self._listeners: list[Listener[R]] = []
        self._position = 0  # Every change up to this version is in `records`.
        self._warned_at = 0.0

    @contextmanager
    def listening(self, listener: Listener[R]) -> Iterator[None]:
        """Calls listener(key, old, new) for each known object now, and after each change."""
        self._listeners.append(listener)
        try:
            for key, record in self.records.items():
                listener(key, None, record)
            yield
        finally:
            self._listeners.remove(listener)

    def observe(self, record: R) -> None:
        """Takes in a state that was learned ahead of the watch, from a read or a write."""
        known = self.records.get(record.key)
        if record.version > max(self._position, known.version if known else 0):
            self._store(record.key, record)

    async def refresh(self, key: ObjectKey) -> None:
        """Brings one object up to date by reading it from the API server."""
        before = self.records.get(key)
        try:
            self.observe(self._to_record(await self._client.get(self._resource, key)))
        except NotFound:
            if self.records.get(key) is before:  # Otherwise it may have been created since.
                self._store(key, None)

    async def run(self) -> NoReturn:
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
                self._report(error)
                await asyncio.sleep(backoff(failures, 0.2, _LONGEST_RETRY_SECONDS))

    async def _list(self) -> None:
        listed: dict[ObjectKey, R] = {}
        position = 0
        async for page in self._client.list_pages(self._resource, self.namespace, self._labels):
            position = int(page["metadata"]["resourceVersion"])
            for record in map(self._to_record, page.pop("items") or ()):
                known = self.records.get(record.key)
                listed[record.key] = known if known is not None and known == record else record
        self._position = position
        for key in self.records.keys() - listed.keys():
            self._store(key, None)
        for key, record in listed.items():
            self._store(key, record)
        if not self.synced.is_set():
            log.info("synced", resource=str(self._resource), objects=len(listed))
            self.synced.set()

    async def _watch(self) -> None:
        started = time.monotonic()
        watch = self._client.watch(
            self._resource, self.namespace, self._labels, self._position, self._watch_seconds
        )
        async with aclosing(watch) as events:
            async for kind, obj in events:
                self._apply(kind, obj)
                self._report_recovery()
        self._report_recovery()
        # A server that ends every watch at once must not be asked in a tight loop.
        await asyncio.sleep(started + _SHORTEST_WATCH_SECONDS - time.monotonic())

    def _apply(self, kind: str, obj: Json) -> None:
        self._position = int(obj["metadata"]["resourceVersion"])
        if kind == "BOOKMARK":
            return
        key = ObjectKey.of(obj)
        known = self.records.get(key)
        if known is None or known.version <= self._position:  # Otherwise `observe` is ahead.
            self._store(key, None if kind == "DELETED" else self._to_record(obj))

    def _store(self, key: ObjectKey, new: R | None) -> None:
        old = self.records.get(key)
        if new == old:
            return
        if new is None:
            del self.records[key]
        else:
            self.records[key] = new
        for listener in self._listeners:
            listener(key, old, new)

    def _report(self, error: KubeError) -> None:
        resource, now = str(self._resource), time.monotonic()
        if isinstance(error, Expired):
            log.info("the watch expired; listing again", resource=resource)
        elif str(error) != self.problem or now - self._warned_at > _SECONDS_BETWEEN_WARNINGS:
            self.problem, self._warned_at = str(error), now
            log.warning("cannot follow changes; retrying", resource=resource, error=self.problem)

    def _report_recovery(self) -> None:
        if self.problem:
            self.problem = ""
            log.info("following changes again", resource=str(self._resource))
