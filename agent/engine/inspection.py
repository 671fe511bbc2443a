"""Asks the backend who last changed the selected stack, and what the stack holds."""

import json
from typing import Any, NamedTuple

from agent.engine.cloud import organization_of
from agent.engine.session import Session
from agent.ownership import Owner, owner_in

UPDATES_SEARCHED = 50


class Inspection(NamedTuple):
    owner: Owner | None
    resource_count: int | None
    organization: str


def inspect(session: Session, asking_uid: str) -> Inspection:
    """Count the resources only if the answer can matter, because the state may be large."""
    owner = _newest_owner(session, 1) or _newest_owner(session, UPDATES_SEARCHED)
    is_routine = owner and owner.uid == asking_uid and not session.workspace.project.is_empty()
    organization = organization_of(session, session.workspace.selected_stack())
    return Inspection(owner, None if is_routine else _count_resources(session), organization)


def _newest_owner(session: Session, updates: int) -> Owner | None:
    history = _ask(session, "history", "--json", f"--page-size={updates}", "--page=1")
    return next(filter(None, (owner_in(update["message"]) for update in history)), None)


def _count_resources(session: Session) -> int:
    resources = (_ask(session, "export").get("deployment") or {}).get("resources") or ()
    return sum(
        not resource["type"].startswith(("pulumi:pulumi:", "pulumi:providers:"))
        for resource in resources
        if not resource.get("external")
    )


def _ask(session: Session, *arguments: str) -> Any:
    stack = f"--stack={session.workspace.selected_stack()}"
    return json.loads(session.pulumi("stack", *arguments, stack))
