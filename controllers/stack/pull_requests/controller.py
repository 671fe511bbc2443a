"""Runs one poll for each repository that some Stack has a forge for, for as long as one does."""

import asyncio
from typing import NamedTuple

from controllers.api.stack_preview import StackPreview
from controllers.stack.model.forge import ForgeRepository
from controllers.stack.model.stack import Stack
from controllers.stack.pull_requests.poll import PollServices, RepositoryPoll
from controllers.stack.rules.previews.pull_requests import forge_of
from kube.objects import ObjectKey
from kube.store import Index, Store


class _Started(NamedTuple):
    poll: RepositoryPoll
    task: asyncio.Task[None]


class PullRequestController:
    def __init__(
        self, stacks: Store[Stack], previews: Store[StackPreview], services: PollServices
    ) -> None:
        self._stacks = stacks
        self._previews = previews
        self._services = services
        self._tasks = asyncio.TaskGroup()
        self._by_repository = Index[Stack, ForgeRepository](_repositories_of)
        self._started: dict[ForgeRepository, _Started] = {}

    async def run(self) -> None:
        """Follow the pull requests until this is cancelled. The previews must be listed."""
        async with self._tasks:
            with (
                self._previews.listening(self._services.previews.note),
                self._previews.listening(self._note_preview),
                self._stacks.listening(self._note_stack),
            ):
                await asyncio.Event().wait()

    def _note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        self._by_repository.update(key, old, new)
        for repository in _repositories_of(old):
            if not self._by_repository[repository]:
                self._started.pop(repository).task.cancel()
        for repository in _repositories_of(new):
            poll = self._poll_of(repository)
            if _reasons_to_poll(old) != _reasons_to_poll(new):
                poll.ask_for_poll()
            poll.ask_for_update()

    def _note_preview(
        self, _: ObjectKey, old: StackPreview | None, new: StackPreview | None
    ) -> None:
        preview = new or old
        if preview is None or not preview.pull_request:
            return
        for repository in _repositories_of(self._stacks.records.get(preview.stack)):
            if started := self._started.get(repository):
                if old is None and not preview.is_automatic:  # A person knows of a new push.
                    started.poll.ask_for_poll()
                started.poll.ask_for_update()

    def _poll_of(self, repository: ForgeRepository) -> RepositoryPoll:
        def stacks() -> list[Stack]:
            return [self._stacks.records[key] for key in sorted(self._by_repository[repository])]

        if repository not in self._started:
            poll = RepositoryPoll(repository, stacks, self._services)
            task = self._tasks.create_task(poll.run(), name=f"pull requests of {repository}")
            self._started[repository] = _Started(poll, task)
        return self._started[repository].poll


def _repositories_of(stack: Stack | None) -> list[ForgeRepository]:
    forge = forge_of(stack)
    return [forge.repository] if forge else []


def _reasons_to_poll(stack: Stack | None) -> object:
    """Return what has the forge polled at once when it changes. A new commit may be a merge."""
    if stack is None:
        return None
    status = stack.status
    newest = status.current_update or status.plan or status.last_update
    return forge_of(stack), stack.annotations.poll_request, newest and newest.commit
