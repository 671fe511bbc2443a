"""Masks what one operation prints and logs. It learns from the operation's events what to hide.

Pulumi logs an event before it displays it. So the events are read before each line is shown.
"""

import json
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from agent.engine.changes.paths import with_visible_paths
from agent.engine.event_log import Event
from agent.engine.plans import refusals
from agent.engine.session import Session
from agent.engine.state_secrets import StateSecrets
from agent.redaction.renames import Renames

_HELD_LINES = 5000
# Most events are large, so this reads the start of one without parsing it.
_STEP_START = re.compile(
    rb'"resourcePreEvent":\{"metadata":\{"op":"(create|delete)","urn":("(?:[^"\\]|\\.)*")'
)


class RunMasker:
    """Any thread may call `event`. Only the operation's own thread calls the other methods."""

    def __init__(self, session: Session, event_log: Path, *, changes_state: bool) -> None:
        self._session = session
        self._redactor = session.workspace.redactor
        self._event_log = event_log
        self._offset = 0
        self._lock = threading.Lock()
        self._state = StateSecrets(session, changes_state=changes_state)
        self._renames = Renames(self._redactor)
        self._lines_of_values: set[str] = set()
        self._held: deque[str] = deque(maxlen=_HELD_LINES)

    def learn_state(self) -> None:
        self._state.learn_now()

    def show(self, line: str) -> None:
        """Show a line of Pulumi's output, or hold it back while the state's secrets are unknown."""
        self._catch_up()
        if line.strip() in self._lines_of_values:
            return
        line = refusals.without_values(line)
        if not self._state.problem:
            self._session.show(line)
            return
        if not self._held:
            self._session.show(self._notice())
        self._held.append(line)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Once Pulumi has ended, read the state again if needed, and show what was held back."""
        try:
            yield
        finally:
            self._catch_up()
            with self._lock:
                self._state.learn_after_run()
            self._session.masking_problem = self._state.problem
            while self._held and not self._state.problem:
                self._session.show(self._held.popleft())

    def text(self, text: str) -> str:
        """Mask a message of Pulumi's, or return a notice in its place."""
        if self._state.problem and text:
            return self._notice()
        lines = (line for line in text.split("\n") if line.strip() not in self._lines_of_values)
        return self._redactor.text("\n".join(map(refusals.without_values, lines)))

    def event(self, event: Event) -> Event:
        """Return a masked copy of an event."""
        self._catch_up()
        return {kind: self._payload(kind, payload) for kind, payload in event.items()}

    def _payload(self, kind: str, payload: object) -> object:
        if isinstance(payload, dict) and "metadata" in payload:
            payload = payload | {"metadata": with_visible_paths(payload["metadata"])}
        if isinstance(payload, dict) and kind in ("diagnosticEvent", "policyEvent"):
            message = refusals.without_values(payload["message"])
            payload = payload | {"message": self.text(message)}
        return self._redactor.json_value(payload)

    def _notice(self) -> str:
        return (
            "Pulumi's messages are held back, because they may quote the secrets in the stack's"
            f" state, which the agent cannot read: {self._state.problem}"
        )

    def _catch_up(self) -> None:
        with self._lock:
            for line in self._new_events():
                self._state.note(line)
                self._note_step(line)
                self._note_violation(line)
            self._state.learn_if_needed()

    def _new_events(self) -> Iterator[bytes]:
        with suppress(FileNotFoundError), self._event_log.open("rb") as log:
            log.seek(self._offset)
            for line in takewhile(lambda line: line.endswith(b"\n"), log):
                self._offset += len(line)
                yield line

    def _note_step(self, line: bytes) -> None:
        if step := _STEP_START.search(line):
            is_new = step[1] == b"create"
            note = self._renames.note_created if is_new else self._renames.note_deleted
            note(json.loads(step[2]))

    def _note_violation(self, line: bytes) -> None:
        if refusals.MARKER.encode() in line:
            message = json.loads(line).get("diagnosticEvent", {}).get("message", "")
            self._lines_of_values |= refusals.lines_of_values(message)
