"""Hashes the files of a source that a project depends on, to tell if a revision changes them."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agent.fetch.unpack import RECORD, STAGING
from agent.project.own_files import own_places
from agent.project.own_paths import own_paths, real_name
from agent.project.patterns import is_within, leads_into, select
from agent.project.project_file import Project

_NOT_OF_THE_SOURCE = (".git", RECORD, STAGING)


class HashedPaths(NamedTuple):
    digest: str = ""
    """This is empty if a pattern matches no file, since a misspelt one would hide changes."""
    unmatched: tuple[str, ...] = ()
    own_paths: tuple[str, ...] = ()
    """What the digest covers besides the patterns. This is empty if it is in doubt."""


def hash_paths(project: Project, patterns: Sequence[str]) -> HashedPaths:
    """Hash the files that the project depends on.

    The project's own folders are selected first. Then each pattern adds or removes files.
    """
    root = project.root
    entries = dict(_entries_in(root, ""))
    places = own_places(project)
    links = {name for name, is_link in entries.items() if is_link}
    own = (name for place in places for name in _within(place, root, entries))
    selected, unmatched = select(own, patterns, entries, partial(_links_on_the_way, root, links))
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
    # A link that leads nowhere yet may lead to a folder in the next revision.
    on_the_way = {link for link in links for each in patterns if leads_into(each, link)}
    paths = own_paths(root, places, links, followed | on_the_way, patterns)
    return HashedPaths(digest.hexdigest()[:32], own_paths=paths)


def _links_on_the_way(root: Path, links: Collection[str], pattern: str) -> set[str]:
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
    top = real_name(place, root)
    return [name for name in names if is_within(name, top)]


def _hash_of(path: Path) -> bytes:
    if path.is_symlink():
        return b"l" + hashlib.sha256(os.fsencode(os.readlink(path))).digest()
    with path.open("rb") as file:
        kind = b"x" if path.stat().st_mode & 0o100 else b"f"
        return kind + hashlib.file_digest(file, "sha256").digest()
