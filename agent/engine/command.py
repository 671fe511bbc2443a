"""Runs the `pulumi` program for the Automation API, in a way that can be stopped gracefully.

The SDK's own runner gives no access to the child process, so it cannot be sent a signal. A Pulumi
that is killed instead leaves its lock behind, and may lose state.
"""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

from semver import VersionInfo

from agent import lock_report
from agent.children import kill_session, signal_on_parent_death
from agent.engine.output import OnLine, OutputFile
from agent.engine.stopping import GRACE_VARIABLE, Stopper, event_log_in, grace_seconds
from agent.errors import Interrupted, InvalidInput, Killed

_POLL_SECONDS = 0.05
_MAX_ARGUMENT_BYTES = 100_000
_LOCK_NOT_REMOVED = "there was a problem deleting the lock"


class CommandResult(NamedTuple):
    stdout: str
    stderr: str
    code: int


class CommandFailed(Exception):
    """Pulumi exited with an error.

    It replaces the SDK's errors, because their text holds all of Pulumi's output with no redaction.
    """

    def __init__(self, result: CommandResult) -> None:
        super().__init__(f"pulumi exited with status {result.code}")
        self.result = result


class PulumiRunner:
    """Runs Pulumi. Setting `stop` stops a running Pulumi, and prevents new starts."""

    def __init__(self, version: VersionInfo, stop: threading.Event) -> None:
        self.command = os.path.abspath(shutil.which("pulumi") or "pulumi")
        self.version = version
        self.lock_holder = ""
        """The Pulumi process of the latest operation, as its lock names it: "host (pid N)"."""
        self.force = threading.Event()
        """With this set too, `stop` kills Pulumi without a grace period."""
        self._stop = stop
        self._grace = grace_seconds()

    def run(
        self,
        args: list[str],
        cwd: str,
        additional_env: Mapping[str, str],
        on_output: OnLine | None = None,
        on_error: OnLine | None = None,
        stdin: bytes = b"",
    ) -> CommandResult:
        """Run Pulumi until it exits. Raise `CommandFailed` unless it has succeeded."""
        if self._stop.is_set():
            raise Interrupted("interrupted")
        if any("\0" in arg or len(arg.encode()) > _MAX_ARGUMENT_BYTES for arg in args):
            raise InvalidInput(
                f"a name or message contains a NUL, or is longer than {_MAX_ARGUMENT_BYTES} bytes"
            )
        with ExitStack() as files:
            # Use files and not pipes, so that Pulumi can still write and finish if the agent is
            # killed.
            stdout = OutputFile(files.enter_context(tempfile.TemporaryFile()), on_output)
            stderr = OutputFile(files.enter_context(tempfile.TemporaryFile()), on_error)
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
            if event_log := event_log_in(args):
                self.lock_holder = lock_report.holder_name(child.pid)
                lock_report.record_lock_holder(self.lock_holder)
            self._supervise(child, args, [stdout, stderr], on_error)
            # An operation's output is only text to show. That of other commands is parsed.
            text_of = OutputFile.shortened if event_log else OutputFile.whole
            result = CommandResult(text_of(stdout), text_of(stderr), child.returncode)
        # Pulumi exits with status 0 even if it could not remove its lock. That counts as a failure,
        # so that the caller retries, and removes the lock.
        if result.code != 0 or (event_log and _LOCK_NOT_REMOVED in result.stderr):
            raise CommandFailed(result)
        if event_log:
            lock_report.record_lock_holder("")
        return result

    def _supervise(
        self,
        child: "subprocess.Popen[bytes]",
        args: list[str],
        outputs: list[OutputFile],
        on_error: OnLine | None,
    ) -> None:
        """Forward the child's output until it exits, and stop it if `stop` is set."""
        stopper = Stopper(child, args, stop=self._stop, grace=self._grace, force=self.force)
        try:
            while not _wait_briefly(child):
                for output in outputs:
                    output.forward_new_lines()
                if (news := stopper.step()) and on_error:
                    on_error(news)
        except Exception:
            # Callers remove the lock of a run that has ended, so Pulumi must not outlive the run.
            self._stop.set()
            while not _wait_briefly(child):
                stopper.step()
            raise
        finally:
            # A Pulumi that was interrupted or has crashed may have left its plugins running.
            if child.returncode is not None and (child.returncode or self._stop.is_set()):
                kill_session(child.pid)
        for output in outputs:
            output.forward_the_rest()
        if stopper.has_killed and child.returncode < 0:
            if self.force.is_set():
                raise Killed("Pulumi was killed on request, without waiting for its steps")
            raise Killed(
                f"Pulumi did not stop within its grace period of {self._grace} s, so it was killed."
                f" To allow more time, set {GRACE_VARIABLE}"
            )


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
