"""Remembers what installs and runs add to a workspace, so that a later run does not see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.engine import shared_python
from agent.engine.workspace import Workspace
from agent.fetch.leftovers import Originals, remove, unrecorded


class Cleaner:
    """Undoes runs and installs. It leaves each file that predates it, such as an init container's.

    A workspace is `disposable` if it is deleted with its pod. Any other may hold a person's work,
    so only bytecode and the files of the agent's own installs are removed from it. A file of the
    source that a run has removed comes back in both, since Pulumi would delete its resources.
    """

    def __init__(self, workspace: Workspace, *, disposable: bool) -> None:
        self._workspace = workspace
        self.disposable = disposable
        self._kept = unrecorded(workspace.root)
        self._originals: Originals | None = None
        self._installed_packages: set[shared_python.Package] = set()
        self.installed_paths: set[Path] = set()

    def remember_files(self) -> None:
        """Take the workspace as it is now as the state that `undo_runs` returns to."""
        self._kept = unrecorded(self._workspace.root)
        if self._originals:
            self._originals.close()
            self._originals = None
        self._originals = Originals(self._workspace.root)

    def undo_runs(self) -> None:
        """Remove what runs have added since `remember_files`, and restore the source's files."""
        added = unrecorded(self._workspace.root) - self._kept
        remove(path for path in added if self.disposable or path.name == "__pycache__")
        if self._originals:
            self._originals.restore(only_removed=not self.disposable)

    @contextmanager
    def installing(self) -> Iterator[None]:
        """Note what the install in the block adds, even if it fails."""
        workspace = self._workspace
        self.undo_install()  # An earlier attempt may have failed halfway.
        paths = unrecorded(workspace.root)
        packages = shared_python.packages(workspace) if self.disposable else None
        try:
            yield
        finally:
            self.installed_paths = unrecorded(workspace.root) - paths
            if packages is not None:
                self._installed_packages = (shared_python.packages(workspace) or set()) - packages

    def undo_install(self) -> None:
        """Remove the files and packages that the last install added.

        Package managers keep what they no longer need, and trust their earlier builds.
        """
        self._workspace.installed_fingerprint = None
        if self._installed_packages:
            shared_python.uninstall(self._workspace, self._installed_packages)
        remove(self.installed_paths & unrecorded(self._workspace.root))
        self.installed_paths = set()
        self._installed_packages = set()
