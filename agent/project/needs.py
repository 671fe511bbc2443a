"""Decides which of a source's omissions a project may read."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from agent.fetch.source_links import follow
from agent.fetch.target import read_record
from agent.project.omissions import UNSHOWABLE, Omission
from agent.project.own_files import own_places
from agent.project.patterns import leads_into, matching
from agent.project.project_file import Project

MAX_OMISSIONS = 20

_MAX_PATH_LENGTH = 1024
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


def omissions_to_report(
    project: Project, omitted: Sequence[Omission], paths: Sequence[str], unread: Sequence[str]
) -> list[Omission]:
    """Return the first omissions that `unread` does not match, with the needed ones first."""
    ignored = _matched(project.root, unread, [each.path for each in omitted])
    causes = {each.path: each.cause for each in omitted if each.path not in ignored}
    needed = _needed(project, causes, paths, unread) if causes else set()
    first = sorted(causes, key=lambda path: (path not in needed, path))[:MAX_OMISSIONS]
    return [Omission(_showable(path), causes[path], path in needed) for path in first]


def _needed(
    project: Project, omitted: Collection[str], paths: Sequence[str], unread: Sequence[str]
) -> set[str]:
    """Return the omitted paths that the project may read.

    Start at the project's own places and at what `paths` adds, and follow each link in them.
    """
    root = project.root
    # The record leaves out the links that an install or a run has made.
    links = {name for name in read_record(root) if os.path.islink(root / name)}
    links -= _matched(root, unread, links)
    own = (place for place in own_places(project) if place.is_relative_to(root))
    starts = {str(place.relative_to(root)) for place in own}
    starts |= _selected(root, paths, {*omitted, *links})
    visited: set[str] = set()
    reached: set[str] = set()
    while starts:
        for resolved in (follow(root, start) for start in starts):
            visited.update(resolved.visited)
            if resolved.end is not None:
                reached.add(resolved.end or ".")
        links -= starts
        starts = {link for link in links if _is_below(link, reached)}
    return {path for path in omitted if path in visited or _is_below(path, reached)}


def _selected(root: Path, paths: Sequence[str], names: Collection[str]) -> set[str]:
    """Return the names that `paths` adds, and the folders that its patterns lead into.

    A pattern with "!" is ignored. It only says that a change needs no run, and the file may still
    be read.
    """
    adding = [pattern for pattern in paths if not pattern.startswith("!")]
    folders = (name for name in names if not os.path.isfile(root / name))
    entered = {name for name in folders if any(leads_into(pattern, name) for pattern in adding)}
    return _matched(root, adding, names) | entered


def _matched(root: Path, patterns: Sequence[str], names: Collection[str]) -> set[str]:
    """Return the names that the patterns match. One that is not a file counts as a folder."""
    if not patterns:
        return set()
    marked = (name if os.path.isfile(root / name) else f"{name}/" for name in names)
    return {name.removesuffix("/") for name in matching(patterns, marked)}


def _is_below(name: str, folders: Collection[str]) -> bool:
    return any(str(parent) in folders for parent in PurePosixPath(name).parents)


def _showable(path: str) -> str:
    """Return the path in a form that the agent's API can carry: short, and valid Unicode.

    A name in git may have any bytes.
    """
    return _NOT_UNICODE.sub(UNSHOWABLE, path[:_MAX_PATH_LENGTH])
