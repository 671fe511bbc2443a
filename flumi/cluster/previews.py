"""Asks for the plan of a Stack at another revision, and follows that StackPreview."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

from controllers.api.stack_preview import (
    STACK_PREVIEWS,
    StackPreview,
    preview_manifest,
    preview_name,
)
from flumi.cluster.changes import Changes, changes_of_recorded, with_approval
from flumi.cluster.flux_copies import copy_at, git_repository_of
from flumi.cluster.objects import StoredStack
from flumi.cluster.requests import require_not_suspended
from flumi.cluster.watching import POLL_SECONDS
from flumi.errors import FlumiError
from flumi.text import printable
from kube.client import Client
from kube.errors import Conflict, NotFound, Unavailable
from kube.objects import Json, ObjectKey


@asynccontextmanager
async def requested_preview(
    client: Client,
    stack: StoredStack,
    *,
    revision: str | None = None,
    source: str | None = None,
    program: Json | None = None,
    pull_request: int | None = None,
) -> AsyncIterator[StackPreview]:
    """Create a preview, and delete it afterwards. One of a pull request stays for its comment."""
    require_not_suspended(stack)
    if pull_request and not stack.spec.has_forge:
        raise FlumiError(f"{stack} has no forge in spec.pullRequests")
    name = preview_name(stack.key.name, secrets.token_hex(4))
    flux_source = git_repository_of(stack) if revision else None
    manifest = preview_manifest(
        stack.key,
        stack.uid,
        name,
        revision=None if flux_source else revision,
        source=name if flux_source else source,
        program=program,
        pullRequest=pull_request,
    )
    preview = StackPreview.from_object(await client.create(STACK_PREVIEWS, manifest))
    async with AsyncExitStack() as cleanup:
        if not pull_request:
            cleanup.push_async_callback(_delete, client, preview)
        if flux_source and revision:
            await cleanup.enter_async_context(copy_at(client, flux_source, revision, preview))
        yield preview


async def _delete(client: Client, preview: StackPreview) -> None:
    with suppress(NotFound, Conflict, Unavailable):  # The manager deletes it after a day.
        await client.delete(STACK_PREVIEWS, preview.key, preview.uid)


async def wait_for_result(
    client: Client, preview: StackPreview, report: Callable[[str], None]
) -> StackPreview:
    """Return the preview once it has a plan or a failure. Report each message before that."""
    reported = None
    while not preview.has_result:
        if preview.status.merge:
            raise FlumiError(f"pull request {preview.pull_request} is merged already")
        if (message := preview.status.message) != reported:
            report(message or "")
            reported = message
        await asyncio.sleep(POLL_SECONDS)
        with suppress(Unavailable):
            preview = await _read_again(client, preview)
    return preview


async def changes_of_preview(client: Client, stack: StoredStack, preview: StackPreview) -> Changes:
    """Return the plan, or the steps up to the failure. Raise for a failure that has no record."""
    status = preview.status
    changes = await changes_of_recorded(client, stack.key, stack.uid, status.run or "", status.plan)
    if changes is None:
        raise FlumiError(f"the preview of {stack} failed: {printable(status.message or '')}")
    changes = replace(changes, previewed=status.previewed)
    return with_approval(changes, status.plan, stack.approvals) if status.plan else changes


async def list_previews(client: Client, stack: ObjectKey) -> list[StackPreview]:
    """Return the Stack's previews, newest first."""
    found = map(StackPreview.from_object, await client.list_all(STACK_PREVIEWS, stack.namespace))
    own = (preview for preview in found if preview.stack == stack)
    return sorted(own, key=lambda preview: preview.created_at, reverse=True)


async def find_preview(client: Client, key: ObjectKey, uid: str) -> StackPreview | None:
    with suppress(NotFound):
        preview = StackPreview.from_object(await client.get(STACK_PREVIEWS, key))
        return preview if preview.uid == uid else None
    return None


async def _read_again(client: Client, preview: StackPreview) -> StackPreview:
    if latest := await find_preview(client, preview.key, preview.uid):
        return latest
    message = f"StackPreview {preview.key} was deleted"
    if preview.pull_request:
        message += (
            f". The manager does that unless pull request {preview.pull_request} is open, goes into"
            " the Stack's branch, and has that commit as its newest"
        )
    raise FlumiError(message)
