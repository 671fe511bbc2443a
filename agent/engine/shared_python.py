"""Lists and removes packages of the Python that a project without a virtual environment uses.

pip installs such a project's dependencies outside the workspace, and never removes one by itself.
"""

import os
import subprocess
from typing import NamedTuple

from agent.engine.workspace import Workspace
from agent.errors import InstallFailed

_SECONDS = 300
_LIST = """
import importlib.metadata
for package in importlib.metadata.distributions():
    print(package.metadata["Name"], package.locate_file(""))
"""


class Package(NamedTuple):
    name: str
    folder: str


def packages(workspace: Workspace) -> set[Package] | None:
    """Return the shared Python's packages.

    Return None if the project does not use that Python, or if it does not run.
    """
    project = workspace.project
    if project.runtime != "python" or project.runtime_options.get("virtualenv"):
        return None
    try:
        lines = _python(workspace, "-c", _LIST).splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
    parts = (line.partition(" ") for line in lines)
    return {Package(name, folder) for name, _, folder in parts}


def uninstall(workspace: Workspace, added: set[Package]) -> None:
    names = sorted({package.name for package in added})
    try:
        _python(workspace, "-m", "pip", "uninstall", "--yes", *names)
    except (OSError, subprocess.SubprocessError):
        raise InstallFailed(
            "install failed: pip could not remove the last revision's packages"
        ) from None


def _python(workspace: Workspace, *arguments: str) -> str:
    env = {**os.environ, **workspace.env}
    command = [env.get("PULUMI_PYTHON_CMD") or "python3", *arguments]
    return subprocess.run(
        command, cwd="/", env=env, capture_output=True, text=True, check=True, timeout=_SECONDS
    ).stdout
