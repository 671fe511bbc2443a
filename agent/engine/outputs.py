"""Finds a stack's outputs after an update."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from agent.diffs import ROOT_TYPE
from agent.engine.changes.events import last_step_of_root
from agent.engine.changes.values import (
    PULUMI_MASKS,
    SECRET_SIGNATURE,
    SIGNATURE_KEY,
    is_secret,
    unwrapped,
)
from agent.engine.session import Session
from agent.engine.state import recent_state
from agent.redaction import MASK

# An event has one of these in place of a value, or of a part of one, that Pulumi has left out.
_OMISSIONS = (SIGNATURE_KEY, *PULUMI_MASKS)


class ExportedValue(NamedTuple):
    value: Any
    secret: bool


def outputs_after(
    session: Session, event_log: Path, *, reveal_secrets: bool
) -> dict[str, ExportedValue]:
    """Return the outputs from the update's events if those have them in full, else from the state.

    Reading the state takes as long as a small update.
    """
    step = last_step_of_root(event_log)
    if step and not any((step.get(side) or {}).get("outputs") for side in ("old", "new")):
        return {}
    stored = (step and step["new"]["outputs"]) or {}
    if not stored or _mentions(stored, *_OMISSIONS):
        resources = recent_state(session, decrypted=reveal_secrets).resources
        roots = (each for each in resources if each["type"] == ROOT_TYPE and not each.get("parent"))
        stored = next(roots, {}).get("outputs") or {}

    def exported(name: str, text: str) -> ExportedValue:
        value = json.loads(text, object_hook=unwrapped if reveal_secrets else _masked)
        # An output is secret if any part of it is. The SDK's own check misses nested secrets.
        is_marked = SECRET_SIGNATURE in text or MASK in text
        return ExportedValue(
            value, is_marked or session.workspace.redactor.holds_secret(name, value)
        )

    return {name: exported(name, json.dumps(value)) for name, value in stored.items()}


def _masked(node: dict[str, Any]) -> Any:
    return MASK if is_secret(node) else node


def _mentions(value: Any, *marks: str) -> bool:
    text = json.dumps(value)
    return any(mark in text for mark in marks)
