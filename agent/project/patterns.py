"""Matches names in a source against patterns like those of a .gitignore at its top."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from math import comb
from typing import NamedTuple

# These files hold a project's settings, or name its other places.
_SETTINGS_PREFIXES = ("Pulumi.", "PulumiPlugin.", "Main.json", "Main.yaml")
_STARS = re.compile(r"\*+")
_MAX_STAR_RUNS = 4
_MAX_MATCHING_STEPS = 10_000_000
_STEPS_PER_MATCH = 200


class Selection(NamedTuple):
    names: set[str]
    unmatched: list[str]
    """The patterns that would add names, but match none."""


def select(
    own: Iterable[str],
    patterns: Sequence[str],
    names: Collection[str],
    more_for: Callable[[str], Iterable[str]] = lambda _: (),
) -> Selection:
    """Start with the names in `own`. Then each pattern in turn adds or removes names.

    `more_for` returns the names that a pattern adds besides those that it matches.
    """
    selected = set(own)
    unmatched = []
    for pattern in patterns:
        if pattern.startswith("!"):
            selected -= matching([pattern[1:]], names)
        elif found := matching([pattern], names):
            selected.update(found, more_for(pattern))
        else:
            unmatched.append(pattern)
    return Selection(selected, unmatched)


def selects_any(names: Collection[str], own_paths: Sequence[str], patterns: Sequence[str]) -> bool:
    """Return whether a change to those files may change one that the path filter selects.

    `own_paths` is from the Load that had these patterns. The answer is True in any doubt. A name
    does not tell if it is a link, so a new link counts only where a file would.
    """
    if not own_paths or _may_be_slow(patterns, names):
        return True
    own = [name for name in names if any(is_within(name, path) for path in own_paths)]
    # No pattern can leave out the settings, or a link that takes the place of a folder.
    if any(name.rpartition("/")[2].startswith(_SETTINGS_PREFIXES) for name in own):
        return True
    if any(is_within(path, name) for path in own_paths for name in names):
        return True
    return bool(select(own, patterns, names).names)


def _may_be_slow(patterns: Sequence[str], names: Collection[str]) -> bool:
    """Return whether matching may take long. It counts the ways to place each pattern's stars."""
    shapes = [(name.count("/") + 1, max(map(len, name.split("/")))) for name in names]
    steps = 0
    for pattern in patterns:
        runs = len(_STARS.findall(pattern))
        deep = pattern.removeprefix("!").split("/").count("**")
        for depth, width in shapes:
            ways = depth * comb(depth + deep, deep) * comb(width + runs - deep, width)
            steps += _STEPS_PER_MATCH + ways
            if runs > _MAX_STAR_RUNS or steps > _MAX_MATCHING_STEPS:
                return True
    return False


def is_within(name: str, path: str) -> bool:
    """Return whether the name is at or below the path. The top of the source is "."."""
    return path in (".", name) or name.startswith(f"{path}/")


def may_match_within(pattern: str, path: str) -> bool:
    """Return whether the pattern may match a name at or below the path."""
    if path == "." or "/" not in pattern.rstrip().rstrip("/"):
        return True
    return leads_into(pattern, path) or bool(matching([pattern], [path, f"{path}/"]))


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
