"""Pure functions that summarize the state of a Program or Stack for display."""

import re
from typing import NamedTuple

from kube import conditions
from kube.objects import Json

AWAITING_APPROVAL = "AwaitingApproval"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONG_HASH = re.compile(r"(?<=[0-9a-f]{12})[0-9a-f]{28,}")


class State(NamedTuple):
    name: str
    """One word, such as Ready or Stalled."""
    reason: str
    message: str


def state_of(obj: Json) -> State:
    status, metadata = obj.get("status") or {}, obj["metadata"]
    ready = conditions.find(status, conditions.READY)
    if status.get("observedGeneration") != metadata["generation"] or not ready:
        return State(
            "Pending", "", f"waiting for a manager to see generation {metadata['generation']}"
        )
    stalled, working = (
        found if (found := conditions.find(status, kind)).get("status") == "True" else {}
        for kind in (conditions.STALLED, conditions.RECONCILING)
    )
    cause = stalled or working or ready
    if stalled:
        name = "Stalled"
    elif obj.get("spec", {}).get("suspend") and "currentUpdate" not in status:
        name = "Suspended"
    elif cause["reason"] == AWAITING_APPROVAL:
        name = AWAITING_APPROVAL
    elif "deletionTimestamp" in metadata:
        name = "Deleting"
    elif cause["reason"] in ("RetryingAfterFailure", "PreviewFailed"):
        name = "Retrying"
    else:
        name = "Ready" if ready["status"] == "True" else "Reconciling"
    return State(name, cause["reason"], cause["message"])


def printable(text: str) -> str:
    """Escape control characters, so that a program's output cannot control the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    """Make the text one printable line, and shorten long hashes to 12 digits."""
    lines = (" ".join(line.split()) for line in text.splitlines() if line.strip())
    return _LONG_HASH.sub("", literal(re.sub(r"([.:;]);", r"\1", "; ".join(lines))))


def literal(name: str) -> str:
    """Show every character of a name, even a line break or one that reorders the text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)
