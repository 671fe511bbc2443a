"""One caller's use of Pulumi in a workspace. Calls block, and one event interrupts them all."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agent.engine.command import CommandFailed, PulumiRunner
from agent.engine.diagnosis import diagnose
from agent.engine.event_log import Event
from agent.engine.exported_state import ExportedState
from agent.engine.missing_runtimes import blame_toolchain
from agent.engine.output import OnLine
from agent.engine.run_log import RunLog
from agent.engine.workspace import Workspace
from agent.errors import Interrupted, InvalidInput, StackNotFound

if TYPE_CHECKING:
    from pulumi.automation import LocalWorkspace


class Session:
    def __init__(
        self, workspace: Workspace, stop: threading.Event, on_line: OnLine | None = None
    ) -> None:
        self.workspace = workspace
        self.stop = stop
        self.command = PulumiRunner(workspace.version, stop)
        self._on_line = on_line
        self.log = RunLog()
        self.last_state: ExportedState | None = None
        """The last read of the state, until an operation starts. A later step may use it again."""
        self.masking_problem = ""
        """Why the last operation's secrets are not all known, or "" if they are."""
        self.mask_event: Callable[[Event], Event] = workspace.redactor.json_value
        """Each operation replaces this with the masking that suits its own events."""

    def automation(self) -> "LocalWorkspace":
        from agent.engine import sdk

        return sdk.local_workspace(self.workspace.project.folder, self.workspace.env, self.command)

    def pulumi(self, *args: str, stdin: bytes = b"") -> str:
        """Run Pulumi directly, for commands that the Automation API lacks or runs unsafely."""
        folder = str(self.workspace.project.folder)
        with self.diagnosing():
            try:
                return self.command.run(list(args), folder, self.workspace.env, stdin=stdin).stdout
            except CommandFailed as failure:
                # What such a command prints is data, and may be a part of the decrypted state.
                raise CommandFailed(failure.result._replace(stdout="")) from None

    def pause(self, seconds: float) -> None:
        """Sleep for that long, but raise `Interrupted` as soon as the session is stopped."""
        if self.stop.wait(seconds):
            raise Interrupted("interrupted")

    def show(self, line: str) -> None:
        """Report a line of progress, with secrets masked."""
        if self._on_line:
            masked = self.workspace.redactor.text(line)
            self._on_line(masked)
            self.log.add(masked)

    @contextmanager
    def diagnosing(
        self, event_log: Path | None = None, mask: Callable[[str], str] | None = None
    ) -> Iterator[None]:
        """Turn a failed Pulumi command inside the block into an error that explains it."""
        try:
            yield
        except CommandFailed as failure:
            # Any other signal than the agent's own interrupt gave Pulumi no time to save.
            code = failure.result.code
            if self.stop.is_set() and (code >= 0 or code == -signal.SIGINT):
                raise Interrupted("interrupted; Pulumi was given time to save its state") from None
            workspace = self.workspace
            version = str(workspace.version)
            error = diagnose(failure.result, event_log, version, mask or workspace.redactor.text)
            # Someone else removed the stack after it was selected.
            if event_log and isinstance(error, StackNotFound):
                workspace.stack = None
            raise blame_toolchain(error, workspace) from None


def check_name(what: str, name: str) -> None:
    """Refuse a name that is empty, or that Pulumi would mistake for a flag."""
    if not name.strip():
        raise InvalidInput(f"{what} is empty")
    if name.startswith("-"):
        raise InvalidInput(f"{what} {name!r} must not start with a dash")
