"""Creates, moves and deletes the StackPreviews of pull requests."""

import time
from collections.abc import Iterable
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
from kube.errors import Conflict, KubeError, NotFound, NotLeader, Unavailable
from kube.informer import Informer
from kube.objects import ObjectKey
from kube.store import Index


class PreviewRefused(Exception):
    """The API server does not take a preview, as under a quota or an admission policy."""


class PullRequestPreviews:
    def __init__(self, client: Client, previews: Informer[StackPreview]) -> None:
        self._client = client
        self._previews = previews
        self._by_stack = Index[StackPreview, ObjectKey](
            lambda preview: [preview.stack] if preview.pull_request else []
        )
        self._by_pull_request = Index[StackPreview, tuple[ObjectKey, int | None]](
            lambda preview: [(preview.stack, preview.pull_request)]
        )

    def note(self, key: ObjectKey, old: StackPreview | None, new: StackPreview | None) -> None:
        self._by_stack.update(key, old, new)
        self._by_pull_request.update(key, old, new)

    def of_stacks(self, stacks: Iterable[Stack]) -> list[StackPreview]:
        keys = (key for stack in stacks for key in self._by_stack[stack.key])
        return [self._previews.records[key] for key in keys]

    def of_pull_request(self, number: int, stacks: Iterable[Stack]) -> list[StackPreview]:
        keys = (key for stack in stacks for key in self._by_pull_request[stack.key, number])
        return [self._previews.records[key] for key in keys]

    async def point_at(self, commit: str, stack: Stack, number: int) -> StackPreview:
        """Move the Stack's automatic preview of that pull request to the commit, or create it."""
        name = preview_name(stack.key.name, f"pr-{number}")
        known = self._previews.records.get(stack.key._replace(name=name))
        if known and not (known.is_automatic and known in self.of_pull_request(number, [stack])):
            raise PreviewRefused(f"another StackPreview has the name {name}, so delete it")
        manifest = preview_manifest(stack.key, stack.uid, name, revision=commit, pullRequest=number)
        manifest["metadata"]["labels"] = {AUTOMATIC: "true"}
        try:
            if known:
                changes = {"metadata": {"uid": known.uid}, "spec": {"revision": commit}}
                stored = await self._client.merge_patch(STACK_PREVIEWS, known.key, changes)
            else:
                stored = await self._client.create(STACK_PREVIEWS, manifest)
        except (Conflict, NotFound, NotLeader, Unavailable):
            raise
        except KubeError as error:
            raise PreviewRefused(f"cannot store the StackPreview {name}: {error}") from None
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
