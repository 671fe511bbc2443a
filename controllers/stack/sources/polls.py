"""Polls each repository that some Stack follows a branch of, for as long as one does."""

import asyncio
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import structlog

from controllers.stack.model.origin import GitRef, Repository
from controllers.stack.model.source import Resolution
from controllers.stack.model.stack import Stack
from controllers.stack.sources import branches
from controllers.stack.sources.branches import Cause, Edition, Polled, PollFailure, polled_ref
from controllers.stack.sources.git_hosts import GitHosts
from kube.objects import ObjectKey
from kube.store import Index

log = structlog.get_logger()

_SHORTEST_GAP_SECONDS = 1
"""Edits that come in a burst share a poll."""


class _Poll:
    def __init__(self) -> None:
        self.polled = Polled()
        self.is_wanted_now = asyncio.Event()
        self.task: asyncio.Task[None] | None = None


class Polls:
    def __init__(
        self,
        hosts: GitHosts,
        stacks: Mapping[ObjectKey, Stack],
        tasks: asyncio.TaskGroup,
        wake: Callable[[ObjectKey], None],
    ) -> None:
        self._hosts = hosts
        self._stacks = stacks
        self._tasks = tasks
        self._wake = wake
        self._polls: dict[Repository, _Poll] = {}
        self._followers = Index[Stack, Repository](_polled_repositories)

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        self._followers.update(key, old, new)
        for repository in _polled_repositories(old) if old else ():
            unused = None if self._followers[repository] else self._polls.pop(repository, None)
            if unused and unused.task:
                unused.task.cancel()
        for repository in _polled_repositories(new) if new else ():
            is_edited = not (old and new and Edition.of(old) == Edition.of(new) and polled_ref(old))
            if is_edited and repository in self._polls:
                self._polls[repository].is_wanted_now.set()

    def resolve(self, stack: Stack, git: GitRef) -> Resolution:
        """Say which commit the Stack should run. The first use of a repository starts its poll."""
        now = time.time()
        if not branches.needs_poll(stack, now):
            return branches.resolve_without_poll(stack, git, now)
        poll = self._polls.setdefault(git.repository, _Poll())
        poll.task = poll.task or self._tasks.create_task(
            self._follow(git.repository, poll), name=f"poll of {git.repository.url}"
        )
        return branches.resolve_polled(stack, git, poll.polled, now)

    async def _follow(self, repository: Repository, poll: _Poll) -> None:
        while True:
            poll.is_wanted_now.clear()
            stacks = [self._stacks[key] for key in self._followers[repository]]
            if not any(branches.needs_poll(stack, time.time()) for stack in stacks):
                del self._polls[repository]
                return
            refs = list(filter(None, map(polled_ref, stacks)))
            editions = {stack.key: Edition.of(stack) for stack in stacks}
            before, result = poll.polled, await self._ask(repository, {git.ref for git in refs})
            if isinstance(result, PollFailure):
                poll.polled = before.after_failure(editions, result, time.time())
            else:
                poll.polled = Polled(editions, result)
            if (failure := poll.polled.failure) and failure != before.failure:
                log.warning("a poll failed", url=str(repository.url), error=failure.message)
            if poll.polled != before:
                for key in editions:
                    self._wake(key)
            wait = poll.polled.wait(min(git.period for git in refs), random.random())
            await asyncio.sleep(_SHORTEST_GAP_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait - _SHORTEST_GAP_SECONDS):
                    await poll.is_wanted_now.wait()

    async def _ask(self, repository: Repository, refs: set[str]) -> dict[str, str] | PollFailure:
        try:
            return await self._hosts.resolve(repository, refs)
        except Exception as error:  # noqa: BLE001 - one odd repository must not stop the manager
            # The error's text is left out, since nothing has masked the credentials in it.
            message = f"cannot poll {repository.url}: {type(error).__name__}"
            return PollFailure(Cause.OUTAGE, message)


def _polled_repositories(stack: Stack) -> list[Repository]:
    return [git.repository] if (git := polled_ref(stack)) else []
