"""Ties a child process's life to its parent's."""

import ctypes
import os
import signal
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def signal_on_parent_death(signum: signal.Signals) -> Callable[[], None]:
    """A `preexec_fn` that has the kernel signal the child even if we die by SIGKILL.

    The kernel watches the starting *thread*, so that thread must outlive the child.
    """
    prctl = ctypes.CDLL(None).prctl  # Looked up now: the loader is not safe after a fork.
    parent = os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signum), 0, 0, 0)
        if os.getppid() != parent:  # It died before the line above.
            os._exit(1)

    return arm
