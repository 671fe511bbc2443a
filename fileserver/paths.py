"""Checks the paths in a Program's `files`. Every client must unpack them safely and unchanged."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from fileserver.checks import has_inline_program, runtime_of
from fileserver.errors import Diagnostic
from fileserver.suggestions import quoted

PROJECT_FILE = "Pulumi.yaml"
MAX_FILES = 10_000
MAX_PATH_BYTES = 1024
MAX_SEGMENT_BYTES = 255
MAX_SEGMENTS = 100

_PROJECT_FILES = ("pulumi.yaml", "pulumi.yml", "pulumi.json")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def path_problems(files: Any, project: dict[str, Any]) -> Iterator[Diagnostic]:
    if not isinstance(files, dict):
        yield Diagnostic(("files",), "files must be a map from path to text")
        return
    if len(files) > MAX_FILES:
        advice = "use a Flux source for a project of this size"
        yield Diagnostic(("files",), f"files has more than {MAX_FILES} entries: {advice}")
        return
    for path in sorted(files):
        problem = (
            _why_unsafe(path) or _why_colliding(path, files) or _why_shadowing(path, files, project)
        )
        if not problem and not isinstance(files[path], str):
            problem = 'has no text: write "" for an empty file'
        if problem:
            yield Diagnostic(("files", path), f"file {quoted(path)} {problem}")


def _why_unsafe(path: str) -> str | None:
    segments = path.split("/")
    if path.startswith("/"):
        return "is absolute: give a path relative to Pulumi.yaml"
    if ".." in segments:
        return 'has a ".." segment: give a path below Pulumi.yaml\'s folder'
    if "\\" in path:
        return 'has a backslash: separate folders with "/"'
    if _CONTROL_CHARACTER.search(path):
        return "has a control character: remove it"
    if segments[-1] in ("", "."):
        return "names no file: end the path with a file name"
    if "" in segments or "." in segments:
        return f"is not in its simplest form: write {quoted(posixpath.normpath(path))}"
    if "../" in path:
        return 'holds "../", which Flux refuses to unpack: rename the folder'
    if len(path.encode()) > MAX_PATH_BYTES:
        return f"is longer than {MAX_PATH_BYTES} bytes: shorten it"
    if len(segments) > MAX_SEGMENTS:
        return f"is more than {MAX_SEGMENTS} levels deep: shorten it"
    if path.startswith(".flumi-"):
        return "has a name that is reserved for the agent's own files: rename it"
    if any(len(segment.encode()) > MAX_SEGMENT_BYTES for segment in segments):
        return f"has a segment longer than {MAX_SEGMENT_BYTES} bytes: shorten it"
    return None


def _why_colliding(path: str, files: dict[str, Any]) -> str | None:
    if path.partition("/")[0].lower() in _PROJECT_FILES:
        return "collides with the project file: put its content under program"
    folder = path
    while folder := posixpath.dirname(folder):
        if folder in files:
            return f"collides with the file {quoted(folder)}, which cannot be a folder: rename one"
    return None


def _why_shadowing(path: str, files: dict[str, Any], project: dict[str, Any]) -> str | None:
    """Report a file that would run in place of the inline program.

    The YAML host runs the first of Main.json, Main.yaml and Pulumi.yaml that it finds, and ignores
    the others.
    """
    folder, name = posixpath.split(path)
    if name not in ("Main.json", "Main.yaml", PROJECT_FILE):
        return None
    main = posixpath.normpath(str(project.get("main") or "."))
    start = posixpath.dirname(main) if main in files or main == PROJECT_FILE else main
    starts_here = (start or ".") == (folder or ".")
    if starts_here and runtime_of(project) == "yaml" and has_inline_program(project):
        return "would run instead of the resources and outputs under program: keep only one"
    return None
