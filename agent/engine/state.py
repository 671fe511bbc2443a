"""Reads a stack's state, with its secrets still encrypted."""

import json
from typing import Any

from agent.engine.changes.values import SECRET_SIGNATURE
from agent.engine.session import Session


def deployment_of(session: Session, stack: str | None = None) -> dict[str, Any]:
    """Return the state of that stack, or else of the selected one."""
    workspace = session.workspace
    exported = session.pulumi("stack", "export", f"--stack={stack or workspace.selected_stack()}")
    workspace.state_may_have_secrets = SECRET_SIGNATURE in exported
    session.last_state = json.loads(exported).get("deployment") or {}
    return session.last_state
