"""Records which Pulumi process may hold a stack's lock, in a file that outlasts the agent.

In a pod, that file is the container's termination message. A manager can read it after the agent
and Pulumi have both died, even if no manager was running at the time.
"""

import os
from contextlib import suppress
from pathlib import Path

FILE_VARIABLE = "FLUMI_LOCK_HOLDER_FILE"

_PREFIX = "a lock may be held by "


def record_lock_holder(holder: str) -> None:
    """Record who may hold the lock. An empty holder clears the record."""
    if path := os.environ.get(FILE_VARIABLE):
        # A failed write is not fatal: the manager nearly always learns the holder from the agent's
        # replies too.
        with suppress(OSError):
            Path(path).write_text(holder and _PREFIX + holder)


def holder_in(message: str) -> str:
    """Return the lock holder that a termination message names, or "" if it names none."""
    return message.removeprefix(_PREFIX) if message.startswith(_PREFIX) else ""
