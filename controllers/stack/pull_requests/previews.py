"""Creates, moves and deletes the StackPreviews of pull requests."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from controllers.api.stack_preview import (
    AUTOMATIC,
    STACK_PREVIEWS,
    Merge,
    StackPreview,
    preview_manifest,
    preview_name,
)
from controllers.stack.model.stack import Stack
from controllers.stack.rules.previews import statuses
from controllers.stack.status_writer import write_preview_status
from kube.client import Client
from kube.errors import Conflict, NotFound
from kube.informer import Informer
from kube.objects import ObjectKey
from kube.store import Index


class PullRequestPreviews:
    def __init__(self, client: Client, previews: Informer[StackPreview]) -> None:
        self._client = client
        self._previews = previews
        self._by_stack = Index[StackPreview, ObjectKey](
            lambda preview: [preview.stack] if preview.pull_request else []
        )

    def note(self, key: ObjectKey, old: StackPreview | None, new: StackPreview | None) -> None:
        self._by_stack.update(key, old, new)

    def by_number(self, stacks: Iterable[Stack]) -> dict[int, list[StackPreview]]:
        found = defaultdict(list)
        for stack in stacks:
            for key in self._by_stack[stack.key]:
                preview = self._previews.records[key]
                found[preview.pull_request or 0].append(preview)
        return dict(found)

    async def point_at(
        self, commit: str, stack: Stack, number: int, existing: Collection[StackPreview]
    ) -> StackPreview:
        """Move the Stack's automatic preview of that pull request to the commit, or create it."""
        if moved := next((each for each in existing if each.is_automatic), None):
            changes = {"metadata": {"uid": moved.uid}, "spec": {"revision": commit}}
            stored = await self._client.merge_patch(STACK_PREVIEWS, moved.key, changes)
        else:
            name = preview_name(stack.key.name, f"pr-{number}")
            manifest = preview_manifest(
                stack.key, stack.uid, name, revision=commit, pullRequest=number
            )
            manifest["metadata"]["labels"] = {AUTOMATIC: "true"}
            stored = await self._client.create(STACK_PREVIEWS, manifest)
        preview = StackPreview.from_object(stored)
        self._previews.observe(preview)
        return preview

    async def record_merge(self, preview: StackPreview, merge: Merge) -> None:
        latest = self._previews.records.get(preview.key, preview)
        if latest.status.merge != merge:
            status = statuses.merged(latest, merge, time.time())
            await write_preview_status(self._client, self._previews, latest, status)

    async def delete(self, previews: Iterable[StackPreview]) -> None:
        for preview in previews:
            with suppress(NotFound, Conflict):
                await self._client.delete(STACK_PREVIEWS, preview.key, preview.uid)
            await self._previews.refresh(preview.key)
