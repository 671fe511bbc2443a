"""Makes sure that child processes do not outlive their parent, and do not stay as zombies."""

import ctypes
import os
import signal
from collections.abc import Callable
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_GET_CHILD_SUBREAPER = 37


def signal_on_parent_death(signum: signal.Signals) -> Callable[[], None]:
    """Return a `preexec_fn` that makes the kernel signal the child when this process dies.

    That works even if this process dies by SIGKILL. The kernel watches the *thread* that started
    the child, so that thread must outlive the child.
    """
    # Look the function up before the fork, because the dynamic loader is not safe to use after it.
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signum), 0, 0, 0)
        if os.getppid() != parent:  # The parent died before prctl took effect.
            os._exit(1)

    return arm


def process_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def kill_session(leader: int) -> None:
    """Kill every process that is still in the session that the child `leader` started."""
    killed: set[int] = set()
    # A process may start another just before it is killed, so look again until none is new.
    while members := {pid for pid in process_ids() if _session_of(pid) == leader} - killed:
        for pid in members:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed |= members


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def fork_reaper_if_init() -> None:
    """If this process adopts orphans, as process 1 does, fork and return only in the child.

    The parent stays to reap orphans and to forward signals to the child. One process cannot do both
    jobs, because reaping would take the exit statuses that `subprocess` waits for. Call this
    function before any thread is started.
    """
    is_subreaper = ctypes.c_int(0)
    ctypes.CDLL(None).prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(is_subreaper), 0, 0, 0)
    if os.getpid() != 1 and not is_subreaper.value:
        return
    awaited = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    arm = signal_on_parent_death(signal.SIGTERM)
    if (worker := os.fork()) == 0:
        os.setsid()  # Otherwise Ctrl-C would reach the child both directly and through the parent.
        arm()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return
    while True:
        if (received := signal.sigwait(awaited)) != signal.SIGCHLD:
            os.kill(worker, received)
        _reap_children(worker)


def _reap_children(worker: int) -> None:
    """Reap every child that has ended. If the worker is one, exit with its status."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return
        if pid == worker:
            code = os.waitstatus_to_exitcode(status)
            os._exit(code if code >= 0 else 128 - code)
