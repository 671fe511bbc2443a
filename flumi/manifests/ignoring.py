"""Patterns for files to leave out, as in .gitignore."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from fileserver.suggestions import quoted
from flumi.errors import FlumiError


@dataclass(frozen=True)
class Rules:
    layers: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Each with the folder that it is relative to. Later ones win."""

    @classmethod
    def of(cls, patterns: Iterable[str]) -> "Rules":
        for pattern in (patterns := list(patterns)):
            if not _is_pattern(pattern):
                raise FlumiError(f"--exclude {quoted(pattern)} is not a pattern as in .gitignore")
        return cls().and_file("", patterns)

    def and_file(self, folder: str, lines: Iterable[str]) -> "Rules":
        """As in git, a line that is no pattern matches nothing."""
        return self.then(Rules(((folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)))

    def then(self, later: "Rules") -> "Rules":
        return Rules(self.layers + later.layers)

    def leave_out(self, name: str) -> bool:
        """A folder's name ends in a slash."""
        for folder, spec in reversed(self.layers):
            if (verdict := spec.check_file(name.removeprefix(folder)).include) is not None:
                return verdict
        return False


def _is_pattern(line: str) -> bool:
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
