"""Stops a Pulumi process: interrupts it once, and kills it if it outlasts the grace period."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

from agent.errors import InvalidInput

GRACE_VARIABLE = "FLUMI_INTERRUPT_GRACE_SECONDS"
# This is less than a workspace pod's termination grace period, so that the agent can still report.
DEFAULT_GRACE_SECONDS = 540

_ENGINE_START_SECONDS = 10


def grace_seconds() -> int:
    text = os.environ.get(GRACE_VARIABLE) or str(DEFAULT_GRACE_SECONDS)
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise InvalidInput(
            f"{GRACE_VARIABLE} must be a whole number from 1 to 999999999, not {text[:20]!r}"
        )
    return int(text)


class Stopper:
    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        stop: threading.Event,
        event_log: Path | None,
        grace: int,
    ) -> None:
        self.has_killed = False
        self._child = child
        self._stop = stop
        self._event_log = event_log
        self._grace = grace
        self._started_at = time.monotonic()
        self._interrupted_at: float | None = None

    def step(self) -> str:
        """Send the signal that is due, if one is. Return a line that reports it, or ""."""
        if not self._stop.is_set() or self.has_killed:
            return ""
        if self._interrupted_at is None:
            if self._is_starting():
                return ""
            self._child.send_signal(signal.SIGINT)
            self._interrupted_at = time.monotonic()
            return f"Interrupting Pulumi; it has {self._grace} s to finish the steps that it began"
        if time.monotonic() - self._interrupted_at < self._grace:
            return ""
        self._child.kill()
        self.has_killed = True
        return f"Killing Pulumi, which has not stopped in {self._grace} s"

    def _is_starting(self) -> bool:
        # Pulumi takes its lock before it sets up signal handling, so an early interrupt would leave
        # the lock behind. Its first event shows that it is ready.
        log = self._event_log
        if log is None or time.monotonic() - self._started_at > _ENGINE_START_SECONDS:
            return False
        return not (log.exists() and log.stat().st_size > 0)
