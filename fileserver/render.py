"""Renders a Program as an artifact.

Rendering is a pure function, so the controller and every replica produce the same bytes.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from fileserver import archive
from fileserver.checks import check_keys
from fileserver.errors import (
    INVALID_PATH,
    INVALID_PROJECT_NAME,
    Diagnostic,
    InvalidProgram,
    summarize,
)
from fileserver.paths import PROJECT_FILE, path_problems
from fileserver.suggestions import quoted
from fileserver.yaml_writer import dump_project

_PROJECT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")


@dataclass(frozen=True, slots=True)
class RenderedArtifact:
    tarball: bytes
    digest: str
    """SHA-256 of the tarball, in hex."""
    content_digest: str
    """SHA-256 of the uncompressed tar stream. It does not depend on the compressor."""
    warning: str


def render(name: str, body: dict[str, Any]) -> RenderedArtifact:
    """Render a Program, or raise InvalidProgram.

    `body` is the Program without apiVersion, kind, metadata and status.
    """
    report = check_keys(body)
    if report.problems:
        raise InvalidProgram(report.problems)
    given = {key: value for key, value in body["program"].items() if value is not None}
    project = {"name": name, "runtime": "yaml"} | given
    _check_name(project["name"])
    files = body.get("files") or {}
    if problems := list(path_problems(files, project)):
        raise InvalidProgram(problems, INVALID_PATH)

    extra = ((path, files[path].encode()) for path in sorted(files))
    content = archive.tar([(PROJECT_FILE, dump_project(project)), *extra])
    tarball = archive.compress(content)
    return RenderedArtifact(
        tarball,
        digest=hashlib.sha256(tarball).hexdigest(),
        content_digest=hashlib.sha256(content).hexdigest(),
        warning=summarize(report.warnings),
    )


def _check_name(name: Any) -> None:
    if not (isinstance(name, str) and _PROJECT_NAME.fullmatch(name)):
        problem = (
            f"{quoted(str(name))} is not a valid project name: set program.name to"
            ' 1 to 100 letters, digits, "_", "." or "-"'
        )
        raise InvalidProgram([Diagnostic(("program", "name"), problem)], INVALID_PROJECT_NAME)
