"""Who may hold a lock, kept where it can be read once the agent and Pulumi are both dead.

In a pod that is the container's termination message. No manager need be alive to hear it.
"""

import os
from contextlib import suppress
from pathlib import Path

FILE_VARIABLE = "FLUMI_LOCK_HOLDER_FILE"

_PREFIX = "a lock may be held by "


def leave(holder: str) -> None:
    """With no holder, takes them back."""
    if path := os.environ.get(FILE_VARIABLE):
        with suppress(OSError):  # The manager nearly always knows the holder as well.
            Path(path).write_text(holder and _PREFIX + holder)


def holder_in(message: str) -> str:
    return message.removeprefix(_PREFIX) if message.startswith(_PREFIX) else ""
