"""The programs that a project needs besides Pulumi itself, and whether they are installed."""

import os
import shutil
from collections.abc import Mapping

from agent.project.project_file import Project

_PROGRAMS = {
    **{name: name for name in ("uv", "poetry", "bun", "go", "dotnet", "java")},
    "nodejs": "node",
    "python": "python3",
}
TOOLCHAIN_OF_PROGRAM = {
    **{program: toolchain for toolchain, program in _PROGRAMS.items()},
    **dict.fromkeys(("npm", "pnpm", "yarn"), "nodejs"),
    **dict.fromkeys(("mvn", "gradle"), "java"),
}
_PYTHON_LOCK_FILES = {"uv.lock": "uv", "poetry.lock": "poetry"}


def toolchain_of(project: Project) -> str:
    """Return the project's runtime, or uv or poetry for a Python project that uses one of them."""
    if project.runtime != "python":
        return project.runtime
    chosen = _option(project, "toolchain").lower()
    if chosen not in ("", "auto"):
        return chosen if chosen in _PYTHON_LOCK_FILES.values() else "python"
    start = project.main.resolve()
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(project.root)]
    for folder in folders:
        for lock_file, tool in _PYTHON_LOCK_FILES.items():
            if (folder / lock_file).exists():
                return tool
    return "python"


def missing_programs(project: Project, env: Mapping[str, str]) -> list[str]:
    """Name the language host and the toolchain's main program, if they cannot be found."""
    path = os.pathsep.join(os.get_exec_path(env))
    beside_pulumi = os.path.dirname(os.path.realpath(shutil.which("pulumi", path=path) or ""))
    toolchain = toolchain_of(project)
    places = {f"pulumi-language-{project.runtime}": f"{path}{os.pathsep}{beside_pulumi}"}
    is_built = _option(project, "binary") and toolchain == "go"
    is_named = toolchain == "python" and env.get("PULUMI_PYTHON_CMD")
    if toolchain in _PROGRAMS and not (is_built or is_named):
        places[_PROGRAMS[toolchain]] = path
    return [program for program, place in places.items() if not shutil.which(program, path=place)]


def _option(project: Project, name: str) -> str:
    return str(project.runtime_options.get(name) or "")
