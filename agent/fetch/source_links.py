"""Follows a source's symbolic links as the kernel would, and makes those that stay inside it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agent.project.omissions import Omission

_MAX_LINKS_IN_A_PATH = 40  # Linux gives up at this number.
_MAX_TARGET_BYTES = 4095


class ResolvedPath(NamedTuple):
    """Where a path leads, and the names on its way. Each name starts at the top of the source."""

    visited: list[str]
    end: str | None
    """The top itself is "". This is None if the path leaves the source, or loops."""
    loops: bool = False


def follow(root: Path, path: str) -> ResolvedPath:
    """Follow a path from the top of the source. A name that does not exist counts as a folder."""
    visited: list[str] = []
    place: list[str] = []
    ahead = path.split("/")[::-1]
    links = 0
    while ahead:
        step = ahead.pop()
        if step == "..":
            if not place:
                return ResolvedPath(visited, None)
            place.pop()
        elif step not in ("", "."):
            name = "/".join([*place, step])
            visited.append(name)
            target = _target_of(f"{root}/{name}")
            if target is None:
                place.append(step)
                continue
            links += 1
            if target.startswith("/"):
                return ResolvedPath(visited, None)
            if links > _MAX_LINKS_IN_A_PATH:
                return ResolvedPath(visited, None, loops=True)
            ahead += target.split("/")[::-1]
    return ResolvedPath(visited, "/".join(place))


def _target_of(path: str) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None


def make_links(
    root: Path, targets: Mapping[str, str], pause: Callable[[float], None]
) -> list[Omission]:
    """Make each link that stays inside the source, and return the others.

    Call this after the last file is written, so that nothing is ever written through a link.
    """
    causes = {name: _try_link(root, name, target) for name, target in targets.items()}
    # One link may lead through another, so all are made before any is judged or removed.
    made = [name for name, cause in causes.items() if not cause]
    for name in made:
        pause(0)
        causes[name] = _problem_of(follow(root, name))
    for name in made:
        if causes[name]:
            (root / name).unlink()
    return [Omission(name, cause) for name, cause in causes.items() if cause]


def _try_link(root: Path, name: str, target: str) -> str | None:
    """Make the link and return None, or return why it cannot be made."""
    if "\0" in target or not 0 < len(os.fsencode(target)) <= _MAX_TARGET_BYTES:
        return "is a link with a malformed target"
    if os.path.lexists(root / name):
        return "is both a link and a folder"
    (root / name).symlink_to(target)
    return None


def _problem_of(resolved: ResolvedPath) -> str | None:
    if resolved.loops:
        return "is a link that loops"
    return "is a link that leads out of the source" if resolved.end is None else None
