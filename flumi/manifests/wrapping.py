"""Turns a Pulumi project's folder into a Program manifest."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from agent.fetch.unpack import RECORD
from agent.project.project_file import PROJECT_FILES
from fileserver.errors import Diagnostic, InvalidProgram
from fileserver.programs import PROGRAMS
from fileserver.suggestions import quoted
from fileserver.yaml_writer import dump_manifest
from flumi.errors import FlumiError
from flumi.manifests.admission import MAX_OBJECT_BYTES, admit
from flumi.manifests.diagnostics import FileDiagnostic, repeated_keys
from flumi.manifests.documents import LocatedDict, UnreadableFile, read_documents
from flumi.manifests.ignoring import IgnoreRules
from flumi.manifests.scalars import PULUMI
from kube.codec import compact_json, decode
from kube.objects import Json, ObjectKey

_DEFAULT_EXCLUDES = (".*", "node_modules/", "venv/", "__pycache__/")
_IGNORE_FILES = (".gitignore", ".sourceignore", ".pulumiignore")


class ProjectWrapper:
    def __init__(self, folder: Path, exclude: Sequence[str], say: Callable[[str], None]) -> None:
        self.diagnostics: list[FileDiagnostic] = []
        self._folder = folder
        self._own_rules = IgnoreRules.of(exclude)
        self._say = say
        self._bytes = 0
        found = (folder / name for name in PROJECT_FILES if (folder / name).is_file())
        if (file := next(found, None)) is None:
            raise FlumiError(f"there is no Pulumi.yaml in {folder}")
        self._project_file = file

    def manifest(self, name: str | None, namespace: str | None) -> bytes | None:
        """Return the Program's manifest, or None if there are errors, which `diagnostics` lists."""
        if (project := self._read_project()) is None:
            return None
        name = name or re.sub(r"[^a-z0-9]+", "-", str(project["name"]).lower()).strip("-")
        if not ObjectKey("default", name).is_valid():
            raise FlumiError(f"{quoted(name)} is not a valid name for a Program: give --name")
        body: Json = {"program": project}
        if files := dict(self._files_in("", IgnoreRules.of(_DEFAULT_EXCLUDES))):
            body["files"] = files
        try:
            self._add_diagnostics(project, "warning", admit(name, body)[1])
        except InvalidProgram as invalid:
            self._add_diagnostics(project, "error", invalid.problems)
        if any(diagnostic.severity == "error" for diagnostic in self.diagnostics):
            return None
        metadata = {"name": name}
        if namespace:
            metadata["namespace"] = namespace
        envelope = {"apiVersion": PROGRAMS.api_version, "kind": PROGRAMS.kind, "metadata": metadata}
        return dump_manifest(envelope | decode(compact_json(body)))

    def _read_project(self) -> LocatedDict | None:
        file = str(self._project_file)
        try:
            documents = read_documents(self._project_file.read_bytes(), PULUMI)
            project = _only_project([document for document in documents if document is not None])
        except UnreadableFile as error:
            self.diagnostics.append(FileDiagnostic(file, error.line, "error", str(error)))
            return None
        self.diagnostics += repeated_keys(file, project)
        return project

    def _add_diagnostics(
        self, project: LocatedDict, severity: str, diagnostics: Sequence[Diagnostic]
    ) -> None:
        for keys, text in diagnostics:
            if keys[:1] == ("files",):
                self.diagnostics.append(
                    FileDiagnostic(str(self._folder.joinpath(*keys[1:])), 1, severity, text)
                )
            else:
                line = project.line_of(keys[1:])
                self.diagnostics.append(
                    FileDiagnostic(str(self._project_file), line, severity, text)
                )

    def _files_in(self, prefix: str, rules: IgnoreRules) -> Iterator[tuple[str, str]]:
        folder = self._folder / prefix
        for ignore_file in filter(Path.is_file, (folder / name for name in _IGNORE_FILES)):
            lines = ignore_file.read_text("utf-8-sig", errors="replace").splitlines()
            rules = rules.with_patterns(prefix, lines)
        for path in sorted(folder.iterdir()):
            name = prefix + path.name + ("/" if path.is_dir() else "")
            if path == self._project_file or name == RECORD:
                continue
            if rules.followed_by(self._own_rules).excludes(name) or _is_our_output(path):
                self._say(f"leaving out {quoted(name)}")
            elif path.is_symlink() or not (path.is_dir() or path.is_file()):
                self._refuse(path, "an artifact holds plain files only, and no links")
            elif path.is_dir():
                yield from self._files_in(name, rules)
            elif (text := self._text_of(path, name)) is not None:
                yield name, text

    def _text_of(self, path: Path, name: str) -> str | None:
        self._bytes += path.stat().st_size
        if self._bytes > MAX_OBJECT_BYTES:
            raise FlumiError(
                f"with {quoted(name)} the files exceed the 1.5 MB that the API server stores:"
                " use --exclude, or a Flux source"
            )
        if path.stat().st_mode & 0o100:
            self.diagnostics.append(
                FileDiagnostic(
                    str(path), 1, "warning", "this file will not be executable in the artifact"
                )
            )
        try:
            name.encode()
            return path.read_bytes().decode()
        except UnicodeError:
            self._refuse(path, "a Program holds UTF-8 text only")
            return None

    def _refuse(self, path: Path, why: str) -> None:
        self.diagnostics.append(
            FileDiagnostic(str(path), 1, "error", f"{why}: use --exclude, or a Flux source")
        )


def _only_project(documents: list[Any]) -> LocatedDict:
    """Return the one document of a project file. Raise UnreadableFile if it is not a project."""
    if len(documents) > 1:
        line = getattr(documents[1], "line", 1)
        raise UnreadableFile(line, "Pulumi reads only the first document: remove the others")
    project = documents[0] if documents else None
    if not (isinstance(project, LocatedDict) and project.get("name") and project.get("runtime")):
        raise UnreadableFile(1, "a project must have a name and a runtime")
    return project


def _is_our_output(path: Path) -> bool:
    """Tell whether the file is this process's stdout, as in `flumi wrap . > program.yaml`."""
    return path.is_file() and os.path.samestat(path.stat(), os.fstat(1))
