"""Teaches the redactor the secrets in a stack's state, when an operation may be about to show one.

Providers get those values and may quote them, but Pulumi does not mask them. Reading the state
starts Pulumi once more, so an operation that reports no diagnostic does without.
"""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from agent.engine.property_paths import SECRET_SIGNATURE, SIGNATURE_KEY
from agent.engine.session import Session
from agent.errors import AgentError
from agent.redaction import MASK

EXPORT_SECONDS = 30
# This is narrower than the rule for variables, because properties such as secretId are plain.
_CREDENTIAL_PROPERTY = re.compile(
    r"(?:password|passphrase|token|secret|credentials|(?:api|access|private|secret)_?key)$", re.I
)


class StateSecrets:
    """Reads the state for one operation. Any thread may call its methods."""

    def __init__(self, session: Session, event_log: Path) -> None:
        self._session = session
        self._stack = session.workspace.selected_stack()
        self._event_log = event_log
        self._offset = 0
        self._has_unread_secrets = True
        self._lock = threading.Lock()

    def learn(self) -> None:
        with self._lock:
            self._read_state()

    def learn_if_reported(self) -> None:
        """Learn if the operation has a diagnostic. Pulumi logs an event before it displays it."""
        with self._lock:
            is_needed = False
            for line in self._new_events():
                self._has_unread_secrets |= _makes_secret(line)
                is_needed |= self._has_unread_secrets and _is_diagnostic(line)
            if is_needed:
                self._read_state()

    def _new_events(self) -> Iterator[bytes]:
        with suppress(FileNotFoundError), self._event_log.open("rb") as log:
            log.seek(self._offset)
            for line in takewhile(lambda line: line.endswith(b"\n"), log):
                self._offset += len(line)
                yield line

    def _read_state(self) -> None:
        self._has_unread_secrets = False
        # Use a session of its own, because an interrupted operation prints diagnostics too.
        workspace, stop = self._session.workspace, threading.Event()
        deadline = threading.Timer(EXPORT_SECONDS, stop.set)
        deadline.start()
        try:
            export = ("stack", "export", "--show-secrets", f"--stack={self._stack}")
            workspace.redactor.remember(secrets_in(Session(workspace, stop).pulumi(*export)))
        except (AgentError, OSError, ValueError, RecursionError):
            self._session.show("The stack's state cannot be read, so its secrets are not masked")
        finally:
            deadline.cancel()


def _is_diagnostic(event: bytes) -> bool:
    is_reported = b'"diagnosticEvent"' in event or b'"policyEvent"' in event
    return is_reported and b'"severity":"debug"' not in event


def _makes_secret(event: bytes) -> bool:
    """Tell whether a step has ended that may have put a new secret in the state."""
    is_change = b'"resOutputsEvent"' in event and b'"metadata":{"op":"same"' not in event
    return is_change and (SECRET_SIGNATURE.encode() in event or MASK.encode() in event)


def secrets_in(state: str) -> set[str]:
    """Return the secrets in an exported state, and the plain values with a credential's name.

    A credential from the environment is plain text in the state, and may have been rotated since.
    """
    found: set[str] = set()

    def collect(node: dict[str, Any]) -> Any:
        if node.get(SIGNATURE_KEY) == SECRET_SIGNATURE and "plaintext" in node:
            value = json.loads(node["plaintext"], object_hook=collect)
            found.add(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            return value
        texts = ((name, value) for name, value in node.items() if isinstance(value, str))
        found.update(text for name, text in texts if _CREDENTIAL_PROPERTY.search(name))
        return node

    json.loads(state, object_hook=collect)
    return found
