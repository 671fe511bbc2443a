"""Describes what is wrong with a Program, and where."""

from collections.abc import Sequence
from typing import NamedTuple

from fileserver.suggestions import dotted

INVALID_PROGRAM = "InvalidProgram"
INVALID_PROJECT_NAME = "InvalidProjectName"
INVALID_PATH = "InvalidPath"

_DIAGNOSTICS_SHOWN = 5

KeyPath = tuple[str, ...]
"""The keys that lead from the top of an object to one of its parts."""


class Diagnostic(NamedTuple):
    """An error or a warning about one part of a Program or a Stack."""

    keys: KeyPath
    text: str

    @classmethod
    def about(cls, keys: KeyPath, predicate: str) -> "Diagnostic":
        """Make a sentence whose subject is that part, such as "spec.stack is missing"."""
        return cls(keys, f"{dotted(keys)} {predicate}")


class InvalidProgram(Exception):
    """The Program cannot become an artifact until someone edits it."""

    def __init__(self, problems: str | Sequence[Diagnostic], reason: str = INVALID_PROGRAM) -> None:
        if isinstance(problems, str):
            problems = [Diagnostic(("program",), problems)]
        self.problems = problems
        self.reason = reason
        super().__init__(summarize(self.problems))


def summarize(diagnostics: Sequence[Diagnostic]) -> str:
    """Join the first few diagnostics into one message, and count the rest."""
    more = len(diagnostics) - _DIAGNOSTICS_SHOWN
    shown = [diagnostic.text for diagnostic in diagnostics[:_DIAGNOSTICS_SHOWN]]
    if more > 0:
        shown.append(f"and {more} more")
    return "; ".join(shown)
