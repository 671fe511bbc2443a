"""Polls one repository for its pull requests, and updates them whenever something changes.

Stacks whose tokens belong to one user of the forge share the poll and the comment. Any other Stack
is kept apart, so that no namespace can read or write through another's token.
"""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog

from controllers.api.pull_request_report import WriteComment
from controllers.api.reasons import EventReason
from controllers.stack.forges import open_forge
from controllers.stack.forges.errors import ForgeError
from controllers.stack.installation import InstallationChecks
from controllers.stack.model.events import Notice
from controllers.stack.model.forge import ForgeRepository
from controllers.stack.model.origin import GitRef, SecretVariable
from controllers.stack.model.stack import Stack
from controllers.stack.pull_requests.board import Board
from controllers.stack.pull_requests.previews import PullRequestPreviews
from controllers.stack.pull_requests.publisher import Publisher
from controllers.stack.rules.previews.pull_requests import forge_of
from controllers.stack.sources.branches import PollFailure
from controllers.stack.sources.git_hosts import GitHosts
from kube.errors import KubeError, NotLeader
from kube.objects import ObjectKey

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge

log = structlog.get_logger()
_SHORTEST_GAP_SECONDS = 1
_JITTER = 0.1
_WARNING_SECONDS = 1800

_Login = tuple[str, str]
"""A token and a CA bundle."""


@dataclass(frozen=True)
class PollServices:
    git_hosts: GitHosts
    installation: InstallationChecks
    previews: PullRequestPreviews
    write_comment: WriteComment
    send_event: Callable[[Stack, Notice], None]


@dataclass
class _User:
    """One user of the forge, and the Stacks that have its tokens."""

    board: Board
    login: _Login
    stacks: set[ObjectKey]
    is_reachable: bool = True


class RepositoryPoll:
    def __init__(
        self, repository: ForgeRepository, stacks: Callable[[], list[Stack]], services: PollServices
    ) -> None:
        self._repository = repository
        self._stacks = stacks
        self._services = services
        self._forges: dict[_Login, Forge] = {}
        self._users: dict[str, _User] = {}
        self._warned: dict[ObjectKey, tuple[str, float]] = {}
        self._next_poll = 0.0
        self._is_poll_wanted = False
        self._has_news = asyncio.Event()

    def ask_for_poll(self) -> None:
        self._is_poll_wanted = True
        self._has_news.set()

    def ask_for_update(self) -> None:
        self._has_news.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while True:
                self._has_news.clear()
                if self._is_poll_wanted or loop.time() >= self._next_poll:
                    await self._poll()
                for user in self._users.values():
                    await self._update(user)
                await asyncio.sleep(_SHORTEST_GAP_SECONDS)
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(self._next_poll):
                        await self._has_news.wait()
        finally:
            for forge in self._forges.values():
                await forge.close()

    async def _poll(self) -> None:
        self._is_poll_wanted = False
        stacks = self._stacks()
        with self._reporting(stacks):
            await self._find_users(stacks)
        for user in self._users.values():
            user.is_reachable = False
            with self._reporting(self._stacks_of(user)):
                await user.board.poll(self._forges[user.login], self._stacks_of(user))
                user.is_reachable = True
        places = (stack.origin.place for stack in stacks)
        period = min((git.period for git in places if isinstance(git, GitRef)), default=60)
        wait = period * random.uniform(1 - _JITTER, 1 + _JITTER)
        self._next_poll = asyncio.get_running_loop().time() + wait

    async def _update(self, user: _User) -> None:
        """After an outage, nothing is sent until the next poll has succeeded."""
        if not user.is_reachable:
            return

        def is_late() -> bool:
            return asyncio.get_running_loop().time() >= self._next_poll

        stacks = self._stacks_of(user)
        with self._reporting(stacks):
            try:
                await user.board.update(self._forges[user.login], stacks, is_late)
            except ForgeError as error:
                user.is_reachable = not error.is_outage
                raise

    async def _find_users(self, stacks: Sequence[Stack]) -> None:
        """Read each Stack's token anew, and find whose it is. A Stack without a good one waits."""
        by_secret: dict[tuple[SecretVariable, ...], list[Stack]] = defaultdict(list)
        for stack in stacks:
            if settings := forge_of(stack):
                by_secret[settings.secrets].append(stack)
        logins = set()
        users: dict[str, _User] = {}
        for secrets, holders in by_secret.items():
            with self._reporting(holders):
                login = await self._login_in(secrets)
                logins.add(login)
                if login not in self._forges:
                    self._forges[login] = open_forge(self._repository, *login)
                name = await self._forges[login].own_user()
                if name not in users:
                    users[name] = _User(await self._board_of(name), login, set())
                users[name].stacks.update(stack.key for stack in holders)
        self._users = users
        self._warned = {s.key: self._warned[s.key] for s in stacks if s.key in self._warned}
        for login in self._forges.keys() - logins:
            await self._forges.pop(login).close()

    async def _login_in(self, secrets: tuple[SecretVariable, ...]) -> _Login:
        access = await self._services.git_hosts.read_access(secrets)
        if isinstance(access, PollFailure):
            raise ForgeError(access.message)
        return access.token, access.ca_bundle

    async def _board_of(self, user_name: str) -> Board:
        if known := self._users.get(user_name):
            return known.board
        services = self._services
        installation = (await services.installation.key_for(b"comments")).hex()[:12]
        return Board(services.previews, Publisher(services.write_comment, installation))

    def _stacks_of(self, user: _User) -> list[Stack]:
        return [stack for stack in self._stacks() if stack.key in user.stacks]

    @contextmanager
    def _reporting(self, stacks: Iterable[Stack]) -> Iterator[None]:
        """Tell those Stacks of the block's error, and go on. No forge may stop the manager."""
        try:
            yield
        except NotLeader:
            pass
        except (ForgeError, KubeError) as error:
            self._warn(stacks, str(error))
        except Exception as error:  # noqa: BLE001 - nothing has masked the token in its text
            self._warn(stacks, f"an unexpected {type(error).__name__}")

    def _warn(self, stacks: Iterable[Stack], cause: str) -> None:
        message = f"cannot keep the pull requests of {self._repository} up to date: {cause}"
        now = time.monotonic()
        for stack in stacks:
            last_message, last_time = self._warned.get(stack.key, ("", 0))
            if message != last_message or now >= last_time + _WARNING_SECONDS:
                self._warned[stack.key] = (message, now)
                log.warning("a forge has failed", object=str(stack.key), error=message)
                notice = Notice("Warning", EventReason.FORGE_FAILED, message)
                self._services.send_event(stack, notice)
