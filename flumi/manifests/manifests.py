"""Finds the Programs in files, and renders them."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fileserver.errors import Diagnostic, InvalidProgram, KeyPath
from fileserver.programs import PROGRAMS, body_of
from fileserver.render import RenderedArtifact
from fileserver.suggestions import near_miss, quoted, unknown_key
from flumi.manifests.admission import admit
from flumi.manifests.documents import MAX_FILE_BYTES, LocatedDict, UnreadableFile, read_documents
from flumi.manifests.scalars import KUBECTL
from kube.labels import Selector, is_label
from kube.objects import ObjectKey, is_namespace

_METADATA = {
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "selfLink"),
    *("ownerReferences", "uid", "resourceVersion", "generation", "managedFields"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
}


class FileDiagnostic(NamedTuple):
    """An error or warning, printed in a compiler's format so that editors and CI link to it."""

    file: str
    line: int
    severity: str
    text: str

    def __str__(self) -> str:
        file = self.file if self.file.isprintable() else quoted(self.file)
        return f"{file}:{self.line}: {self.severity}: {self.text}"


def repeated_keys(file: str, document: LocatedDict) -> list[FileDiagnostic]:
    advice = "only the last value would be used, so remove one"
    return [
        FileDiagnostic(file, line, "error", f"the key {quoted(key)} is given twice: {advice}")
        for line, key in document.repeated
    ]


class Manifests:
    """Reads manifest files, and collects the rendered Programs and the diagnostics."""

    def __init__(self, selector: Selector, namespace: str | None) -> None:
        self.artifacts: dict[ObjectKey, RenderedArtifact] = {}
        self.notes: list[FileDiagnostic] = []
        self._selector = selector
        self._namespace = namespace
        self._origins: dict[ObjectKey, str] = {}

    def read(self, files: Iterable[str]) -> None:
        for file in files:
            name = "<stdin>" if file == "-" else file
            with sys.stdin.buffer if file == "-" else open(file, "rb") as source:
                content = source.read(MAX_FILE_BYTES + 1)
            try:
                for document in read_documents(content, KUBECTL):
                    taken = [self._read_object(name, obj) for obj in _objects_in(document)]
                    if any(taken):
                        self.notes += repeated_keys(name, document)
            except UnreadableFile as error:
                self.notes.append(FileDiagnostic(name, error.line, "error", str(error)))

    def _read_object(self, file: str, obj: LocatedDict) -> bool:
        """Render the object if it is a selected Program, and return whether it is one."""

        def note(severity: str, diagnostics: Sequence[Diagnostic]) -> None:
            self.notes += (
                FileDiagnostic(file, obj.line_of(keys), severity, text)
                for keys, text in diagnostics
            )

        try:
            if not _is_program(obj) or not self._selector.matches(_labels_of(obj)):
                return False
            key = self._key_of(obj)
            self._origins[key] = f"{file}:{obj.line}"
            self.artifacts[key], warnings = admit(key.name, body_of(obj))
            note("warning", warnings)
        except InvalidProgram as invalid:
            note("error", invalid.problems)
        return True

    def _key_of(self, obj: LocatedDict) -> ObjectKey:
        name, given = (obj["metadata"].get(field) for field in ("name", "namespace"))
        namespace = given if given not in (None, "") else self._namespace or "default"
        if not (isinstance(namespace, str) and is_namespace(namespace)):
            raise _invalid(("metadata", "namespace"), "metadata.namespace is not a valid name")
        if self._namespace not in (None, namespace):
            problem = f"the namespace is {namespace}, but --namespace says {self._namespace}"
            raise _invalid(("metadata", "namespace"), problem)
        if not (isinstance(name, str) and (key := ObjectKey(namespace, name)).is_valid()):
            problem = 'metadata.name must be text of lower-case letters, digits, "-" and "."'
            raise _invalid(("metadata", "name"), problem)
        if key in self._origins:
            raise _invalid(("metadata", "name"), f"Program {key} is also in {self._origins[key]}")
        return key


def _objects_in(document: Any) -> Iterator[LocatedDict]:
    if not isinstance(document, LocatedDict):
        return
    kind, items = str(document.get("kind")), document.get("items")
    if not (kind.endswith("List") and isinstance(items, list)):
        yield document
        return
    for item in items:
        if isinstance(item, LocatedDict) and not item.keys() & {"apiVersion", "kind"}:
            inherited = {
                "apiVersion": document.get("apiVersion"),
                "kind": kind.removesuffix("List"),
            }
            item.update(inherited)
            item.lines.update(dict.fromkeys(inherited, item.line))
        yield from _objects_in(item)


def _is_program(obj: LocatedDict) -> bool:
    """Whether the object is a Program. Raise if its kind or apiVersion only misspells one."""
    api_version, kind = str(obj.get("apiVersion") or ""), str(obj.get("kind") or "")
    if (api_version, kind) == (PROGRAMS.api_version, PROGRAMS.kind):
        return True
    our_kind = near_miss(kind, [PROGRAMS.kind])
    our_group = near_miss(api_version.partition("/")[0], [PROGRAMS.group])
    if (our_kind and our_group) or ((our_kind or our_group) and "program" in obj):
        problem = f"a Program has apiVersion {PROGRAMS.api_version} and kind {PROGRAMS.kind}"
        raise _invalid(("apiVersion" if kind == PROGRAMS.kind else "kind",), problem)
    return False


def _labels_of(obj: LocatedDict) -> dict[str, str]:
    if not isinstance(metadata := obj.get("metadata"), dict):
        raise _invalid(("metadata",), "metadata is missing")
    for key in sorted(metadata.keys() - _METADATA):
        raise _invalid(("metadata", key), unknown_key(key, "metadata", _METADATA))
    for field in ("labels", "annotations"):
        entries = metadata.get(field) or {}
        if not (
            isinstance(entries, dict) and all(isinstance(v, str | None) for v in entries.values())
        ):
            raise _invalid(("metadata", field), f"metadata.{field} must hold text: use quotes")
        for key, value in entries.items():
            if not is_label(*((key, value or "") if field == "labels" else (key.lower(), ""))):
                raise _invalid(("metadata", field, key), f"{quoted(key)} is not valid in {field}")
    return {key: value or "" for key, value in (metadata.get("labels") or {}).items()}


def _invalid(keys: KeyPath, problem: str) -> InvalidProgram:
    return InvalidProgram([Diagnostic(keys, problem)])
