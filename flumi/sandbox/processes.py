"""Child processes that log to a file and cannot outlive flumi."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from agent.children import signal_on_parent_death
from flumi.errors import FlumiError

# -P keeps a folder such as ./agent in the user's directory from shadowing flumi's packages.
PYTHON_MODULE = (sys.executable, "-P", "-m")
FLUMI = (*PYTHON_MODULE, "flumi")

_START_SECONDS = 90
_POLL_SECONDS = 0.05


class Process:
    """A child process. Create it on the main thread, since it dies with the thread that made it."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
        stops_gracefully: bool = False,
    ) -> None:
        """Start the process.

        With `stops_gracefully`, the process gets SIGTERM first, so it can end its children.
        """
        self._stops_gracefully = stops_gracefully
        self.name = name
        self.log = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                pass_fds=pass_fds,
                # Ctrl-C then reaches only flumi, which stops its children in order.
                start_new_session=True,
                preexec_fn=signal_on_parent_death(
                    signal.SIGTERM if stops_gracefully else signal.SIGKILL
                ),
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    def wait(self, seconds: float) -> int | None:
        """Return the exit status, or None if the process is still running after that long."""
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def check_running(self) -> None:
        if self._child.poll() is not None:
            raise self.failure()

    def failure(self) -> FlumiError:
        return FlumiError(
            f"{self.name} exited with status {self._child.returncode}: {self.log_tail()}"
        )

    def log_tail(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return " ".join(line.strip() for line in lines[-2:])[-600:] or "it printed nothing"

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            self.check_running()
            if time.monotonic() > deadline:
                raise FlumiError(
                    f"{self.name} is not ready after {_START_SECONDS} s: {self.log_tail()}"
                )
            time.sleep(_POLL_SECONDS)

    def kill(self) -> None:
        """End the process and every process that it started."""
        if self._stops_gracefully:
            self._child.terminate()
            self.wait(10)
        # After the process is reaped, its ID may belong to another process.
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
