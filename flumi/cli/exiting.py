"""Turns a signal into SystemExit, so that every `finally` block runs and cleans up."""

import os
import signal
import sys
import threading
from types import FrameType
from typing import NoReturn

_RESEND_SECONDS = 0.05


class _SignalExit(SystemExit):
    def __init__(self, signum: int) -> None:
        super().__init__(128 + signum)
        self.signum = signum


def exit_on_signals() -> None:
    sys.unraisablehook = _resend_lost_signal
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, exit_for_signal)


def exit_for_signal(signum: int, _: FrameType | None) -> NoReturn:
    raise _SignalExit(signum)


def _resend_lost_signal(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised inside a finalizer, and every import runs one."""
    if isinstance(error := dropped.exc_value, _SignalExit):
        # If it were sent at once, it would be dropped in this hook too.
        timer = threading.Timer(_RESEND_SECONDS, os.kill, (os.getpid(), error.signum))
        timer.daemon = True
        timer.start()
    else:
        sys.__unraisablehook__(dropped)
