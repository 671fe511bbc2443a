"""Asks the manager to reconcile, suspend or resume objects, and waits for the outcome."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from controllers.stack.record import REQUEST, STACKS
from fileserver.programs import REQUESTED_AT
from flumi.cluster.selection import Selection, display_name, resource_of
from flumi.cluster.state import one_line, printable, state_of
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import KubeError, NotFound, Unavailable, UnknownField
from kube.objects import Json, ObjectKey

POLL_SECONDS = 0.25
_SLOW_POLL_SECONDS = 2
_QUICK_POLLS_SECONDS = 20
_UNSEEN_SECONDS = 15
_PATCHES_AT_ONCE = 10

Say = Callable[[str], None]


async def request_reconciliation(client: Client, obj: Json) -> Json:
    if obj.get("spec", {}).get("suspend"):
        raise FlumiError(f"{display_name(obj)} is suspended: use flumi resume")
    annotations = {_request_annotation(obj): datetime.now(UTC).isoformat()}
    changes = {"metadata": {"annotations": annotations}}
    return await client.merge_patch(resource_of(obj), ObjectKey.of(obj), changes)


async def set_suspended(client: Client, stack: Json, suspended: bool) -> Json:
    # Resuming removes the field instead of setting it to false, so that the object matches its
    # manifest again.
    changes = {"spec": {"suspend": True if suspended else None}}
    try:
        return await client.merge_patch(STACKS, ObjectKey.of(stack), changes)
    except UnknownField as error:
        raise FlumiError(
            f"the installed Stack CRD is not flumi's ({error}): install flumi's CRD"
        ) from None


async def change_each(
    client: Client,
    selection: Selection,
    change: Callable[[Client, Json], Awaitable[Json | None]],
    wait_seconds: float | None,
    report: Say,
    say: Say,
) -> None:
    """Apply `change` to each selected object. A failure for one does not stop the others.

    `change` returns the changed object if there is an outcome to wait for, and otherwise None.
    """
    concurrency = asyncio.Semaphore(_PATCHES_AT_ONCE)

    async def failure_of(obj: Json) -> str | None:
        try:
            async with concurrency:
                changed = await change(client, obj)
            if changed and wait_seconds is not None:
                async with asyncio.timeout(wait_seconds):
                    done = await wait_for_outcome(client, changed, say)
                report(success_line(done) if done else f"{display_name(obj)}: deleted")
        except TimeoutError:
            return (
                f"{display_name(obj)} has no outcome after {wait_seconds:g} s;"
                " the request remains in effect"
            )
        except (FlumiError, KubeError) as error:
            return str(error)
        return None

    if not (objects := await selection.find(client)):
        raise FlumiError(selection.nothing_found(client))
    if failures := list(filter(None, await asyncio.gather(*map(failure_of, objects)))):
        for failure in failures[:-1]:
            say(f"error: {' '.join(failure.split())}")
        raise FlumiError(failures[-1])


async def wait_for_outcome(client: Client, obj: Json, say: Say) -> Json | None:
    """Wait until the manager has handled the object's generation and reconcile request.

    Return the object on success, and raise on failure. Return None if the object was being deleted
    and is now gone.
    """
    started, said = time.monotonic(), ""
    while not _has_succeeded(obj):
        waited = time.monotonic() - started
        progress = state_of(obj).message if _is_observed(obj) else ""
        if not progress and waited > _UNSEEN_SECONDS:
            progress = "no manager has seen it yet; is one running that watches this namespace?"
        if progress not in ("", said):
            say(f"{display_name(obj)}: {one_line(said := progress)}")
        await asyncio.sleep(POLL_SECONDS if waited < _QUICK_POLLS_SECONDS else _SLOW_POLL_SECONDS)
        if (latest := await read_again(client, obj)) is None:
            if "deletionTimestamp" in obj["metadata"]:
                return None
            raise FlumiError(f"{display_name(obj)} was deleted")
        obj = latest
    return obj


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


def success_line(obj: Json) -> str:
    last: Json = next(iter(obj["status"].get("history", ())), {})
    changes = ", ".join(f"{n} {what}" for what, n in sorted(last.get("changes", {}).items()))
    return f"{display_name(obj)}: {one_line(state_of(obj).message)}" + f" ({changes})" * bool(
        changes
    )


def _request_annotation(obj: Json) -> str:
    return REQUEST if obj["kind"] == STACKS.kind else REQUESTED_AT


def _request_in(obj: Json) -> str:
    """Return the object's current reconcile request.

    Another user's request may have replaced ours. The run for that request then serves ours too.
    """
    request: str = obj["metadata"].get("annotations", {}).get(_request_annotation(obj), "")
    return request


def _is_observed(obj: Json) -> bool:
    status = obj.get("status") or {}
    seen = status.get("observedReconcileRequest") or status.get("lastHandledReconcileAt")
    return state_of(obj).name != "Pending" and _request_in(obj) in ("", seen)


def _has_succeeded(obj: Json) -> bool:
    """Whether the latest request has succeeded. Raise if it has failed."""
    if not _is_observed(obj):
        return False
    state, last = state_of(obj), obj["status"].get("lastUpdate", {})
    goal = (obj["metadata"]["generation"], _request_in(obj))
    attempted = (last.get("generation"), last.get("reconcileRequest", "")) == goal
    if attempted and last.get("state") == "failed" and state.name != "Stalled":
        raise FlumiError(f"{display_name(obj)} failed: {printable(last.get('message', ''))}")
    if state.name in ("Stalled", "Suspended"):
        why = f"{state.reason}: {printable(state.message)}"
        raise FlumiError(f"{display_name(obj)} is {state.name.lower()}: {why}")
    return state.name == "Ready"
