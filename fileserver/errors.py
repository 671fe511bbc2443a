from collections.abc import Sequence
from typing import NamedTuple

INVALID_PROGRAM = "InvalidProgram"
INVALID_PROJECT_NAME = "InvalidProjectName"
INVALID_PATH = "InvalidPath"

_REMARKS_SHOWN = 5

Keys = tuple[str, ...]
"""The way from the top of a Program to one of its parts."""


class Remark(NamedTuple):
    keys: Keys
    text: str


class InvalidProgram(Exception):
    """The Program cannot become an artifact until someone edits it."""

    def __init__(self, problems: str | Sequence[Remark], reason: str = INVALID_PROGRAM) -> None:
        self.problems = [Remark(("program",), problems)] if isinstance(problems, str) else problems
        self.reason = reason
        super().__init__(summary(self.problems))


def summary(remarks: Sequence[Remark]) -> str:
    more = len(remarks) - _REMARKS_SHOWN
    shown = [remark.text for remark in remarks[:_REMARKS_SHOWN]]
    return "; ".join(shown + ([f"and {more} more"] if more > 0 else []))
