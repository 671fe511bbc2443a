"""Teaches the redactor the secrets in a stack's state, when an operation may be about to show one.

Providers get those values and may quote them, but Pulumi does not mask them. Reading the state
starts Pulumi once more, so an operation that reports no diagnostic does without.
"""

import json
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.engine.session import Session
from agent.errors import AgentError

# Pulumi marks secrets, assets and resource references with this key. Its value gives the kind.
SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
EXPORT_SECONDS = 30
# This is narrower than the rule for variables, because properties such as secretId are plain.
_CREDENTIAL_PROPERTY = re.compile(
    r"(?:password|passphrase|token|secret|credentials|(?:api|access|private|secret)_?key)$", re.I
)


class StateSecrets:
    """Reads the state at most once, for one operation. Any thread may call its methods."""

    def __init__(self, session: Session, event_log: Path) -> None:
        self._session = session
        self._stack = session.workspace.selected_stack()
        self._event_log = event_log
        self._offset = 0
        self._is_done = False
        self._lock = threading.Lock()

    def learn(self) -> None:
        with self._lock:
            if not self._is_done:
                self._is_done = True
                self._read_state()

    def learn_if_reported(self) -> None:
        """Learn if the operation has a diagnostic. Pulumi logs an event before it displays it."""
        with self._lock:
            is_needed = not self._is_done and self._has_new_diagnostic()
        if is_needed:
            self.learn()

    def _has_new_diagnostic(self) -> bool:
        with suppress(FileNotFoundError), self._event_log.open("rb") as log:
            log.seek(self._offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                is_diagnostic = b'"diagnosticEvent"' in line or b'"policyEvent"' in line
                if is_diagnostic and b'"severity":"debug"' not in line:
                    return True
                self._offset += len(line)
        return False

    def _read_state(self) -> None:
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
