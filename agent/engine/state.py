"""Reads a stack's state. One read serves all steps that lead up to a run."""

import time
from contextlib import suppress

from agent.engine.exported_state import ExportedState
from agent.engine.session import Session
from agent.errors import PulumiFailed


def export(session: Session, stack: str, *, decrypted: bool) -> ExportedState:
    """Start Pulumi to read the state."""
    flags = ("--show-secrets",) if decrypted else ()
    text = session.pulumi("stack", "export", f"--stack={stack}", *flags)
    return ExportedState(stack, text, decrypted, time.monotonic())


def recent_state(session: Session, stack: str = "", *, decrypted: bool = False) -> ExportedState:
    """Return the state of that stack or of the selected one. Read it unless it has just been."""
    workspace = session.workspace
    stack = stack or workspace.selected_stack()
    last = session.last_state
    if last and last.can_replace_read(stack, decrypted=decrypted):
        return last
    state = None
    # The run will have to know the state's secrets, to mask them.
    if workspace.state_has_secrets and not decrypted:
        with suppress(PulumiFailed):
            state = export(session, stack, decrypted=True)
    state = state or export(session, stack, decrypted=decrypted)
    workspace.state_has_secrets = state.has_secrets
    session.last_state = state
    return state
