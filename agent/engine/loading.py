"""Loads another artifact into a running agent's workspace, and resets the configuration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.engine import stacks
from agent.engine.session import Session
from agent.engine.stacks import StackChoice
from agent.engine.workspace import Workspace
from agent.errors import NoStackSelected
from agent.fetch.target import replacing
from agent.project.config import ConfigItem
from agent.project.project_file import Project, StackScope
from agent.project.stack_file import StackFile


@dataclass(frozen=True)
class Source:
    """The files to load: an artifact, or an empty project."""

    identity: str
    """Two sources with the same identity have the same files."""
    subfolder: str
    stage: Callable[[Path, Callable[[float], None]], None]
    """Writes the files to a folder. Its second argument sleeps, and raises on cancellation."""


class Loader:
    """Loads sources, and remembers each stack's encryption settings from one load to the next."""

    def __init__(self) -> None:
        self._loaded: tuple[str, str] | None = None
        self._artifact_stack_files: dict[Path, bytes] = {}
        self._encryption: dict[tuple[StackScope, str], dict[str, str]] = {}

    def load(
        self,
        session: Session,
        source: Source,
        choice: StackChoice | None,
        config: Sequence[ConfigItem],
        environments: Sequence[str],
    ) -> bool:
        """Load the source and configure the stack. Return whether dependencies were installed."""
        workspace = session.workspace
        if choice:
            stacks.check_stack_name(choice.name)
        scope, selected = workspace.project.stack_scope, workspace.stack
        for stack, path in workspace.stack_files.items():
            if stack[0] == scope and (file := StackFile(path)).has_key:
                self._encryption[stack] = file.encryption
        self._replace_files(session, source)
        # Deselect the stack, so that nothing can run on it until its configuration is complete
        # again.
        workspace.stack = None
        self._reset_stack_files(workspace)
        selected = selected if workspace.project.stack_scope == scope else None
        choice = choice or (StackChoice(selected) if selected else None)
        if choice is None and (config or environments):
            raise NoStackSelected(
                "no stack is selected for this configuration: name one in the request"
            )
        installed = stacks.install_if_changed(session)
        if choice:
            try:
                if choice.name == selected:
                    workspace.stack = selected
                else:
                    stacks.select(session, choice)
                stacks.add_environments(session, environments)
                stacks.set_config(session, config)
            except BaseException:
                workspace.stack = None
                raise
        return installed

    def _replace_files(self, session: Session, source: Source) -> None:
        workspace = session.workspace
        if self._loaded == (source.identity, source.subfolder):
            return
        # Allow overwriting, because Pulumi and package managers create files that a later artifact
        # may also contain.
        with replacing(workspace.root, overwrite=True) as staged:
            source.stage(staged, session.pause)
            session.pause(0)
            project = Project.load(staged, source.subfolder)
            dependencies = project.dependency_fingerprint()
            artifact_stack_files = {
                workspace.root / file.relative_to(project.root): file.read_bytes()
                for file in project.root.rglob("Pulumi.*.*")
                if file.is_file()
            }
        workspace.project = Project.load(workspace.root, source.subfolder)
        workspace.dependency_fingerprint = dependencies
        self._loaded = (source.identity, source.subfolder)
        self._artifact_stack_files = artifact_stack_files

    def _reset_stack_files(self, workspace: Workspace) -> None:
        """Restore the stack files to what the artifact has, but keep their encryption settings."""
        workspace.redactor.forget_config()
        for path in workspace.stack_files.values():
            path.unlink(missing_ok=True)
            if path in self._artifact_stack_files:
                path.write_bytes(self._artifact_stack_files[path])
        for scope, stack in list(workspace.stack_files):
            if scope == workspace.project.stack_scope:
                path = workspace.stack_files[scope, stack] = workspace.project.stack_file(stack)
                _keep_encryption(StackFile(path), self._encryption.get((scope, stack), {}))


def _keep_encryption(file: StackFile, before: dict[str, str]) -> None:
    """Write the earlier encryption settings back, unless the artifact brings its own.

    A key in the artifact wins, because the artifact's secrets are encrypted with it. A different
    secrets provider in the artifact wins too.
    """
    provider = before.get("secretsprovider", "passphrase")
    if before and not file.has_key and file.encryption.get("secretsprovider") in (None, provider):
        file.encryption = before
        file.save()
