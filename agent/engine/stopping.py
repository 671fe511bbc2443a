"""Stops a Pulumi process: interrupts it once, and kills it if it outlasts the grace period."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

from agent.engine.event_log import payloads
from agent.errors import InvalidInput

GRACE_VARIABLE = "FLUMI_INTERRUPT_GRACE_SECONDS"
# This is less than a workspace pod's termination grace period, so that the agent can still report.
DEFAULT_GRACE_SECONDS = 540

_START_SECONDS = 10
"""The longest that an interrupt is put off for an engine that has not started."""


def grace_seconds() -> int:
    text = os.environ.get(GRACE_VARIABLE) or str(DEFAULT_GRACE_SECONDS)
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise InvalidInput(
            f"{GRACE_VARIABLE} must be a whole number from 1 to 999999999, not {text[:20]!r}"
        )
    return int(text)


def event_log_in(args: list[str]) -> Path | None:
    return Path(args[args.index("--event-log") + 1]) if "--event-log" in args else None


class Stopper:
    """Sends one Pulumi process the signals that stop it, each at a time when that is safe.

    Pulumi handles an interrupt only while its engine runs. At any other time an interrupt ends it
    at once, even if it holds the lock or is writing state.
    """

    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        args: list[str],
        stop: threading.Event,
        grace: int,
        force: threading.Event,
    ) -> None:
        self.has_killed = False
        self._child = child
        self._stop = stop
        self._force = force
        self._event_log = event_log_in(args)
        self._locks_without_engine = args[:2] == ["stack", "rm"] or "--create" in args
        self._grace = grace
        self._stop_seen_at: float | None = None
        self._grace_began_at: float | None = None

    def step(self) -> str:
        """Send the signal that is due, if one is. Return a line that reports it, or ""."""
        if not self._stop.is_set() or self.has_killed:
            return ""
        if self._force.is_set():
            return self._kill("Killing Pulumi on request")
        if self._stop_seen_at is None:
            self._stop_seen_at = time.monotonic()
        if self._grace_began_at is None:
            if time.monotonic() - self._stop_seen_at <= _START_SECONDS and self._awaits_engine():
                return ""
            self._grace_began_at = time.monotonic()
            if self._locks_without_engine:
                return f"Pulumi may hold the stack's lock; it has {self._grace} s to finish"
            if self._event_log and any(payloads(self._event_log, "summaryEvent")):
                return f"Pulumi has ended its steps; it has {self._grace} s to save its state"
            self._child.send_signal(signal.SIGINT)
            return f"Interrupting Pulumi; it has {self._grace} s to finish the steps that it began"
        if time.monotonic() - self._grace_began_at < self._grace:
            return ""
        return self._kill(f"Killing Pulumi, which has not stopped in {self._grace} s")

    def _kill(self, news: str) -> str:
        self._child.kill()
        self.has_killed = True
        return news

    def _awaits_engine(self) -> bool:
        """Return True if this is an operation whose engine has not yet logged an event."""
        log = self._event_log
        return log is not None and not (log.exists() and log.stat().st_size > 0)
