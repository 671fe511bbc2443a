"""Waits until the manager has done what was asked of an object."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from controllers.api.annotations import APPROVED_PLAN, REQUEST
from controllers.api.stack import STACKS
from fileserver.programs import REQUESTED_AT
from flumi.cluster.selection import display_name, resource_of
from flumi.errors import FlumiError
from flumi.text import AWAITING_APPROVAL, one_line, printable, state_of
from kube.client import Client
from kube.errors import NotFound, Unavailable
from kube.objects import Json, ObjectKey

POLL_SECONDS = 0.25
_SLOW_POLL_SECONDS = 2
_QUICK_POLLS_SECONDS = 20
_UNSEEN_SECONDS = 15

Say = Callable[[str], None]


class Behind(NamedTuple):
    """What the object's last result does not cover yet."""

    message: str
    awaits_source: bool = False
    """The source is being polled or published, so what the status says of it is outdated."""


Lag = Callable[[Json], Awaitable[Behind | None]]
"""Returns None if the object's last result counts."""


class AwaitingApproval(FlumiError):
    """The run will not start until someone approves its plan."""


async def wait_for_outcome(
    client: Client, obj: Json, say: Say, lag_of: Lag | None = None
) -> Json | None:
    """Wait until the manager has handled the object's generation and reconcile request.

    Return the object on success, and raise on failure. Return None if the object was being deleted
    and is now gone.
    """
    started, said = time.monotonic(), ""
    async for latest in polling(client, obj):
        lag = await lag_of(latest) if lag_of else None
        if _has_succeeded(latest, lag):
            return latest
        state = state_of(latest)
        progress = lag.message if lag and state.name != "Reconciling" else state.message
        if not _is_observed(latest) or _is_approved(latest):
            is_late = time.monotonic() - started > _UNSEEN_SECONDS
            unseen = "no manager has seen it yet; is one running that watches this namespace?"
            progress = unseen if is_late and not _is_observed(latest) else ""
        if progress not in ("", said):
            say(f"{display_name(latest)}: {one_line(said := progress)}")
    return None


async def polling(client: Client, obj: Json) -> AsyncIterator[Json]:
    """Yield the object again and again. End when a deletion that was seen has finished."""
    started = time.monotonic()
    while True:
        yield obj
        is_early = time.monotonic() - started < _QUICK_POLLS_SECONDS
        await asyncio.sleep(POLL_SECONDS if is_early else _SLOW_POLL_SECONDS)
        if (latest := await read_again(client, obj)) is None:
            if "deletionTimestamp" in obj["metadata"]:
                return
            raise FlumiError(f"{display_name(obj)} was deleted")
        obj = latest


async def wait_until(client: Client, obj: Json, holds: Callable[[Json], object]) -> Json:
    async for latest in polling(client, obj):
        if holds(latest):
            return latest
    raise FlumiError(f"{display_name(obj)} was deleted")


@asynccontextmanager
async def within(
    seconds: float, obj: Json, afterwards: str = "; the request remains in effect"
) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise FlumiError(
            f"{display_name(obj)} has no outcome after {seconds:g} s{afterwards}"
        ) from None


@contextmanager
def hint_if_slow(say: Say, cause: str) -> Iterator[None]:
    hint = f"Still waiting: the pod may be queued or starting, no manager may be running, {cause}."
    timer = asyncio.get_running_loop().call_later(_UNSEEN_SECONDS, say, hint)
    try:
        yield
    finally:
        timer.cancel()


async def read_again(client: Client, obj: Json) -> Json | None:
    """Read the object again, or return None if it is gone.

    While the API server is unavailable, return the object unchanged.
    """
    try:
        latest = await client.get(resource_of(obj), ObjectKey.of(obj))
    except Unavailable:
        return obj
    except NotFound:
        return None
    return latest if latest["metadata"]["uid"] == obj["metadata"]["uid"] else None


def outcome_line(obj: Json, outcome: Json | None, *, only_new_changes: bool = False) -> str:
    if outcome is None:
        return f"{display_name(obj)}: deleted"
    last: Json = next(iter(outcome["status"].get("history", ())), {})
    was_skipped = "seenCommit" in status_part(outcome, "lastUpdate")
    is_old = only_new_changes and last.get("name") == status_part(obj, "lastUpdate").get("name")
    counts: Json = {} if was_skipped or is_old else last.get("changes", {})
    changes = ", ".join(f"{n} {what}" for what, n in sorted(counts.items()))
    message = one_line(state_of(outcome).message)
    return f"{display_name(obj)}: {message}" + f" ({changes})" * bool(changes)


def request_annotation(obj: Json) -> str:
    return REQUEST if obj["kind"] == STACKS.kind else REQUESTED_AT


def annotation_of(obj: Json, name: str) -> str:
    value: str = obj["metadata"].get("annotations", {}).get(name, "")
    return value


def status_part(obj: Json, name: str) -> Json:
    return (obj.get("status") or {}).get(name) or {}


def _request_in(obj: Json) -> str:
    """Another user's request may have replaced ours. The run for that one serves ours too."""
    return annotation_of(obj, request_annotation(obj))


def _is_observed(obj: Json) -> bool:
    status = obj.get("status") or {}
    is_stack = obj["kind"] == STACKS.kind
    seen = status.get("observedReconcileRequest" if is_stack else "lastHandledReconcileAt")
    return state_of(obj).name != "Pending" and _request_in(obj) in ("", seen)


def _is_approved(obj: Json) -> bool:
    """The manager has yet to see the approval of the plan that waits."""
    is_that_plan = annotation_of(obj, APPROVED_PLAN).strip() == status_part(obj, "plan").get("id")
    return is_that_plan and state_of(obj).name == AWAITING_APPROVAL


def _has_succeeded(obj: Json, lag: Behind | None) -> bool:
    """Whether the latest request has succeeded. Raise if it has failed, or cannot go on."""
    if not _is_observed(obj) or _is_approved(obj):
        return False
    state, name = state_of(obj), display_name(obj)
    if state.name == "Suspended":
        raise FlumiError(f"{name} is suspended: {printable(state.message)}")
    failure_is_current = obj["status"].get("failureIsCurrent")
    if lag and (lag.awaits_source or failure_is_current):  # The next revision may be the fix.
        return False
    if state.name == "Stalled":
        raise FlumiError(f"{name} is stalled: {state.reason}: {printable(state.message)}")
    if lag:
        return False
    if state.name == AWAITING_APPROVAL:
        raise AwaitingApproval(f"{name}: {printable(state.message)}")
    is_replanned = status_part(obj, "plan") or "plan" in status_part(obj, "currentUpdate")
    if failure_is_current and not is_replanned:
        message = status_part(obj, "lastUpdate").get("message", "")
        raise FlumiError(f"{name} failed: {printable(message)}")
    return state.name == "Ready"
