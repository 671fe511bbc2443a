"""Puts another artifact into a live workspace, and sets its configuration afresh."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent import stacks
from agent.config import ConfigItem
from agent.errors import NoStackSelected
from agent.project import Project
from agent.session import Session
from agent.stack_file import StackFile
from agent.stacks import StackChoice
from agent.target import replacing


@dataclass(frozen=True)
class Source:
    identity: str
    """Equal for sources with the same files."""
    subfolder: str
    stage: Callable[[Path], None]


class Loader:
    def __init__(self) -> None:
        self._loaded: tuple[str, str] | None = None
        self._own_stack_files: dict[str, bytes] = {}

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
        before, selected = workspace.project, workspace.stack
        encryption = StackFile(before.stack_file(selected)).encryption if selected else {}
        self._replace_files(session, source)
        # Until its configuration is whole again, nothing may run on the stack.
        workspace.stack = None
        same_project = _home_of(workspace.project) == _home_of(before)
        choice = choice or (StackChoice(selected) if selected and same_project else None)
        if choice is None and (config or environments):
            raise NoStackSelected("configuration needs a stack: name one in the request")
        installed = stacks.install_if_changed(session)
        if choice:
            unchanged = same_project and choice.name == selected
            try:
                self._reset_stack_file(
                    workspace.project, choice.name, encryption if unchanged else {}
                )
                if unchanged:
                    workspace.stack = choice.name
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
            source.stage(staged)
            project = Project.load(staged, source.subfolder)
            dependencies = project.dependencies()
            files = project.stack_file("any").parent.glob(f"Pulumi.*{project.file.suffix}")
            own_stack_files = {file.name: file.read_bytes() for file in files if file.is_file()}
        workspace.project = Project.load(workspace.root, source.subfolder)
        workspace.dependencies = dependencies
        self._loaded, self._own_stack_files = (source.identity, source.subfolder), own_stack_files

    def _reset_stack_file(self, project: Project, stack: str, encryption: dict[str, str]) -> None:
        path = project.stack_file(stack)
        path.unlink(missing_ok=True)
        if path.name in self._own_stack_files:
            path.write_bytes(self._own_stack_files[path.name])
        file = StackFile(path)
        # The artifact's own settings win, since its own secrets were encrypted under them.
        if encryption and not file.encryption:
            file.encryption = encryption
            file.save()


def _home_of(project: Project) -> tuple[str, object]:
    return project.name, project.settings.get("backend")
