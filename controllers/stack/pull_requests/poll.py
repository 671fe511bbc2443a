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
from dataclasses import dataclass, field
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
from controllers.stack.pull_requests.previews import PreviewRefused, PullRequestPreviews
from controllers.stack.pull_requests.publisher import Publisher
from controllers.stack.pull_requests.sync import PullRequestSync, RepositoryStacks
from controllers.stack.rules.previews.pull_requests import forge_of
from controllers.stack.sources.branches import FailureCause, PollFailure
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
    """One user of the forge, and the Stacks whose tokens have worked for it at the last poll."""

    sync: PullRequestSync
    login: _Login
    stacks: set[ObjectKey] = field(default_factory=set)
    is_reachable: bool = False


class RepositoryPoll:
    def __init__(
        self, repository: ForgeRepository, stacks: Callable[[], list[Stack]], services: PollServices
    ) -> None:
        self._repository = repository
        self._stacks = stacks
        self._services = services
        self._forges: dict[_Login, Forge] = {}
        self._users: dict[str, _User] = {}
        self._without_access: set[ObjectKey] = set()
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
            if own := self._stacks_of(user).own:
                with self._reporting(own):
                    await user.sync.poll(self._forges[user.login], own)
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
        with self._reporting(stacks.own):
            try:
                await user.sync.update(self._forges[user.login], stacks, is_late)
            except ForgeError as error:
                user.is_reachable = not error.is_outage
                raise

    async def _find_users(self, stacks: Sequence[Stack]) -> None:
        """Read and try each Stack's token anew, and find whose it is."""
        self._without_access = {stack.key for stack in stacks}
        self._warned = {
            key: self._warned[key] for key in self._without_access & self._warned.keys()
        }
        for user in self._users.values():
            user.stacks.clear()
        by_login, are_all_read = await self._read_logins(stacks)
        for login, holders in by_login.items():
            with self._reporting(holders):
                user = await self._user_with(login)
                user.login = login
                user.stacks.update(stack.key for stack in holders)
                self._without_access -= user.stacks
        if are_all_read:  # A client that is closed forgets its rate limit.
            self._users = {name: u for name, u in self._users.items() if u.login in by_login}
            for login in self._forges.keys() - by_login.keys():
                await self._forges.pop(login).close()

    async def _read_logins(self, stacks: Sequence[Stack]) -> tuple[dict[_Login, list[Stack]], bool]:
        """Return the Stacks that have each login, and whether the API server has answered."""
        by_secret: dict[tuple[SecretVariable, ...], list[Stack]] = defaultdict(list)
        for stack in stacks:
            if settings := forge_of(stack):
                by_secret[settings.secrets].append(stack)
        by_login: dict[_Login, list[Stack]] = defaultdict(list)
        are_all_read = True
        for secrets, holders in by_secret.items():
            access = await self._services.git_hosts.read_access(secrets)
            if isinstance(access, PollFailure):
                self._warn(holders, access.message)
                are_all_read = are_all_read and access.cause is not FailureCause.OUTAGE
            else:
                by_login[access.token, access.ca_bundle] += holders
        return by_login, are_all_read

    async def _user_with(self, login: _Login) -> _User:
        """Return the token's user. Raise ForgeError unless the token works now."""
        if login not in self._forges:
            self._forges[login] = open_forge(self._repository, *login)
        await self._forges[login].check_access()
        name = await self._forges[login].own_user()
        if name not in self._users:
            services = self._services
            installation = (await services.installation.key_for(b"comments")).hex()[:12]
            publisher = Publisher(services.write_comment, installation)
            self._users[name] = _User(PullRequestSync(services.previews, publisher), login)
        return self._users[name]

    def _stacks_of(self, user: _User) -> RepositoryStacks:
        stacks = self._stacks()
        served = {
            key for other in self._users.values() if other is not user for key in other.stacks
        }
        return RepositoryStacks(
            own=[stack for stack in stacks if stack.key in user.stacks],
            of_other_users=[stack for stack in stacks if stack.key in served],
            without_access=[stack for stack in stacks if stack.key in self._without_access],
        )

    @contextmanager
    def _reporting(self, stacks: Iterable[Stack]) -> Iterator[None]:
        """Tell those Stacks of the block's error, and go on. No forge may stop the manager."""
        try:
            yield
        except NotLeader:
            pass
        except (ForgeError, KubeError, PreviewRefused) as error:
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
