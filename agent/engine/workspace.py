"""A project on disk, and the state that the agent keeps between operations on it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from semver import VersionInfo

from agent.cache import FOLDER_VARIABLE
from agent.cache.downloads import CachedDownloads
from agent.engine.version import installed_version
from agent.errors import NoStackSelected
from agent.mounted_values import value_files
from agent.project.backends import relative_state_folder
from agent.project.project_file import Project, StackScope
from agent.redaction import NamedValue, Redactor

# Pulumi runs in the project's folder, so relative paths in these variables are made absolute.
_PATH_VARIABLES = ("PULUMI_HOME", "PULUMI_CONFIG_PASSPHRASE_FILE")

_DEFAULT_ENV = {
    "PULUMI_SKIP_UPDATE_CHECK": "true",
    "PYTHONHASHSEED": "0",  # A Python program's sets then have the same order in every preview.
}


class Workspace:
    """The folder that the agent works in, with its project and its selected stack."""

    def __init__(
        self,
        root: Path,
        subfolder: str = "",
        *,
        env: Mapping[str, str] = {},
        secret_variables: Iterable[str] = (),
        secret_folders: Iterable[Path] = (),
        log_level: int = 0,
        version: VersionInfo | None = None,
    ) -> None:
        self.root = root.resolve()
        self.project = Project.load(self.root, subfolder)
        self.version = version or installed_version()
        self.env = {**_DEFAULT_ENV, **_absolute_paths(os.environ), **env}
        self.log_level = log_level
        variables = {**os.environ, **env}
        self.cache: CachedDownloads | None = None
        if variables.get(FOLDER_VARIABLE):
            self.cache = CachedDownloads(variables | self.env)
        self.redactor = Redactor()
        self.redactor.learn_environment(variables, secret_variables, _values_in(secret_folders))
        self.stack: str | None = None
        self.state_has_secrets: bool | None = None
        """Whether the selected stack's state had secrets when it was last read. None is unknown."""
        self.stack_files: dict[tuple[StackScope, str], Path] = {}
        """The settings file of every stack that has been selected so far."""
        self.dependency_fingerprint = self.project.dependency_fingerprint()
        """Taken before any install, so that lock files added by an install are not a change."""
        self.installed_fingerprint: str | None = None
        """The dependency fingerprint at the last successful install."""
        self.config_given: set[str] = set()
        """A hash of each configuration item and environment that callers have set."""
        self.ciphertexts: tuple[dict[str, str], dict[str, str]] = ({}, {})
        """The encryption settings last used, and the ciphertext of each secret under them."""

    @property
    def needs_install(self) -> bool:
        """Whether the project has dependencies, and they differ from those last installed."""
        return self.dependency_fingerprint not in (None, self.installed_fingerprint)

    def backend_url(self) -> str:
        backend = self.project.settings.get("backend")
        own = str(backend.get("url", "")) if isinstance(backend, dict) else ""
        return {**os.environ, **self.env}.get("PULUMI_BACKEND_URL") or own

    def selected_stack(self) -> str:
        if self.stack is None:
            raise NoStackSelected("no stack is selected: call SelectStack first")
        return self.stack


def _values_in(folders: Iterable[Path]) -> list[NamedValue]:
    files = (file for folder in folders for file in value_files(folder))
    return [NamedValue(file.name, file.read_text(errors="replace")) for file in files]


def _absolute_paths(env: Mapping[str, str]) -> dict[str, str]:
    paths = {name: os.path.abspath(env[name]) for name in _PATH_VARIABLES if env.get(name)}
    paths["PATH"] = os.pathsep.join(map(os.path.abspath, os.get_exec_path(env)))
    if (place := relative_state_folder(env.get("PULUMI_BACKEND_URL", ""))) is not None:
        folder, mark, options = place.partition("?")
        paths["PULUMI_BACKEND_URL"] = f"file://{os.path.abspath(folder)}{mark}{options}"
    return paths
