"""Decides whether a new revision of a project can keep the last revision's installed dependencies.

It can if the install reads only the files that list dependencies, and those have not changed. An
install that builds, links or runs local code may read any file, so each revision repeats it.
"""

import hashlib
import json
import re
import uuid
from pathlib import Path
from typing import Any

from agent.nesting import texts_in

_LISTS = (
    "requirements*.txt",
    "pyproject.toml",
    "poetry.*",
    "uv.*",
    "Pipfile*",
    "setup.*",
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock*",
    "bunfig.toml",
    ".npmrc",
    ".yarnrc*",
    ".python-version",
    ".nvmrc",
    ".node-version",
    "sdks/*/*.yaml",
)
# An install with one of these files compiles or scans the sources, or links a workspace's packages.
_BUILD_FILES = (
    "go.mod",
    "*.csproj",
    "*.fsproj",
    "*.vbproj",
    "pom.xml",
    "*.gradle*",
    "pnpm-workspace.yaml",
    ".pnpmfile.*",
    "binding.gyp",
)
_INCLUDE = re.compile(r"^\s*(?:-r|-c|--requirement|--constraint)[\s=]*([^\s\0]+)", re.MULTILINE)
_COMMENT_OR_REMOTE = re.compile(r"(?:^|\s)#.*|\b(?:https?|ssh|git)://\S+|npm:@\S+", re.MULTILINE)
_LOCAL_PATH = re.compile(
    r"/|(?:^|\s)(?:\.|-[ef]|--editable|--find-links)|\.(?:whl|zip|tar|t[gbx]z)\b"
    r"|\b(?:file|link|portal|workspace|patch|exec):"
)
_LOCAL_IN_TOML = re.compile(r"\b(?:build-system|path|workspace|find-links)\b|file:")
_INSTALL_SCRIPT = re.compile(
    r"(?:pre|post)?(?:install|prepare|dependencies)|prepublish|pnpm:devPreinstall"
)
_NPM_SECTION = re.compile(r".*[dD]ependencies|overrides|resolutions|pnpm")


def fingerprint(
    root: Path, folder: Path, runtime: str, settings: dict[str, Any], *, of_lists_only: bool = False
) -> str | None:
    """Return a text that is equal for two revisions only if they can share an install.

    Return None if there is nothing to install. With `of_lists_only`, local code does not count.
    """
    start = folder / str(settings.get("main") or "")
    # Package managers also search parent folders, for example when a repository has one lock file
    # for many projects.
    nearby = {place.resolve() for place in (folder, start, *folder.parents, *start.parents)}
    folders = [place for place in nearby if place.is_relative_to(root)]
    if runtime == "yaml":
        files = _matching(folders, ("sdks/*/*.yaml",))
        is_local = False
    else:
        files = _matching(folders, _LISTS)
        requirements = _with_included([file for file in files if file.suffix == ".txt"], root)
        files = sorted({*files, *requirements})
        is_local = bool(_matching(folders, _BUILD_FILES)) or any(
            _names_local_code(file, is_requirements=file in requirements) for file in files
        )
    # For `packages`, the install generates SDKs and edits the project's files to link them.
    if (is_local or settings.get("packages")) and not of_lists_only:
        return uuid.uuid4().hex
    if not files:
        return None
    parts = [settings.get(key) for key in ("runtime", "plugins", "main")]
    parts.append(str(folder.relative_to(root)))
    for file in files:
        parts.append((str(file.relative_to(root)), hashlib.sha256(file.read_bytes()).hexdigest()))
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _matching(folders: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    found = (file for folder in folders for pattern in patterns for file in folder.glob(pattern))
    return sorted(filter(Path.is_file, found))


def _with_included(requirements: list[Path], root: Path) -> list[Path]:
    for file in requirements:  # Included files are appended, so the loop visits them too.
        named = _INCLUDE.findall(file.read_text(errors="replace"))
        included = {(file.parent / name).resolve() for name in named} - set(requirements)
        requirements += (f for f in included if f.is_relative_to(root) and f.is_file())
    return requirements


def _names_local_code(file: Path, *, is_requirements: bool) -> bool:
    """Tell whether a list of dependencies refers to local code.

    A wrong "yes" only costs an install, so a doubtful case counts as one.
    """
    if is_requirements:
        return _has_local_path(_INCLUDE.sub("", file.read_text(errors="replace")))
    if file.name in ("pyproject.toml", "uv.toml", "Pipfile"):
        return bool(_LOCAL_IN_TOML.search(file.read_text(errors="replace")))
    return file.name == "package.json" and _package_is_local(file)


def _package_is_local(file: Path) -> bool:
    try:
        package = json.loads(file.read_bytes())
        sections = {key: value for key, value in package.items() if _NPM_SECTION.fullmatch(key)}
        return (
            "workspaces" in package
            or any(map(_INSTALL_SCRIPT.fullmatch, package.get("scripts") or ()))
            or any(map(_has_local_path, texts_in(sections)))
        )
    except (ValueError, AttributeError, TypeError, RecursionError):
        return True


def _has_local_path(text: str) -> bool:
    return bool(_LOCAL_PATH.search(_COMMENT_OR_REMOTE.sub("", text)))
