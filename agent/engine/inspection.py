"""Asks the backend who last changed the selected stack, and what the stack holds."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, NamedTuple

from agent.engine import stacks
from agent.engine.cloud import organization_of
from agent.engine.exported_state import is_fresh
from agent.engine.session import Session
from agent.engine.state import recent_state
from agent.engine.state_secrets import StateSecrets
from agent.ownership import Owner, owner_in

UPDATES_SEARCHED = 50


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


class History(NamedTuple):
    """A stack's newest update, if it has any."""

    stack: str
    read_at: float
    newest_update: list[dict[str, Any]]
    is_new: bool = False
    """The stack has just been created, so its state is empty."""


def select_with_history(
    session: Session, choice: stacks.StackChoice, *, is_current: bool
) -> History | None:
    """Select the stack. While that waits for Pulumi, read its newest update and import the SDK."""
    stack = choice.name

    def read_history() -> History:
        newest = _history(session, stack, 1)
        return History(stack, time.monotonic(), newest)

    with ThreadPoolExecutor(2) as threads:
        may_be_new = choice.create and not is_current
        reading = None if may_be_new else threads.submit(read_history)
        threads.submit(import_module, "agent.engine.sdk")
        if stacks.select(session, choice, is_current=is_current):
            return History(stack, time.monotonic(), newest_update=[], is_new=True)
        return None if reading is None or reading.exception() else reading.result()


def inspect(session: Session, asking_uid: str, history: History | None = None) -> Inspection:
    """Read the stack's history and state, unless they have just been read."""
    stack = session.workspace.selected_stack()
    if history and not (history.stack == stack and is_fresh(history.read_at)):
        history = None
    organization = organization_of(session, stack)
    if history and history.is_new:
        return Inspection(owner=None, resource_count=0, organization=organization)
    with ThreadPoolExecutor(1) as threads:
        reading = threads.submit(recent_state, session)
        newest = history.newest_update if history else _history(session, stack, 1)
        owner = _newest_owner(newest)
        if newest and not owner:
            owner = _newest_owner(_history(session, stack, UPDATES_SEARCHED))
        state = reading.result()
    is_routine = owner and owner.uid == asking_uid and not session.workspace.project.is_empty()
    pending = _pending_in(state.deployment)
    if pending and state.has_secrets:
        StateSecrets(session).learn_now()  # A pending resource's name may contain a secret.
    return Inspection(
        owner=owner,
        resource_count=None if is_routine else _count_resources(state.resources),
        organization=organization,
        pending=pending,
    )


def _history(session: Session, stack: str, updates: int) -> list[dict[str, Any]]:
    flags = ("--json", f"--page-size={updates}", "--page=1", f"--stack={stack}")
    return json.loads(session.pulumi("stack", "history", *flags)) or []


def _newest_owner(history: list[dict[str, Any]]) -> Owner | None:
    return next(filter(None, (owner_in(update["message"]) for update in history)), None)


def _count_resources(resources: list[dict[str, Any]]) -> int:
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
