"""Records which Pulumi process may hold a stack's lock, in a file that outlasts the agent.

In a pod, that file is the container's termination message. A manager can read it after the agent
and Pulumi have both died, even if no manager was running at the time.
"""

import os
import socket
from contextlib import suppress
from pathlib import Path

from agent.children import process_ids

FILE_VARIABLE = "FLUMI_LOCK_HOLDER_FILE"

_PREFIX = "a lock may be held by "


def holder_name(pid: int) -> str:
    """Return the name that Pulumi's lock gives to a process of this host."""
    return f"{socket.gethostname()} (pid {pid})"


def without_living(dead_holders: str) -> str:
    """Drop each line that names a running Pulumi, which has got a dead process's id again."""
    holders = dead_holders.splitlines()
    living = {
        name for pid in process_ids() if (name := holder_name(pid)) in holders and _is_pulumi(pid)
    }
    return "\n".join(holder for holder in holders if holder not in living)


def _is_pulumi(pid: int) -> bool:
    try:
        _, name, state, *_ = Path(f"/proc/{pid}/stat").read_bytes().split()
    except (OSError, ValueError):
        return False
    return name == b"(pulumi)" and state != b"Z"  # A zombie has ended, but is not yet reaped.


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
