"""Errors and warnings that point to a line of a file."""

from typing import NamedTuple

from fileserver.suggestions import quoted
from flumi.manifests.documents import LocatedDict


class FileDiagnostic(NamedTuple):
    """An error or warning, printed in a compiler's format so that editors and CI link to it."""

    file: str
    line: int
    severity: str
    message: str
    object: str = ""
    """The object that it is about, as KIND/NAME."""
    field: str = ""

    def __str__(self) -> str:
        file = self.file if self.file.isprintable() else quoted(self.file)
        parts = (f"{file}:{self.line}", self.severity, self.object, self.message)
        return ": ".join(filter(None, parts))


def repeated_keys(file: str, document: LocatedDict) -> list[FileDiagnostic]:
    advice = "only the last value would be used, so remove one"
    return [
        FileDiagnostic(file, line, "error", f"the key {quoted(key)} is given twice: {advice}")
        for line, key in document.repeated
    ]
