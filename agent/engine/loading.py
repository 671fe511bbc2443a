"""Loads an artifact into a running agent's workspace, with the same result as in a new agent."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent import volumes
from agent.engine import stacks
from agent.engine.cleaning import Cleaner
from agent.engine.inspection import History, select_with_history
from agent.engine.session import Session
from agent.engine.stacks import StackChoice
from agent.engine.workspace import Workspace
from agent.errors import InvalidInput, NoStackSelected
from agent.fetch.target import replacing, take_source
from agent.project.config import ConfigItem
from agent.project.needs import omissions_to_report
from agent.project.omissions import Omission
from agent.project.path_filter import HashedPaths, hash_paths
from agent.project.project_file import Project, StackScope
from agent.project.stack_file import StackFile


@dataclass(frozen=True)
class SourceFiles:
    """The files to load: an artifact, a commit or an empty project."""

    identity: str
    """Two sources with the same identity have the same files. `agent init` records it too."""
    subfolder: str
    stage: Callable[[Path, Callable[[float], None]], Sequence[Omission] | None] = field(
        compare=False
    )
    """Writes the files to a folder, and returns what they lack of the source.

    Its second argument sleeps, and raises on cancellation.
    """
    paths: tuple[str, ...] | None = None
    """The patterns of a path filter, if the caller wants the hash of those files."""
    policy_packs: tuple[str, ...] = ()

    @property
    def project_choice(self) -> tuple[str, tuple[str, ...]]:
        """What decides which project the files give, and what it has to install."""
        return self.subfolder, self.policy_packs

    def project_in(self, root: Path) -> Project:
        return Project.load(root, *self.project_choice)


class Loader:
    """Loads sources, and remembers each stack's encryption settings from one load to the next."""

    def __init__(self, transient: Sequence[Path] = ()) -> None:
        """`transient` lists the folders that are deleted with the pod."""
        self._transient = transient
        self._cleaner: Cleaner | None = None
        self._identity = ""
        self._omitted: Sequence[Omission] = ()
        self._project: Project | None = None
        self._project_choice: tuple[str, tuple[str, ...]] | None = None
        self._artifact_stack_files: dict[Path, bytes] = {}
        self._encryption: dict[tuple[StackScope, str], dict[str, str]] = {}
        self._hashed: dict[SourceFiles, HashedPaths] = {}
        """It has at most one entry, for the source that arrived last."""
        self._history: History | None = None

    def take_history(self) -> History | None:
        """Return the history that the last load has read, and forget it."""
        history = self._history
        self._history = None
        return history

    def hashed_paths(self, source: SourceFiles) -> HashedPaths:
        """Return the hash of the files that the source's path filter selects, if it is known.

        Files are hashed only as they arrive, because installs and runs change them later.
        """
        return self._hashed.get(source, HashedPaths())

    def omissions(self, source: SourceFiles, unread: Sequence[str]) -> list[Omission]:
        """Return what the loaded source lacks, other than the files that `unread` matches."""
        assert self._project  # It is set by each load.
        return omissions_to_report(self._project, self._omitted, source.paths or (), unread)

    def load(
        self,
        session: Session,
        source: SourceFiles,
        choice: StackChoice | None,
        config: Sequence[ConfigItem],
        environments: Sequence[str],
        *,
        install: bool = True,
    ) -> bool:
        """Load the source and configure the stack. Return whether dependencies were installed."""
        workspace = session.workspace
        self._history = None
        if choice:
            stacks.check_stack_name(choice.name)
        scope = workspace.project.stack_scope
        selected = workspace.stack
        self._remember_keys(workspace)
        if self._cleaner is None:
            self._cleaner = self._take_over(workspace, source)
        cleaner = self._cleaner
        is_new = (self._identity, self._project_choice) != (source.identity, source.project_choice)
        if source.identity == self._identity:
            self._reuse_files(workspace, source, cleaner)
        else:
            self._replace_files(session, source, cleaner)
        self._project = workspace.project
        if workspace.project.stack_scope != scope:
            selected = None
        if choice and self._key_is_in_doubt(workspace.project, choice.name, cleaner):
            self._encryption.clear()  # Selecting the stack takes its key from its state.
        elif choice and choice.name == selected:
            choice = None
        try:
            self._reset_stack_files(workspace)
        finally:
            if is_new:
                cleaner.remember_files()
        if not (choice or selected) and (config or environments):
            raise NoStackSelected(
                "no stack is selected for this configuration: name one in the request"
            )
        installed = install and _install_if_changed(session, cleaner)
        try:
            if choice:
                is_current = choice.name == selected
                self._history = select_with_history(session, choice, is_current=is_current)
            else:
                workspace.stack = selected
            if workspace.stack:
                stacks.add_environments(session, environments)
                stacks.set_config(session, config)
        except BaseException:
            workspace.stack = None
            raise
        return installed

    def _take_over(self, workspace: Workspace, source: SourceFiles) -> Cleaner:
        """Count the files of `agent init` as loaded, with the edits that were made to them."""
        root = workspace.root
        identity, omitted = take_source(root)
        # Once a stack has been selected, its file may hold the values of earlier calls.
        if identity and not workspace.stack_files:
            self._identity = identity
            self._omitted = omitted
            self._artifact_stack_files = _stack_files_in(root, root)
            if identity == source.identity:
                self._hash(root, source)
        scratch = {folder.resolve() for folder in self._transient}
        volume = volumes.volume_of(root, scratch | volumes.mount_points())
        return Cleaner(workspace, disposable=volume in scratch)

    def _hash(self, root: Path, source: SourceFiles) -> None:
        self._hashed = {}
        if source.paths is not None:
            with suppress(OSError, InvalidInput):  # With no hash, the caller runs Pulumi.
                self._hashed[source] = hash_paths(source.project_in(root), source.paths)

    def _remember_keys(self, workspace: Workspace) -> None:
        for (scope, stack), path in workspace.stack_files.items():
            with suppress(InvalidInput):  # The next artifact may repair a malformed file.
                if scope == workspace.project.stack_scope and (file := StackFile(path)).has_key:
                    self._encryption[scope, stack] = file.encryption

    def _key_is_in_doubt(self, project: Project, stack: str, cleaner: Cleaner) -> bool:
        """Return True if the remembered encryption settings may not be this stack's any more."""
        # The stack may have been removed or given a new key while the pod was idle.
        if cleaner.disposable:
            return True
        # Stacks of one name in two organizations share a settings file, but not a key.
        others = (name for scope, name in self._encryption if scope == project.stack_scope)
        file = project.stack_file(stack)
        return any(name != stack and project.stack_file(name) == file for name in others)

    def _reuse_files(self, workspace: Workspace, source: SourceFiles, cleaner: Cleaner) -> None:
        """Reset the files of the source that is already loaded, and open its project."""
        if source.project_choice == self._project_choice:
            _undo_runs(workspace, cleaner)
            return
        source.project_in(workspace.root)  # A wrong folder must change nothing.
        _undo_runs(workspace, cleaner)
        if self._project_choice is not None:
            cleaner.undo_install()
        before = workspace.project
        workspace.project = source.project_in(workspace.root)
        self._project_choice = source.project_choice
        # After the install at the agent's start, a new lock file must not count as a change.
        if workspace.project != before or not workspace.installed_fingerprint:
            workspace.dependency_fingerprint = workspace.project.dependency_fingerprint()

    def _replace_files(self, session: Session, source: SourceFiles, cleaner: Cleaner) -> None:
        """Put another source in the workspace. Keep the last install if it still applies."""
        workspace = session.workspace
        # Allow overwriting, because the artifact may bring a file that an init container added.
        with replacing(workspace.root, overwrite=True) as staged:
            omitted = source.stage(staged, session.pause)
            session.pause(0)
            project = source.project_in(staged)
            self._hash(staged, source)
            dependencies = project.dependency_fingerprint()
            artifact_stack_files = _stack_files_in(project.root, workspace.root)
            _undo_runs(workspace, cleaner)
            installed = (path.relative_to(workspace.root) for path in cleaner.installed_paths)
            overlaps = any(os.path.lexists(staged / path) for path in installed)
            if overlaps or not dependencies or dependencies != workspace.installed_fingerprint:
                cleaner.undo_install()
        self._identity = ""  # If the next step fails, the files must not pass for the old ones.
        workspace.project = source.project_in(workspace.root)
        workspace.dependency_fingerprint = dependencies
        self._identity = source.identity
        self._project_choice = source.project_choice
        self._omitted = omitted or ()
        self._artifact_stack_files = artifact_stack_files

    def _reset_stack_files(self, workspace: Workspace) -> None:
        """Restore the stack files to what the artifact has, but keep their encryption settings."""
        workspace.redactor.forget_config()
        workspace.config_given.clear()
        for path in workspace.stack_files.values():
            path.unlink(missing_ok=True)
            if path in self._artifact_stack_files:
                path.write_bytes(self._artifact_stack_files[path])
        for scope, stack in list(workspace.stack_files):
            if scope == workspace.project.stack_scope:
                path = workspace.project.stack_file(stack)
                workspace.stack_files[scope, stack] = path
                _keep_encryption(StackFile(path), self._encryption.get((scope, stack), {}))


def load_in_place(
    session: Session,
    choice: StackChoice | None,
    config: Sequence[ConfigItem],
    environments: Sequence[str],
    *,
    install: bool = True,
) -> bool:
    """Prepare a project that the agent did not write, and so cannot reset."""
    installed = install and stacks.install_if_changed(session)
    if choice:
        stacks.select(session, choice)
    if config or environments:
        stacks.add_environments(session, environments)
        stacks.set_config(session, config)
    return installed


def _keep_encryption(file: StackFile, before: dict[str, str]) -> None:
    """Write the earlier encryption settings back, unless the artifact brings its own.

    A key in the artifact wins, because the artifact's secrets are encrypted with it. A different
    secrets provider in the artifact wins too.
    """
    provider = before.get("secretsprovider", "passphrase")
    if before and not file.has_key and file.encryption.get("secretsprovider") in (None, provider):
        file.encryption = before
        file.save()


def _undo_runs(workspace: Workspace, cleaner: Cleaner) -> None:
    # Deselect the stack, so that nothing can run on it until its configuration is complete again.
    workspace.stack = None
    cleaner.undo_runs()


def _install_if_changed(session: Session, cleaner: Cleaner) -> bool:
    if not session.workspace.needs_install:
        return False
    with cleaner.installing():
        stacks.install(session)
    cleaner.remember_files()
    return True


def _stack_files_in(folder: Path, root: Path) -> dict[Path, bytes]:
    """Read the stack files in `folder`. Each key is the path that the file will have in `root`."""
    files = filter(Path.is_file, folder.rglob("Pulumi.*.*"))
    return {root / file.relative_to(folder): file.read_bytes() for file in files}
