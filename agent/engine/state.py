"""Reads a stack's state."""

import json
from typing import Any

from agent.engine.changes.values import SECRET_SIGNATURE
from agent.engine.session import Session


def deployment_of(
    session: Session, stack: str | None = None, *, with_secrets: bool = False
) -> dict[str, Any]:
    """Return the state of that stack, or else of the selected one."""
    workspace = session.workspace
    flags = [f"--stack={stack or workspace.selected_stack()}"]
    exported = session.pulumi(
        "stack", "export", *flags, *(["--show-secrets"] if with_secrets else [])
    )
    workspace.state_may_have_secrets = SECRET_SIGNATURE in exported
    session.last_state = json.loads(exported).get("deployment") or {}
    return session.last_state
