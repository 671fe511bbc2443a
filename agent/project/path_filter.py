"""Hashes the files of a source that a project depends on, to tell if a revision changes them."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agent.fetch.unpack import RECORD, STAGING
from agent.project.own_files import own_places
from agent.project.patterns import leads_into, matching
from agent.project.project_file import Project

_NOT_OF_THE_SOURCE = (".git", RECORD, STAGING)


class HashedPaths(NamedTuple):
    digest: str = ""
    """This is empty if a pattern matches no file, since a misspelt one would hide changes."""
    unmatched: tuple[str, ...] = ()


def hash_paths(project: Project, patterns: Sequence[str]) -> HashedPaths:
    """Hash the files that the project depends on.

    The project's own folders are selected first. Then each pattern adds or removes files.
    """
    root = project.root
    entries = dict(_entries_in(root, ""))
    selected = {name for place in own_places(project) for name in _within(place, root, entries)}
    links = {name for name, is_link in entries.items() if is_link}
    unmatched = []
    for pattern in patterns:
        if pattern.startswith("!"):
            selected -= matching([pattern[1:]], entries)
        elif found := matching([pattern], entries):
            selected |= found | _links_on_the_way(pattern, root, links)
        else:
            unmatched.append(pattern)
    if unmatched:
        return HashedPaths(unmatched=tuple(unmatched))
    settings = (project.file, *project.stack_file("any").parent.glob("Pulumi.*"))
    selected.update(entries.keys() & {str(file.relative_to(root)) for file in settings})
    followed: set[str] = set()
    while new_links := (selected & links) - followed:
        followed |= new_links
        for link in new_links:
            selected.update(_within(root / link, root, entries))
    # Every link counts, because one anywhere may be a step on the way to a selected file.
    digest = hashlib.sha256()
    for name in sorted(selected | links):
        digest.update(os.fsencode(name) + b"\0" + _hash_of(root / name))
    return HashedPaths(digest.hexdigest()[:32])


def _links_on_the_way(pattern: str, root: Path, links: Collection[str]) -> set[str]:
    """Return the links to folders that the pattern may lead through.

    A wildcard in a path may stand for a link to a folder, whose files have other names.
    """
    return {link for link in links if leads_into(pattern, link) and (root / link).is_dir()}


def _entries_in(folder: Path | str, prefix: str) -> Iterator[tuple[str, bool]]:
    """Yield the name of each file and link, and whether it is a link."""
    for entry in list(os.scandir(folder)):
        name = prefix + entry.name
        if name in _NOT_OF_THE_SOURCE:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _entries_in(entry.path, f"{name}/")
        elif entry.is_symlink() or entry.is_file():
            yield name, entry.is_symlink()


def _within(place: Path, root: Path, names: Collection[str]) -> list[str]:
    """Return the names that are at or below the real path of `place`."""
    top = os.path.relpath(os.path.realpath(place), root)
    return [name for name in names if top in (".", name) or name.startswith(f"{top}/")]


def _hash_of(path: Path) -> bytes:
    if path.is_symlink():
        return b"l" + hashlib.sha256(os.fsencode(os.readlink(path))).digest()
    with path.open("rb") as file:
        kind = b"x" if path.stat().st_mode & 0o100 else b"f"
        return kind + hashlib.file_digest(file, "sha256").digest()
