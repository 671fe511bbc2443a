"""Asks the manager to reconcile, suspend or resume objects, and waits for the outcome."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from controllers.api.stack import STACKS
from flumi.cluster.outcome import Say, outcome_line, request_annotation, wait_for_outcome, within
from flumi.cluster.selection import Selection, display_name, resource_of
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import KubeError, UnknownField
from kube.objects import Json, ObjectKey

_PATCHES_AT_ONCE = 10


async def request_reconciliation(client: Client, obj: Json) -> Json:
    if obj.get("spec", {}).get("suspend"):
        raise FlumiError(f"{display_name(obj)} is suspended: use flumi resume")
    return await annotate(client, obj, {request_annotation(obj): new_request()})


def new_request() -> str:
    return datetime.now(UTC).isoformat()


async def annotate(client: Client, obj: Json, annotations: Json) -> Json:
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
                async with within(wait_seconds, obj):
                    outcome = await wait_for_outcome(client, changed, say)
                    report(outcome_line(obj, outcome, only_new_changes=True))
        except (FlumiError, KubeError) as error:
            return str(error)
        return None

    if not (objects := await selection.find(client)):
        raise FlumiError(selection.nothing_found(client))
    if failures := list(filter(None, await asyncio.gather(*map(failure_of, objects)))):
        for failure in failures[:-1]:
            say(f"error: {' '.join(failure.split())}")
        raise FlumiError(failures[-1])
