"""Holds a Stack's runs off, so that a person can use its workspace."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from controllers.api.annotations import HOLD
from controllers.api.reasons import Reason
from controllers.api.stack import Hold
from flumi.cluster.objects import StoredStack
from flumi.cluster.progress import Report, StatusChanged
from flumi.cluster.watching import watch
from flumi.errors import FlumiError
from flumi.text import one_line, printable
from kube.client import Client
from kube.errors import Conflict, KubeError, Unavailable
from kube.objects import timestamp

HOLD_SECONDS = 120
_RENEWAL_SECONDS = 20


@dataclass
class HeldStack:
    stack: StoredStack
    hold_id: str
    may_be_in_use: bool = False
    """Pulumi may still be running, so the hold is left to expire."""


@asynccontextmanager
async def holding(client: Client, stack: StoredStack) -> AsyncIterator[HeldStack]:
    """Keep runs from starting during the block.

    If the hold cannot be renewed, the block is cancelled before runs may start again.
    """
    held = HeldStack(stack, hold_id=secrets.token_hex(6))
    await _set_hold(client, held, HOLD_SECONDS)
    deadline = asyncio.timeout(HOLD_SECONDS / 2)
    renewal = asyncio.create_task(_keep_renewing(client, held, deadline))
    try:
        async with deadline:
            yield held
    except TimeoutError:
        raise FlumiError(
            "the command was interrupted, because runs could not be held off"
        ) from None
    finally:
        renewal.cancel()
        if not held.may_be_in_use:
            with suppress(FlumiError, KubeError):
                await _set_hold(client, held, 0)


async def wait_for_workspace(client: Client, held: HeldStack, report: Report) -> Hold:
    """Return the manager's answer once it has prepared the pod. Raise if it cannot."""
    reported = held.stack.summary.message
    async for latest in watch(client, held.stack):
        hold = latest.status.hold
        if hold and hold.id == held.hold_id:
            if hold.error is not None:
                raise _cannot_prepare(hold.error)
            return hold
        summary = latest.summary
        if summary.reason == Reason.CRD_OUTDATED:  # The status cannot record a hold.
            raise _cannot_prepare(summary.message)
        if summary.message != reported:
            report(StatusChanged(latest, summary.message))
            reported = summary.message
    raise FlumiError(f"{held.stack} was deleted")


def _cannot_prepare(why: str) -> FlumiError:
    return FlumiError(f"cannot prepare the workspace: {printable(why)}")


async def _keep_renewing(client: Client, held: HeldStack, deadline: asyncio.Timeout) -> None:
    """Move the deadline with each renewal, and let it pass at once if the hold is lost."""
    while True:
        await asyncio.sleep(_RENEWAL_SECONDS)
        try:
            await _set_hold(client, held, HOLD_SECONDS)
        except Unavailable:
            continue
        except (FlumiError, KubeError):
            deadline.reschedule(0)
            return
        deadline.reschedule(asyncio.get_running_loop().time() + HOLD_SECONDS / 2)


async def _set_hold(client: Client, held: HeldStack, seconds: float) -> None:
    """Ask for a hold of that length, or end it with 0. Raise if someone else has one."""
    stack = held.stack
    while True:
        latest = StoredStack(await client.get(stack.resource, stack.key))
        asked = latest.annotations
        if asked.hold_id != held.hold_id and asked.asks_for_hold(time.time()):
            raise FlumiError(
                f"another `flumi pulumi` is using {stack}. Its annotation {HOLD}"
                f" says: {one_line(latest.annotation(HOLD))}"
            )
        value = f"{held.hold_id} until {timestamp(time.time() + seconds)}" if seconds else None
        changes = {"metadata": {"resourceVersion": latest.version, "annotations": {HOLD: value}}}
        with suppress(Conflict):
            await client.merge_patch(stack.resource, stack.key, changes)
            return
