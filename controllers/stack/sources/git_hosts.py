"""Asks git hosts for their refs, with the credentials from the Stacks' Secrets.

The git libraries block, so each call has a thread of its own. They are imported at the first call.
"""

import asyncio
import base64
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from agent.errors import CANNOT_READ_REPOSITORY, AgentError, GitUnreachable
from agent.git.access import Access
from agent.git.transfer import GitBusy
from controllers.stack.model.origin import Repository, SecretVariable
from controllers.stack.sources.branches import FailureCause, PollFailure
from kube.client import Client
from kube.errors import Forbidden, KubeError, NotFound
from kube.objects import SECRETS, ObjectKey

if TYPE_CHECKING:
    from agent.git.remote import Remote

T = TypeVar("T")

CALLS_PER_HOST = 8
_TURN_SECONDS = 600
_CALL_SECONDS = 60
"""A call's own deadline is shorter, but cannot end the look-up of a host's name."""


class GitHosts:
    def __init__(
        self,
        client: Client,
        trust: Mapping[str, str],
        explain_denial: Callable[[ObjectKey], str],
        own_secret: ObjectKey,
    ) -> None:
        self._client = client
        self._trust = trust
        self._explain_denial = explain_denial
        self._own_secret = own_secret
        self._turns = WeakValueDictionary[tuple[str, int], asyncio.Semaphore]()

    async def ask(self, repository: Repository, work: Callable[["Remote"], T]) -> T | PollFailure:
        """Return what the work finds out from the repository's host, or why that has failed."""
        variables = await self._read_secrets(repository.secrets)
        if isinstance(variables, PollFailure):
            return variables
        try:
            return await self._call(repository, variables, work)
        except AgentError as error:
            cause = (
                FailureCause.OUTAGE if isinstance(error, GitUnreachable) else FailureCause.REFUSAL
            )
            retry_after = error.seconds if isinstance(error, GitBusy) else 0
            return PollFailure(cause, str(error), retry_after)

    async def access_for_agent(self, repository: Repository) -> dict[str, str]:
        """Return what credentials there are. The agent reports it if they are not enough."""
        variables = await self._read_secrets(repository.secrets)
        if isinstance(variables, PollFailure):
            return {}
        access = Access.from_variables(variables).or_login_in(repository.url)
        if access.app_key:
            with suppress(AgentError):
                access = await self._call(
                    repository, variables, lambda remote: remote.short_lived_access()
                )
        return {} if access.app_key else access.as_variables()

    async def read_access(self, keys: Collection[SecretVariable]) -> Access | PollFailure:
        """Return the credentials in those keys, with what the installation trusts."""
        variables = await self._read_secrets(keys)
        if isinstance(variables, PollFailure):
            return variables
        return Access.from_variables({**variables, **self._trust})

    async def _read_secrets(self, keys: Collection[SecretVariable]) -> dict[str, str] | PollFailure:
        """Return the credentials, by the names of their variables."""
        secrets: dict[ObjectKey, dict[str, str]] = {}
        variables = {}
        for variable, secret, key, is_optional in keys:
            if secret == self._own_secret or not secret.is_valid():
                return PollFailure(
                    FailureCause.SECRET, f"a Stack may not use the Secret {secret.name}"
                )
            try:
                if secret not in secrets:
                    secrets[secret] = (await self._client.get(SECRETS, secret)).get("data") or {}
            except Forbidden:
                return PollFailure(FailureCause.SECRET, self._explain_denial(secret))
            except NotFound:
                return PollFailure(
                    FailureCause.SECRET, f"the git Secret {secret.name} does not exist"
                )
            except KubeError as error:
                return PollFailure(
                    FailureCause.OUTAGE, f"cannot read the Secret {secret.name}: {error}"
                )
            if key in secrets[secret]:
                value = base64.b64decode(secrets[secret][key])
                variables[variable] = value.decode(errors="replace")
            elif not is_optional:
                return PollFailure(
                    FailureCause.SECRET, f"the git Secret {secret.name} has no key {key}"
                )
        return variables

    async def _call(
        self, repository: Repository, variables: Mapping[str, str], work: Callable[["Remote"], T]
    ) -> T:
        """Do the work in a new thread, once the host has fewer than CALLS_PER_HOST calls."""
        url = repository.url
        outcome = Future[T]()
        loop = asyncio.get_running_loop()
        turns = self._turns.setdefault((url.host, url.port), asyncio.Semaphore(CALLS_PER_HOST))

        def run() -> None:
            try:
                from agent.git.remote import Remote

                access = Access.from_variables({**variables, **self._trust})
                outcome.set_result(work(Remote(url, access)))
            except Exception as error:  # noqa: BLE001 - the caller gets it
                outcome.set_exception(error)
            # A thread cannot be cancelled, so it keeps its turn until it has really ended.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(turns.release)

        cause = f"{CALLS_PER_HOST} other calls have kept the host busy for {_TURN_SECONDS} s"
        with suppress(TimeoutError):
            async with asyncio.timeout(_TURN_SECONDS):
                await turns.acquire()
            cause = f"the host has not answered within {_CALL_SECONDS} s"
            outcome.set_running_or_notify_cancel()
            threading.Thread(target=run, name=f"git {url.host}", daemon=True).start()
            async with asyncio.timeout(_CALL_SECONDS):
                return await asyncio.wrap_future(outcome)
        raise GitUnreachable(f"{CANNOT_READ_REPOSITORY} {url}: {cause}")
