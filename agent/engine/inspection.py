"""Asks the backend who last changed the selected stack, and what the stack holds."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, NamedTuple

from agent.engine.cloud import organization_of
from agent.engine.session import Session
from agent.engine.state import deployment_of
from agent.engine.state_secrets import StateSecrets
from agent.ownership import Owner, owner_in

UPDATES_SEARCHED = 50
PREFETCH_SECONDS = 1
"""How long a prefetched history counts. Another Stack may deploy at any time."""


class PendingOperation(NamedTuple):
    urn: str
    activity: str
    """Pulumi's word for it, such as creating or deleting."""

    @property
    def is_create(self) -> bool:
        return self.activity == "creating"


class Inspection(NamedTuple):
    owner: Owner | None
    resource_count: int | None
    organization: str
    pending: tuple[PendingOperation, ...] = ()
    """The creates come first."""


class StateContents(NamedTuple):
    resource_count: int
    pending: tuple[PendingOperation, ...]


class PrefetchedHistory(NamedTuple):
    """What was learned of a stack while it was being selected."""

    stack: str
    taken_at: float
    newest_update: list[dict[str, Any]]
    is_new: bool = False
    contents: StateContents | None = None
    """This is set if selecting the stack has read its state."""

    def is_fresh_for(self, stack: str) -> bool:
        return self.stack == stack and time.monotonic() <= self.taken_at + PREFETCH_SECONDS


def select_and_prefetch(
    session: Session, stack: str, select: Callable[[], bool]
) -> PrefetchedHistory | None:
    """While `select` waits for Pulumi, read the stack's newest update and import the SDK."""

    def prefetch() -> PrefetchedHistory:
        newest = _history(session, stack, 1)
        return PrefetchedHistory(stack, time.monotonic(), newest)

    with ThreadPoolExecutor(2) as threads:
        prefetching = threads.submit(prefetch)
        threads.submit(import_module, "agent.engine.sdk")
        is_new = select()
        if is_new:
            return PrefetchedHistory(stack, time.monotonic(), newest_update=[], is_new=True)
        contents = None if session.last_state is None else _contents_of(session.last_state)
        if prefetching.exception():
            return None
        return prefetching.result()._replace(contents=contents)


def inspect(
    session: Session, asking_uid: str, prefetched: PrefetchedHistory | None = None
) -> Inspection:
    """Read the stack's history and state, unless they have just been prefetched."""
    stack = session.workspace.selected_stack()
    if prefetched and not prefetched.is_fresh_for(stack):
        prefetched = None
    organization = organization_of(session, stack)
    if prefetched and prefetched.is_new:
        return Inspection(owner=None, resource_count=0, organization=organization)
    newest = prefetched.newest_update if prefetched else _history(session, stack, 1)
    owner = _newest_owner(newest)
    if newest and not owner:
        owner = _newest_owner(_history(session, stack, UPDATES_SEARCHED))
    is_routine = owner and owner.uid == asking_uid and not session.workspace.project.is_empty()
    contents = (prefetched and prefetched.contents) or _contents_of(deployment_of(session))
    if contents.pending and session.workspace.state_may_have_secrets:
        StateSecrets(session).learn_now()  # A pending resource's name may contain a secret.
    return Inspection(
        owner=owner,
        resource_count=None if is_routine else contents.resource_count,
        organization=organization,
        pending=contents.pending,
    )


def _history(session: Session, stack: str, updates: int) -> list[dict[str, Any]]:
    flags = ("--json", f"--page-size={updates}", "--page=1", f"--stack={stack}")
    return json.loads(session.pulumi("stack", "history", *flags)) or []


def _newest_owner(history: list[dict[str, Any]]) -> Owner | None:
    return next(filter(None, (owner_in(update["message"]) for update in history)), None)


def _contents_of(state: dict[str, Any]) -> StateContents:
    return StateContents(_count_resources(state), _pending_in(state))


def _count_resources(state: dict[str, Any]) -> int:
    resources = state.get("resources") or ()
    return sum(not (_is_pulumis_own(each) or each.get("external")) for each in resources)


def _pending_in(state: dict[str, Any]) -> tuple[PendingOperation, ...]:
    """Return the state's unfinished operations, with the creates first.

    Only a provider's resources count, since no other can exist outside the state.
    """
    found = [
        PendingOperation(operation["resource"]["urn"], operation["type"])
        for operation in state.get("pending_operations") or ()
        if operation["resource"].get("custom") and not _is_pulumis_own(operation["resource"])
    ]
    return tuple(sorted(found, key=lambda each: (not each.is_create, each)))


def _is_pulumis_own(resource: dict[str, Any]) -> bool:
    return bool(resource["type"].startswith(("pulumi:pulumi:", "pulumi:providers:")))
