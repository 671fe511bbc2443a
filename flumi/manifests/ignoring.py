"""Patterns for files to leave out, as in .gitignore."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from fileserver.suggestions import quoted
from flumi.errors import FlumiError


@dataclass(frozen=True)
class IgnoreRules:
    layers: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Sets of patterns, each with the folder that it is relative to. Later sets win."""

    @classmethod
    def of(cls, patterns: Iterable[str]) -> "IgnoreRules":
        for pattern in (patterns := list(patterns)):
            if not _is_pattern(pattern):
                raise FlumiError(f"--exclude {quoted(pattern)} is not a pattern as in .gitignore")
        return cls().with_patterns("", patterns)

    def with_patterns(self, folder: str, lines: Iterable[str]) -> "IgnoreRules":
        """Add the lines of a folder's ignore file. As in git, an invalid line matches nothing."""
        return self.followed_by(
            IgnoreRules(((folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),))
        )

    def followed_by(self, later: "IgnoreRules") -> "IgnoreRules":
        return IgnoreRules(self.layers + later.layers)

    def excludes(self, name: str) -> bool:
        """Whether the path is left out. The path of a folder must end in a slash."""
        for folder, spec in reversed(self.layers):
            if (verdict := spec.check_file(name.removeprefix(folder)).include) is not None:
                return verdict
        return False


def _is_pattern(line: str) -> bool:
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
