"""Puts another artifact into a live workspace, and sets its configuration afresh."""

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
from agent.project.project_file import Home, Project
from agent.project.stack_file import StackFile


@dataclass(frozen=True)
class Source:
    identity: str
    """Equal for sources with the same files."""
    subfolder: str
    stage: Callable[[Path, Callable[[float], None]], None]
    """Fills a folder. It is given a way to sleep that raises once the call is cancelled."""


class Loader:
    def __init__(self) -> None:
        self._loaded: tuple[str, str] | None = None
        self._own_stack_files: dict[Path, bytes] = {}
        self._encryption: dict[tuple[Home, str], dict[str, str]] = {}

    def load(
        self,
        session: Session,
        source: Source,
        choice: StackChoice | None,
        config: Sequence[ConfigItem],
        environments: Sequence[str],
    ) -> bool:
        """Returns whether dependencies were installed."""
        workspace = session.workspace
        if choice:
            stacks.check_stack_name(choice.name)
        home, selected = workspace.project.home, workspace.stack
        for stack, path in workspace.stack_files.items():
            if stack[0] == home and (file := StackFile(path)).has_key:
                self._encryption[stack] = file.encryption
        self._replace_files(session, source)
        # Until its configuration is whole again, nothing may run on the stack.
        workspace.stack = None
        self._reset_stack_files(workspace)
        selected = selected if workspace.project.home == home else None
        choice = choice or (StackChoice(selected) if selected else None)
        if choice is None and (config or environments):
            raise NoStackSelected("configuration needs a stack: name one in the request")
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
        # Overwriting, since Pulumi and package managers make files that an artifact may later have.
        with replacing(workspace.root, overwrite=True) as staged:
            source.stage(staged, session.pause)
            session.pause(0)
            project = Project.load(staged, source.subfolder)
            dependencies = project.dependencies()
            own_stack_files = {
                workspace.root / file.relative_to(project.root): file.read_bytes()
                for file in project.root.rglob("Pulumi.*.*")
                if file.is_file()
            }
        workspace.project = Project.load(workspace.root, source.subfolder)
        workspace.dependencies = dependencies
        self._loaded, self._own_stack_files = (source.identity, source.subfolder), own_stack_files

    def _reset_stack_files(self, workspace: Workspace) -> None:
        """Puts back the artifact's own, and keeps each stack's encryption settings."""
        workspace.redactor.forget_config()
        for path in workspace.stack_files.values():
            path.unlink(missing_ok=True)
            if path in self._own_stack_files:
                path.write_bytes(self._own_stack_files[path])
        for home, stack in list(workspace.stack_files):
            if home == workspace.project.home:
                path = workspace.stack_files[home, stack] = workspace.project.stack_file(stack)
                _keep_encryption(StackFile(path), self._encryption.get((home, stack), {}))


def _keep_encryption(file: StackFile, before: dict[str, str]) -> None:
    """The artifact's own key wins, since its secrets are under it. So does a new provider."""
    provider = before.get("secretsprovider", "passphrase")
    if before and not file.has_key and file.encryption.get("secretsprovider") in (None, provider):
        file.encryption = before
        file.save()
