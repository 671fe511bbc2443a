"""Finds the Kubernetes objects in manifest files."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from flumi.manifests.diagnostics import FileDiagnostic, repeated_keys
from flumi.manifests.documents import MAX_FILE_BYTES, LocatedDict, UnreadableFile, read_documents
from flumi.manifests.scalars import KUBECTL


def visit_objects(
    files: Iterable[str], take: Callable[[str, LocatedDict], bool], others: str = "error"
) -> list[FileDiagnostic]:
    """Offer each object to `take`, with its file's name. Return the problems in the files' YAML.

    A repeated key or an odd space is a problem only in a document from which an object was taken.
    `others` is the severity for an unreadable file that does not mention our API group, such as a
    tsconfig.json.
    """
    problems = []
    for file in files:
        name = "<stdin>" if file == "-" else file
        with sys.stdin.buffer if file == "-" else open(file, "rb") as source:
            content = source.read(MAX_FILE_BYTES + 1)
        try:
            for document in read_documents(content, KUBECTL):
                taken = [take(name, obj) for obj in _objects_in(document)]
                if any(taken):
                    problems += repeated_keys(name, document)
                    problems += (
                        FileDiagnostic(name, line, "error", f"{advice}, or put the text in quotes")
                        for line, advice in document.odd_spaces
                    )
        except UnreadableFile as error:
            is_ours = b"pulumi.com/" in content.replace(b"\0", b"")  # UTF-16 has zero bytes.
            severity = "error" if is_ours or len(content) > MAX_FILE_BYTES else others
            problems.append(FileDiagnostic(name, error.line, severity, str(error)))
    return problems


def _objects_in(document: Any) -> Iterator[LocatedDict]:
    if not isinstance(document, LocatedDict):
        return
    kind = str(document.get("kind"))
    items = document.get("items")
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
