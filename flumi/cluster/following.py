"""Follows all selected objects of one kind, with a watch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from flumi.cluster.objects import ManagedObject
from flumi.cluster.progress import ConnectionLost, Report
from flumi.cluster.selection import KINDS, Selection
from kube.client import Client
from kube.errors import Expired, Unavailable
from kube.objects import Json, ObjectKey

_WATCH_SECONDS = 60
_RETRY_SECONDS = 1


class ObjectChange(NamedTuple):
    before: ManagedObject | None
    after: ManagedObject | None
    """This is None if the object is deleted, or no longer has the selected labels."""


class Follower:
    """Call `start` for the objects as they are, and then iterate over `changes`."""

    def __init__(self, client: Client, selection: Selection, report: Report) -> None:
        (kind,) = selection.kinds
        self._kind = KINDS[kind]
        self._client = client
        self._selection = selection
        self._report = report
        self._known: dict[ObjectKey, ManagedObject] = {}
        self._version = 0

    async def start(self) -> list[ManagedObject]:
        """Return the objects that exist. A name that no object has yet is no error."""
        await self._list()
        return list(self._known.values())

    async def changes(self) -> AsyncIterator[ObjectChange]:
        """Yield each change, without end. An outage delays them, and may merge some."""
        is_connected = True
        while True:
            try:
                with suppress(Expired):
                    async for change in self._watch():
                        is_connected = True
                        yield change
                # The API server no longer has the changes since the last one that was seen.
                for change in await self._list():
                    yield change
            except (Expired, Unavailable) as error:
                if is_connected:
                    self._report(ConnectionLost(str(error)))
                is_connected = False
                await asyncio.sleep(_RETRY_SECONDS)

    async def _watch(self) -> AsyncIterator[ObjectChange]:
        """Start a new watch each time that the API server ends one."""
        while True:
            events = self._client.watch(
                self._kind.resource,
                self._selection.scope(self._client),
                self._selection.selector,
                self._version,
                _WATCH_SECONDS,
            )
            async for event, manifest in events:
                self._version = int(manifest["metadata"]["resourceVersion"])
                if event != "BOOKMARK" and self._is_wanted(manifest):
                    latest = None if event == "DELETED" else self._kind(manifest)
                    yield self._note(ObjectKey.of(manifest), latest)
            await asyncio.sleep(_RETRY_SECONDS)  # A proxy may end every watch at once.

    async def _list(self) -> list[ObjectChange]:
        namespace = self._selection.scope(self._client)
        listing = self._client.list_pages(self._kind.resource, namespace, self._selection.selector)
        pages = [page async for page in listing]
        self._version = int(pages[-1]["metadata"]["resourceVersion"])
        manifests = (manifest for page in pages for manifest in page["items"] or ())
        found = {obj.key: obj for obj in map(self._kind, filter(self._is_wanted, manifests))}
        changes = [self._note(key, found.get(key)) for key in self._known | found]
        return [change for change in changes if _is_real(change)]

    def _is_wanted(self, manifest: Json) -> bool:
        names = self._selection.names
        return not names or manifest["metadata"]["name"] in names

    def _note(self, key: ObjectKey, latest: ManagedObject | None) -> ObjectChange:
        before = self._known.pop(key, None)
        if latest:
            self._known[key] = latest
        return ObjectChange(before, latest)


def _is_real(change: ObjectChange) -> bool:
    before, after = change
    return not (before and after and before.version == after.version)
