"""Matches names in a source against patterns like those of a .gitignore at its top."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def matching(patterns: Iterable[str], names: Iterable[str]) -> set[str]:
    """Return the names that the patterns select.

    A malformed pattern matches nothing. A name that ends in a slash is a folder's.
    """
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(filter(is_valid_pattern, patterns))
    return set(map(str, spec.match_files(names)))


def is_valid_pattern(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


def leads_into(pattern: str, folder: str) -> bool:
    """Return whether the pattern is a path that may go on inside that folder."""
    if "/" not in pattern.rstrip("/"):
        return False
    wanted = pattern.strip("/").split("/")
    names = folder.split("/")
    for part, name in zip(wanted, names, strict=False):
        if part == "**":
            return True
        # fnmatch reads a backslash and [^...] in another way than git, so those count as a match.
        if not (fnmatchcase(name, part) or "\\" in part or "[^" in part):
            return False
    return len(wanted) > len(names)
