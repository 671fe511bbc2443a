"""Teaches the redactor the secrets in a stack's state, when an operation may be about to show one.

A message may quote such a value, and a resource's name may contain one. Pulumi masks neither.
A read may start Pulumi once more, so a state without secrets is read only for a diagnostic.
A destroy is the exception: it always reads the state first.
"""

import json
import re
import threading
import time
from collections.abc import Iterator
from typing import Any

from agent.engine.changes.values import SECRET_SIGNATURE, SIGNATURE_KEY, decrypted_json_of
from agent.engine.exported_state import ExportedState
from agent.engine.session import Session
from agent.engine.state import export
from agent.errors import AgentError, Interrupted
from agent.redaction import MASK
from agent.redaction.names import is_credential_property

SECONDS_DURING_A_RUN = 30
"""Meanwhile the agent can neither show Pulumi's output nor interrupt it."""
SECONDS_OUTSIDE_A_RUN = 180
_NEW_NAME = re.compile(rb'"resourcePreEvent":\{"metadata":\{"op":"(?:create|import)"')
_STEP = re.compile(rb'"(?:resourcePreEvent|resOutputsEvent)":')
_ADDS_NOTHING = re.compile(rb'"metadata":\{"op":"(?:same|delete|discard)')
# A key with a digit may be data, such as a token. Other keys are taken for names of fields.
_DATA_KEY = re.compile(r"(?=.*\d).{8,}")


class StateSecrets:
    """Reads the state for one operation. Only one thread at a time may call its methods."""

    def __init__(self, session: Session, *, changes_state: bool = False) -> None:
        self._session = session
        self._changes_state = changes_state
        self._stack = session.workspace.selected_stack()
        last = session.last_state
        is_usable = last and last.can_replace_read(self._stack, decrypted=True)
        self._known = last if is_usable else None
        """The state as an earlier step has read it, until the operation may have added a secret."""
        self._added: set[str] = set()
        """The plain values with a credential's name that the operation has added to that state."""
        self._has_unread_secrets = True
        self._has_made_secret = False
        self._is_needed = False
        self._may_try_again = True
        self.problem = ""
        """Why the operation's messages cannot be masked, or "" if they can."""

    def note(self, event: bytes) -> None:
        """Work out from one of the operation's events whether the state has to be read."""
        is_change = self._changes_state and _STEP.search(event) and not _ADDS_NOTHING.search(event)
        has_secret = SECRET_SIGNATURE.encode() in event or MASK.encode() in event
        if self._changes_state and has_secret:  # A step's inputs are in the state from its start.
            self._known = None
        elif is_change and self._known:
            self._added |= secrets_in(event.decode())
        if is_change and has_secret and b'"resOutputsEvent"' in event:
            self._has_unread_secrets = True
            self._has_made_secret = True
            self._session.workspace.state_has_secrets = True
        if _is_diagnostic(event):
            self._is_needed |= self._has_unread_secrets
        elif _NEW_NAME.search(event):
            self._is_needed |= self._has_unread_secrets and self._has_made_secret

    def learn_now(self) -> None:
        """Read the state before any name is shown, and before a run can remove a secret from it."""
        self._learn_outside_run()
        self._may_try_again = not (self.problem and self._changes_state)

    def learn_if_needed(self) -> None:
        if self._is_needed and not self.problem:
            # An interrupted operation prints diagnostics too, so its interrupt does not end this.
            self._learn(_Deadline(SECONDS_DURING_A_RUN))

    def learn_after_run(self) -> None:
        """Repeat a read that failed, or that may have come before Pulumi saved a new secret."""
        self._known = None
        is_in_doubt = self.problem or self._has_made_secret
        if is_in_doubt and self._may_try_again and not self._session.stop.is_set():
            self._learn_outside_run()

    def _learn_outside_run(self) -> None:
        """Learn from the state, and leave it for the next step."""
        session = self._session
        session.last_state = self._learn(_Deadline(SECONDS_OUTSIDE_A_RUN, session.stop))

    def _learn(self, deadline: "_Deadline") -> ExportedState | None:
        """Learn from the state, and return it unless it cannot be read."""
        state = self._known
        self._known = None
        self._has_unread_secrets = False
        self._is_needed = False
        workspace = self._session.workspace
        try:
            state = state or export(Session(workspace, deadline), self._stack, decrypted=True)
            workspace.redactor.learn_state(secrets_in(state.text) | self._added)
        except Interrupted:
            self.problem = f"it was interrupted, or took over {deadline.seconds} s"
        except (AgentError, OSError) as error:
            self.problem = str(error)
        except (ValueError, RecursionError):
            self.problem = "it is not valid JSON"
        else:
            self.problem = ""
        return None if self.problem else state


class _Deadline(threading.Event):
    """An event that also counts as set after some time, or once `other` is set."""

    def __init__(self, seconds: float, other: threading.Event | None = None) -> None:
        super().__init__()
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self._other = other or threading.Event()

    def is_set(self) -> bool:
        return super().is_set() or self._other.is_set() or time.monotonic() >= self._end


def _is_diagnostic(event: bytes) -> bool:
    is_reported = b'"diagnosticEvent"' in event or b'"policyEvent"' in event
    return is_reported and b'"severity":"debug"' not in event


def secrets_in(state: str) -> set[str]:
    """Return the secrets in an exported state, and the plain values with a credential's name.

    A credential from the environment is plain text in the state, and may have been rotated since.
    """
    found: set[str] = set()

    def collect(node: dict[str, Any]) -> Any:
        if text := decrypted_json_of(node):
            value = json.loads(text, object_hook=collect)
            found.update(texts_of_secret(value))
            return value
        texts = ((name, value) for name, value in node.items() if isinstance(value, str))
        found.update(text for name, text in texts if is_credential_property(name))
        return node

    json.loads(state, object_hook=collect)
    return found


def texts_of_secret(value: Any) -> Iterator[str]:
    """Yield a secret value as text, and each of its keys that may be data."""
    yield value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    yield from filter(_DATA_KEY.fullmatch, _keys_in(value))


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value.keys() - {SIGNATURE_KEY}
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _keys_in(inner)
