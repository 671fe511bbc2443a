"""The parts of a source that the workspace does not have, and whether the project needs them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

UNSHOWABLE = "\ufffd"
"""This stands for each byte of a path that is not UTF-8."""
MAX_NAMED = 5

_MAX_PATTERN_LENGTH = 250
_SPECIAL_IN_A_PATTERN = re.compile(r"[\\*?\[]")


class Omission(NamedTuple):
    path: str
    """The path from the top of the source."""
    cause: str
    """Words that follow the path in a sentence, such as "is a submodule"."""
    is_needed: bool = False
    """It is among the project's own files, or those that spec.paths selects."""

    def __str__(self) -> str:
        return f"{self.path!r} {self.cause}"

    @property
    def pattern(self) -> str:
        """A pattern for spec.unreadPaths that matches the path."""
        pattern = "/"
        for character in self.path:
            if character == UNSHOWABLE or not character.isprintable():
                part = "?"
            else:
                part = _SPECIAL_IN_A_PATTERN.sub(r"\\\g<0>", character)
            if len(pattern + part) >= _MAX_PATTERN_LENGTH:
                return f"{pattern}*"
            pattern += part
        return f"{pattern[:-1]}?" if pattern.endswith(" ") else pattern


def listing(omissions: Sequence[Omission]) -> str:
    named = "; ".join(map(str, omissions[:MAX_NAMED]))
    return f"{named}; and more" if len(omissions) > MAX_NAMED else named


def explain_lack(needed: Sequence[Omission]) -> str:
    return (
        f"flumi cannot deliver all of the project's files: {listing(needed)}. Pulumi would delete"
        " any resource that comes from them"
    )
