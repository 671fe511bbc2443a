"""Child processes: none outlives its parent, and none is left a zombie."""

import ctypes
import os
import signal
from collections.abc import Callable
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_GET_CHILD_SUBREAPER = 37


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


def process_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def end_session(leader: int) -> None:
    """Kills what is left of the session that a child of ours led."""
    for pid in process_ids():
        with suppress(OSError):
            if os.getsid(pid) == leader:
                os.kill(pid, signal.SIGKILL)


def reap_orphans_if_ours() -> None:
    """As process 1, stays behind to reap orphans and pass signals on. It returns in a child.

    Reaping in the same process would steal the exit statuses that `subprocess` waits for.
    Call it before any thread is started.
    """
    adopts = ctypes.c_int(0)
    ctypes.CDLL(None).prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(adopts), 0, 0, 0)
    if os.getpid() != 1 and not adopts.value:
        return
    awaited = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    arm = signal_on_parent_death(signal.SIGTERM)
    if (worker := os.fork()) == 0:
        os.setsid()  # Or Ctrl-C would reach it twice.
        arm()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return
    while True:
        if (received := signal.sigwait(awaited)) != signal.SIGCHLD:
            os.kill(worker, received)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == worker:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(code if code >= 0 else 128 - code)
