"""Runs one poll for each repository that some Stack has a forge for, for as long as one does."""

import asyncio
from functools import partial

from controllers.api.stack_preview import StackPreview
from controllers.stack.model.forge import ForgeRepository
from controllers.stack.model.stack import Stack
from controllers.stack.pull_requests.poll import PollServices, RepositoryPoll
from controllers.stack.rules.previews.pull_requests import forge_of
from kube.objects import ObjectKey
from kube.store import Index, Store


class PullRequestController:
    def __init__(
        self, stacks: Store[Stack], previews: Store[StackPreview], services: PollServices
    ) -> None:
        self._stacks = stacks
        self._previews = previews
        self._services = services
        self._tasks = asyncio.TaskGroup()
        self._by_repository = Index[Stack, ForgeRepository](_repositories_of)
        self._polls: dict[ForgeRepository, RepositoryPoll] = {}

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
            self._poll_of(repository).ask_for_update()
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
            if poll := self._polls.get(repository):
                if old is None and not preview.is_automatic:  # A person knows of a new push.
                    poll.ask_for_poll()
                poll.ask_for_update()

    def _poll_of(self, repository: ForgeRepository) -> RepositoryPoll:
        def stacks() -> list[Stack]:
            return [self._stacks.records[key] for key in sorted(self._by_repository[repository])]

        if repository not in self._polls:
            forget = partial(self._polls.pop, repository)
            poll = RepositoryPoll(repository, stacks, self._services, on_end=forget)
            self._polls[repository] = poll
            self._tasks.create_task(poll.run(), name=f"pull requests of {repository}")
        return self._polls[repository]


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
