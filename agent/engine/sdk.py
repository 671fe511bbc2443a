"""Everything that depends on private parts of the Pulumi SDK.

Check this file against the SDK's source whenever the version in pyproject.toml changes. The rest of
the agent uses only the SDK's public interface.

Importing the SDK takes longer than starting Pulumi, so import this module only where it is used.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from pulumi.automation import EngineEvent, LocalWorkspace, PulumiCommand, Stack, SummaryEvent
from pulumi.automation._stack import StackInitMode

from agent.engine.command import PulumiRunner


def local_workspace(folder: Path, env: Mapping[str, str], command: PulumiRunner) -> LocalWorkspace:
    return LocalWorkspace(work_dir=str(folder), env_vars=env, pulumi_command=_for_sdk(command))


def _for_sdk(command: PulumiRunner) -> PulumiCommand:
    """Let the runner stand in for the SDK's own.

    The SDK uses only a command's `run` and `version`, and the three fields of its result.
    """
    return cast("PulumiCommand", command)


def existing_stack(
    name: str,
    *,
    folder: Path,
    env: Mapping[str, str],
    command: PulumiRunner,
    event_log: Path,
    message: str,
) -> Stack:
    """Return a `Stack` that starts Pulumi only once for each operation.

    The SDK's own class also starts Pulumi to select the stack, and to read its outputs and history
    afterwards. This one does not, so the stack must exist, and its results have no outputs and no
    summary. Pulumi writes its engine events to `event_log`, and the SDK does not read them.
    """
    workspace = _Workspace(work_dir=str(folder), env_vars=env, pulumi_command=_for_sdk(command))
    workspace.event_log = event_log
    workspace.message = message
    return _Stack(name, workspace, StackInitMode.SELECT)


class _Workspace(LocalWorkspace):
    event_log: Path
    message: str

    def select_stack(self, stack_name: str) -> None:
        """Do nothing, because every operation names its stack with --stack."""

    def serialize_args_for_op(self, stack_name: str) -> list[str]:
        # The flag and the message are one argument, so a message cannot be mistaken for a flag.
        return ["--exec-agent=flumi", *([f"--message={self.message}"] if self.message else [])]


class _Stack(Stack):
    def _setup_event_log(self, command: str, on_event: Any, pulumi_version: str) -> Any:
        # The SDK's preview() fails unless it has seen a summary event, so give it an empty one.
        # The agent reads the real summary from the event log.
        on_event(EngineEvent(0, 0, summary_event=SummaryEvent(False, 0, {}, {})))
        return str(cast("_Workspace", self.workspace).event_log), None, None, None, None

    def outputs(self) -> Any:
        return {}

    def info(self, show_secrets: bool = True) -> Any:
        return {}
