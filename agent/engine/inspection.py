"""Asks the backend who last changed the selected stack, and what the stack holds."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, NamedTuple

from agent.engine.cloud import organization_of
from agent.engine.session import Session
from agent.ownership import Owner, owner_in

UPDATES_SEARCHED = 50
GLANCE_SECONDS = 1
"""An older answer is not used, because another Stack may have deployed since."""


class Inspection(NamedTuple):
    owner: Owner | None
    resource_count: int | None
    organization: str


class Glance(NamedTuple):
    """What was learned of a stack while it was being selected."""

    stack: str
    taken_at: float
    newest_update: list[dict[str, Any]]
    is_new: bool = False


def select_with_glance(session: Session, stack: str, select: Callable[[], bool]) -> Glance | None:
    """While `select` waits for Pulumi, read the stack's newest update and import the SDK."""

    def glance() -> Glance:
        newest = _history(session, stack, 1)
        return Glance(stack, time.monotonic(), newest)

    with ThreadPoolExecutor(2) as threads:
        glancing = threads.submit(glance)
        threads.submit(import_module, "agent.engine.sdk")
        if select():
            return Glance(stack, time.monotonic(), [], is_new=True)
        return None if glancing.exception() else glancing.result()


def inspect(session: Session, asking_uid: str, glance: Glance | None = None) -> Inspection:
    """Count the resources only if the answer can matter, because the state may be large."""
    stack = session.workspace.selected_stack()
    if glance and (glance.stack != stack or time.monotonic() > glance.taken_at + GLANCE_SECONDS):
        glance = None
    organization = organization_of(session, stack)
    if glance and glance.is_new:
        return Inspection(None, 0, organization)
    newest = glance.newest_update if glance else _history(session, stack, 1)
    owner = _newest_owner(newest)
    if newest and not owner:
        owner = _newest_owner(_history(session, stack, UPDATES_SEARCHED))
    is_routine = owner and owner.uid == asking_uid and not session.workspace.project.is_empty()
    return Inspection(owner, None if is_routine else _count_resources(session), organization)


def _history(session: Session, stack: str, updates: int) -> list[dict[str, Any]]:
    flags = ("--json", f"--page-size={updates}", "--page=1", f"--stack={stack}")
    return json.loads(session.pulumi("stack", "history", *flags)) or []


def _newest_owner(history: list[dict[str, Any]]) -> Owner | None:
    return next(filter(None, (owner_in(update["message"]) for update in history)), None)


def deployment_of(session: Session) -> dict[str, Any]:
    """Return the stack's state, with its secrets encrypted."""
    exported = session.pulumi("stack", "export", f"--stack={session.workspace.selected_stack()}")
    return json.loads(exported).get("deployment") or {}


def _count_resources(session: Session) -> int:
    resources = deployment_of(session).get("resources") or ()
    return sum(
        not resource["type"].startswith(("pulumi:pulumi:", "pulumi:providers:"))
        for resource in resources
        if not resource.get("external")
    )
