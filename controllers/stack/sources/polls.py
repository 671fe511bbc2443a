"""Polls each repository that some Stack follows a branch of, for as long as one does."""

import asyncio
import random
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import structlog

from controllers.stack.model.origin import GitRef, Repository
from controllers.stack.model.source import Comparison, Resolution
from controllers.stack.model.stack import Stack
from controllers.stack.sources import branches
from controllers.stack.sources.branches import (
    FailureCause,
    Polled,
    PollFailure,
    PollTrigger,
    polled_ref,
)
from controllers.stack.sources.comparisons import compare
from controllers.stack.sources.git_hosts import GitHosts
from kube.objects import ObjectKey
from kube.store import Index

if TYPE_CHECKING:
    from agent.git.remote import Remote

log = structlog.get_logger()

_SHORTEST_GAP_SECONDS = 1
"""The time from the start of one poll to that of the next. A burst of requests shares a poll."""


class _Poll:
    """The task that polls one repository, and what it has found."""

    def __init__(self) -> None:
        self.polled = Polled()
        self.is_wanted_now = asyncio.Event()
        """Since the last poll began, a Stack was edited, or asked for a run or a poll."""
        self.is_urgent = asyncio.Event()
        """That was more than a request to poll, so it does not wait for a Retry-After."""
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
        """Stop a poll that has lost its last Stack, and hasten one that a Stack asks for."""
        self._followers.update(key, old, new)
        before = polled_ref(old) if old else None
        after = polled_ref(new) if new else None
        if before and not self._followers[before.repository]:
            unused = self._polls.pop(before.repository, None)
            if unused and unused.task:
                unused.task.cancel()
        if new and after and (poll := self._polls.get(after.repository)):
            earlier = PollTrigger.of(old) if old and before else None
            trigger = PollTrigger.of(new)
            if trigger != earlier:
                poll.is_wanted_now.set()
            if not trigger.has_same_edits(earlier):
                poll.is_urgent.set()

    def resolve(self, stack: Stack, git: GitRef) -> Resolution:
        """Say which commit the Stack should run. The first use of a repository starts its poll."""
        now = time.time()
        if not branches.needs_poll(stack, now):
            return branches.resolve_without_poll(stack, git, now)
        poll = self._polls.setdefault(git.repository, _Poll())
        if poll.task is None:
            name = f"poll of {git.repository.url}"
            poll.task = self._tasks.create_task(self._follow(git.repository, poll), name=name)
        return branches.resolve_polled(stack, git, poll.polled, now)

    def is_awaited_by(self, stack: Stack) -> bool:
        """Tell whether the Stack has asked for a poll that has not ended yet."""
        git = polled_ref(stack)
        if git is None or not branches.needs_poll(stack, time.time()):
            return False
        poll = self._polls.get(git.repository)
        return poll is None or poll.polled.answered.get(stack.key) != PollTrigger.of(stack)

    def answered_comparisons(self, stack: Stack) -> Mapping[Comparison, bool]:
        """Return the comparisons that the last poll of the Stack's repository has answered."""
        git = polled_ref(stack)
        poll = self._polls.get(git.repository) if git else None
        return poll.polled.has_same_files if poll else {}

    async def _follow(self, repository: Repository, poll: _Poll) -> None:
        while True:
            poll.is_wanted_now.clear()
            poll.is_urgent.clear()
            stacks = [self._stacks[key] for key in self._followers[repository]]
            if not any(branches.needs_poll(stack, time.time()) for stack in stacks):
                del self._polls[repository]
                return
            triggers = {stack.key: PollTrigger.of(stack) for stack in stacks}
            began = asyncio.get_running_loop().time()
            result = await self._ask(repository, partial(_look, stacks, poll.polled))
            self._note_result(repository, poll, triggers, result)
            period = min(git.period for git in filter(None, map(polled_ref, stacks)))
            await _wait_for_next(poll, began, poll.polled.wait(period, random.random()))

    def _note_result(
        self,
        repository: Repository,
        poll: _Poll,
        triggers: Mapping[ObjectKey, PollTrigger],
        result: Polled | PollFailure,
    ) -> None:
        """Keep the result, and wake the Stacks that the poll was for if anything has changed."""
        before = poll.polled
        if isinstance(result, PollFailure):
            poll.polled = before.after_failure(triggers, result, time.time())
            if result != before.failure:
                log.warning("a poll failed", url=str(repository.url), error=result.message)
        else:
            poll.polled = replace(result, triggers=triggers)
        if poll.polled != before:
            for key in triggers:
                self._wake(key)

    async def _ask(
        self, repository: Repository, look: Callable[["Remote"], Polled]
    ) -> Polled | PollFailure:
        try:
            return await self._hosts.ask(repository, look)
        except Exception as error:  # noqa: BLE001 - one odd repository must not stop the manager
            # The error's text is left out, since nothing has masked the credentials in it.
            message = f"cannot poll {repository.url}: {type(error).__name__}"
            return PollFailure(FailureCause.OUTAGE, message)


def _look(stacks: Sequence[Stack], before: Polled, remote: "Remote") -> Polled:
    """Find the commits of the Stacks' refs, and what they change. This blocks."""
    commits = remote.resolve({git.ref for git in map(polled_ref, stacks) if git})
    wanted = list(branches.comparisons_for(stacks, commits))
    return Polled(commits=commits, has_same_files=compare(remote, wanted, before.has_same_files))


async def _wait_for_next(poll: _Poll, last_began: float, seconds: float) -> None:
    """Wait for that many seconds, or until a Stack asks for the next poll and may have it."""
    now = asyncio.get_running_loop().time()
    failure = poll.polled.failure
    await asyncio.sleep(last_began + _SHORTEST_GAP_SECONDS - now)
    if failure and failure.pause:
        await _wait_for(poll.is_urgent, deadline=now + failure.pause)
    await _wait_for(poll.is_wanted_now, deadline=now + seconds)


async def _wait_for(event: asyncio.Event, deadline: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            await event.wait()


def _polled_repositories(stack: Stack) -> list[Repository]:
    git = polled_ref(stack)
    return [git.repository] if git else []
