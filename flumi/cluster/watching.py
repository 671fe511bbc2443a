"""Follows one object as it changes. It polls, so the user needs no permission to watch."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from flumi.cluster.objects import ManagedObject
from flumi.cluster.selection import Managed
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound, Unavailable

POLL_SECONDS = 0.25
_SLOW_POLL_SECONDS = 2
_QUICK_POLLS_SECONDS = 20


async def watch(client: Client, obj: Managed) -> AsyncIterator[Managed]:
    """Yield the object again and again. End when a deletion that was seen has finished."""
    started = time.monotonic()
    while True:
        yield obj
        is_early = time.monotonic() - started < _QUICK_POLLS_SECONDS
        await asyncio.sleep(POLL_SECONDS if is_early else _SLOW_POLL_SECONDS)
        latest = await read_again(client, obj)
        if latest is None and obj.is_being_deleted:
            return
        if latest is None:
            raise FlumiError(f"{obj} was deleted")
        obj = latest


async def wait_until(client: Client, obj: Managed, holds: Callable[[Managed], bool]) -> Managed:
    """Return the first version of the object for which the condition holds."""
    async for latest in watch(client, obj):
        if holds(latest):
            return latest
    raise FlumiError(f"{obj} was deleted")


async def read_again(client: Client, obj: Managed) -> Managed | None:
    """Read the object again, or return None if it is gone.

    While the API server is unavailable, return the object unchanged.
    """
    try:
        latest = obj.updated(await client.get(obj.resource, obj.key))
    except Unavailable:
        return obj
    except NotFound:
        return None
    return latest if latest.uid == obj.uid else None


@asynccontextmanager
async def within(
    seconds: float, obj: ManagedObject, *, leaves_request: bool = True
) -> AsyncIterator[None]:
    """Fail if the block takes longer. `leaves_request` says that the manager will still act."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        message = f"{obj} has no outcome after {seconds:g} s"
        if leaves_request:
            message += "; the request remains in effect"
        raise FlumiError(message) from None
