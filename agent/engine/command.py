"""Runs the `pulumi` program for the Automation API, in a way that can be stopped gracefully.

The SDK's own runner gives no access to the child process, so it cannot be sent a signal. A Pulumi
that is killed instead leaves its lock behind, and may lose state.
"""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from pulumi.automation import CommandResult, PulumiCommand
from semver import VersionInfo

from agent import lock_report
from agent.children import kill_session, signal_on_parent_death
from agent.engine.sdk import KnownVersionCommand
from agent.errors import AgentError, Interrupted, InvalidInput

OnLine = Callable[[str], Any]

_POLL_SECONDS = 0.05
_ENGINE_START_SECONDS = 10
_MAX_ARGUMENT_BYTES = 100_000


class CommandFailed(Exception):
    """Pulumi exited with an error.

    It replaces the SDK's errors, because their text holds all of Pulumi's output with no redaction.
    """

    def __init__(self, result: CommandResult) -> None:
        super().__init__(f"pulumi exited with status {result.code}")
        self.result = result


def installed_version() -> VersionInfo:
    if shutil.which("pulumi") is None:
        raise AgentError("pulumi is not on PATH: install it, or add the folder of `flumi tools`")
    try:
        version = PulumiCommand().version
    except Exception as error:
        raise AgentError(f"cannot use the pulumi on PATH: {error}") from error
    return version or VersionInfo(3)


class Command(KnownVersionCommand):
    """Runs Pulumi. Setting `stop` interrupts a running Pulumi once, and prevents new starts."""

    def __init__(self, version: VersionInfo, stop: threading.Event) -> None:
        super().__init__(os.path.abspath(shutil.which("pulumi") or "pulumi"), version)
        self.lock_holder = ""
        """The Pulumi process of the latest operation, as its lock names it: "host (pid N)"."""
        self._stop = stop

    def run(
        self,
        args: list[str],
        cwd: str,
        additional_env: Mapping[str, str],
        on_output: OnLine | None = None,
        on_error: OnLine | None = None,
        stdin: bytes = b"",
    ) -> CommandResult:
        if self._stop.is_set():
            raise Interrupted("interrupted")
        if any("\0" in arg or len(arg.encode()) > _MAX_ARGUMENT_BYTES for arg in args):
            raise InvalidInput(
                f"a name or message contains a NUL, or is longer than {_MAX_ARGUMENT_BYTES} bytes"
            )
        with ExitStack() as files:
            # Use files and not pipes, so that Pulumi can still write and finish if the agent is
            # killed.
            stdout, stderr = (
                _Output(files.enter_context(tempfile.TemporaryFile()), on_line)
                for on_line in (on_output, on_error)
            )
            source = files.enter_context(open(os.memfd_create("stdin"), "w+b"))
            source.write(stdin)
            source.seek(0)
            child = subprocess.Popen(
                [self.command, "--non-interactive", *args],
                cwd=cwd,
                env={**os.environ, **additional_env, "PULUMI_AUTOMATION_API": "true"},
                stdin=source,
                stdout=stdout.file,
                stderr=stderr.file,
                # In the agent's session, Pulumi would get Ctrl-C from both the terminal and the
                # agent. A second interrupt makes it exit without saving its state.
                start_new_session=True,
                preexec_fn=signal_on_parent_death(signal.SIGINT),
            )
            if event_log := _event_log_in(args):
                self.lock_holder = f"{socket.gethostname()} (pid {child.pid})"
                lock_report.record_lock_holder(self.lock_holder)
            self._supervise(child, event_log, [stdout, stderr], on_error)
            if event_log and child.returncode >= 0:
                lock_report.record_lock_holder("")
            # A Pulumi that was interrupted or killed may have left its plugins running.
            if self._stop.is_set() or child.returncode < 0:
                kill_session(child.pid)
            result = CommandResult(stdout.finish(), stderr.finish(), child.returncode)
        if result.code != 0:
            raise CommandFailed(result)
        return result

    def _supervise(
        self,
        child: "subprocess.Popen[bytes]",
        event_log: Path | None,
        outputs: list["_Output"],
        on_error: OnLine | None,
    ) -> None:
        """Forward the child's output until it exits, and interrupt it once if `stop` is set."""
        started, interrupted = time.monotonic(), False
        while not _wait_briefly(child):
            for output in outputs:
                output.forward_new_lines()
            if self._stop.is_set() and not interrupted:
                # Pulumi takes its lock before it sets up signal handling, so an early interrupt
                # would leave the lock behind. Its first event shows that it is ready.
                starting = event_log is not None and not _has_content(event_log)
                if not starting or time.monotonic() - started > _ENGINE_START_SECONDS:
                    child.send_signal(signal.SIGINT)
                    interrupted = True
                    if on_error:
                        on_error("Interrupting Pulumi; it will finish the steps that it has begun")


class _Output:
    """A file that Pulumi writes to. Each complete line is passed to a callback."""

    def __init__(self, file: IO[bytes], on_line: OnLine | None) -> None:
        self.file = file
        self._on_line = on_line
        self._data = bytearray()
        self._forwarded = 0

    def forward_new_lines(self) -> None:
        while chunk := os.pread(self.file.fileno(), 2**20, len(self._data)):
            self._data += chunk
        self._emit(self._data.rfind(b"\n", self._forwarded) + 1)

    def finish(self) -> str:
        self.forward_new_lines()
        self._emit(len(self._data))
        return self._data.decode(errors="replace")

    def _emit(self, end: int) -> None:
        if self._on_line and end > self._forwarded:
            text = self._data[self._forwarded : end].decode(errors="replace")
            self._forwarded = end
            for line in text.removesuffix("\n").split("\n"):
                self._on_line(line)


def _wait_briefly(child: "subprocess.Popen[bytes]") -> bool:
    """Wait up to one poll interval for the child to exit, and return whether it has."""
    if child.poll() is None:
        try:
            descriptor = os.pidfd_open(child.pid)
        except OSError:  # Old kernels do not have pidfd_open.
            time.sleep(_POLL_SECONDS / 5)
        else:
            poller = select.poll()
            poller.register(descriptor, select.POLLIN)
            poller.poll(_POLL_SECONDS * 1000)
            os.close(descriptor)
    return child.poll() is not None


def _event_log_in(args: list[str]) -> Path | None:
    return Path(args[args.index("--event-log") + 1]) if "--event-log" in args else None


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0
