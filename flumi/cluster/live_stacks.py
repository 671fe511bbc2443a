"""Keeps the list of all Stacks current, so that a page need not list them for each update."""

import asyncio
import time
from contextlib import suppress

from controllers.api.stack import STACKS
from flumi.cluster.objects import StoredStack
from kube.client import Client
from kube.errors import Forbidden, KubeError, Unauthorized
from kube.objects import Json, ObjectKey

_WATCH_SECONDS = 5
_TRUSTED_SECONDS = _WATCH_SECONDS + 2
_SHORTEST_WATCH_SECONDS = 1
_IDLE_SECONDS = 60


class LiveStacks:
    """A copy of the Stacks that is used only while a watch keeps it current.

    Otherwise `current` lists them again, and raises if that fails. So an outage is never hidden,
    and a user who may not watch still gets answers.
    """

    def __init__(self, client: Client, namespace: str | None) -> None:
        """An empty namespace means all. None means all, or else the kubeconfig context's."""
        self.namespace = namespace or ""
        """The namespace that was listed last. It is empty for all."""
        self._may_narrow = namespace is None
        self._client = client
        self._known: dict[ObjectKey, StoredStack] = {}
        self._listing: asyncio.Task[None] | None = None
        self._watching: asyncio.Task[None] | None = None
        # These are times of the wall clock, which goes on while a laptop sleeps.
        self._heard_at = 0.0
        self._asked_at = 0.0

    async def current(self) -> list[StoredStack]:
        """Return the Stacks, sorted by namespace and name."""
        self._asked_at = time.time()
        if not self._is_current():
            # Callers share one list and its error, so none has to wait for another's time limit.
            if self._listing is None or self._listing.done():
                self._listing = asyncio.create_task(self._start_again(), name="list Stacks")
            await asyncio.shield(self._listing)
        return [self._known[key] for key in sorted(self._known)]

    async def close(self) -> None:
        await _stop(self._listing)
        await _stop(self._watching)

    async def _start_again(self) -> None:
        await _stop(self._watching)
        version = await self._list_what_is_allowed()
        self._heard_at = time.time()
        self._watching = asyncio.create_task(self._watch(version), name="watch Stacks")

    def _is_current(self) -> bool:
        is_watching = self._watching is not None and not self._watching.done()
        return is_watching and time.time() - self._heard_at < _TRUSTED_SECONDS

    async def _list_what_is_allowed(self) -> int:
        try:
            return await self._list(self.namespace)
        except Forbidden as error:
            if isinstance(error, Unauthorized) or not self._may_narrow:
                raise
        return await self._list("" if self.namespace else self._client.default_namespace)

    async def _list(self, namespace: str) -> int:
        """Replace the copy, and return the version from which to watch."""
        listed: list[StoredStack] = []
        async for page in self._client.list_pages(STACKS, namespace, ""):
            stacks = [self._known_or_new(manifest) for manifest in page["items"] or ()]
            # The Stacks are parsed while the API server builds the next page.
            asyncio.get_running_loop().call_soon(_parse, stacks)
            listed += stacks
        self._known = {stack.key: stack for stack in listed}
        self.namespace = namespace
        return int(page["metadata"]["resourceVersion"])

    def _known_or_new(self, manifest: Json) -> StoredStack:
        """Keep the known object if it is unchanged, since it has parsed its parts already."""
        stack = StoredStack(manifest)
        known = self._known.get(stack.key)
        return known if known and known.version == stack.version else stack

    async def _watch(self, version: int) -> None:
        """The API server ends each watch after a few seconds, which shows that it still answers."""
        with suppress(KubeError):
            while time.time() - self._asked_at < _IDLE_SECONDS:
                started = time.time()
                events = self._client.watch(STACKS, self.namespace, "", version, _WATCH_SECONDS)
                async for event, manifest in events:
                    version = int(manifest["metadata"]["resourceVersion"])
                    if event == "DELETED":
                        self._known.pop(ObjectKey.of(manifest), None)
                    elif event != "BOOKMARK":
                        self._known[ObjectKey.of(manifest)] = StoredStack(manifest)
                if time.time() - started < _SHORTEST_WATCH_SECONDS:
                    return  # A proxy may end every watch at once.
                self._heard_at = time.time()


async def _stop(task: asyncio.Task[None] | None) -> None:
    if task:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def _parse(stacks: list[StoredStack]) -> None:
    """Use the parts that a page needs, since a StoredStack parses each at its first use."""
    for stack in stacks:
        _ = stack.summary, stack.spec
