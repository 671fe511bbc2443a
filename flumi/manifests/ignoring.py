"""Patterns for files to leave out, as in .gitignore."""

from collections.abc import Iterable
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from agent.project.patterns import is_valid_pattern
from fileserver.suggestions import quoted
from flumi.errors import FlumiError


@dataclass(frozen=True)
class IgnoreRules:
    layers: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Sets of patterns, each with the folder that it is relative to. Later sets win."""

    @classmethod
    def of(cls, patterns: Iterable[str]) -> "IgnoreRules":
        patterns = list(patterns)
        for pattern in patterns:
            if not is_valid_pattern(pattern):
                raise FlumiError(f"--exclude {quoted(pattern)} is not a pattern as in .gitignore")
        return cls().with_patterns("", patterns)

    def with_patterns(self, folder: str, lines: Iterable[str]) -> "IgnoreRules":
        """Add the lines of a folder's ignore file. As in git, an invalid line matches nothing."""
        spec = GitIgnoreSpec.from_lines(filter(is_valid_pattern, lines))
        return IgnoreRules((*self.layers, (folder, spec)))

    def followed_by(self, later: "IgnoreRules") -> "IgnoreRules":
        return IgnoreRules(self.layers + later.layers)

    def excludes(self, name: str) -> bool:
        """Tell whether the path is left out. The path of a folder must end in a slash."""
        for folder, spec in reversed(self.layers):
            if (verdict := spec.check_file(name.removeprefix(folder)).include) is not None:
                return verdict
        return False
