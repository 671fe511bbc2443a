"""Writes the files of a commit into an empty folder, within the limits of a fetch."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from dulwich.index import IndexEntry, index_entry_from_stat
from dulwich.object_store import BaseObjectStore
from dulwich.objects import S_ISGITLINK, ObjectID, Tree

from agent.errors import UnsafeEntry
from agent.fetch.lfs import LFS_CAUSE, is_lfs_pointer
from agent.fetch.limits import Limits
from agent.fetch.source_links import make_links
from agent.fetch.unpack import RECORD, STAGING, omissions_for_reserved, path_segments
from agent.project.omissions import Omission


class WorkTree:
    def __init__(
        self, store: BaseObjectStore, root: Path, limits: Limits, pause: Callable[[float], None]
    ) -> None:
        self._store = store
        self._root = root
        self._limits = limits
        self._pause = pause
        self._entries = 0
        self._bytes = 0
        self._leaves: dict[str, tuple[ObjectID, int]] = {}
        self._links: dict[str, str] = {}
        self._omitted: list[Omission] = []

    def write(self, tree_id: ObjectID) -> list[Omission]:
        """Write the files, and return what the folder lacks of them."""
        self._write_folder(tree_id, "")
        return self._omitted + make_links(self._root, self._links, self._pause)

    def index_entries(self) -> Iterator[tuple[bytes, IndexEntry]]:
        """Yield the entries for git's index. With them, `git status` finds no changes."""
        for name, (object_id, mode) in self._leaves.items():
            with suppress(FileNotFoundError):  # It is a link that was left out.
                status = (self._root / name).lstat()
                yield os.fsencode(name), index_entry_from_stat(status, object_id, mode)

    def _write_folder(self, tree_id: ObjectID, prefix: str) -> None:
        tree = self._store[tree_id]
        assert isinstance(tree, Tree)
        for raw_name, mode, object_id in tree.iteritems():
            name = os.fsdecode(raw_name)
            path = prefix + name
            self._entries += 1
            self._limits.entries.check(self._entries)
            self._pause(0)
            if "\\" in name:
                self._omitted.append(Omission(path, "has a backslash in its name"))
                continue
            _check_name(prefix, name)
            if path in (RECORD, STAGING):
                self._omitted += omissions_for_reserved(path, is_file=stat.S_ISREG(mode))
            elif stat.S_ISDIR(mode):
                (self._root / path).mkdir(0o755)
                self._write_folder(object_id, f"{path}/")
            else:
                self._write_leaf(path, mode, object_id)

    def _write_leaf(self, name: str, mode: int, object_id: ObjectID) -> None:
        path = self._root / name
        self._leaves[name] = (object_id, mode)
        if S_ISGITLINK(mode):
            self._omitted.append(Omission(name, "is a submodule"))
            path.mkdir(0o755)
            return
        content = self._store.get_raw(object_id)[1]
        self._bytes += len(content)
        self._limits.unpacked.check(self._bytes)
        if stat.S_ISLNK(mode):
            self._links[name] = os.fsdecode(content)
            return
        if is_lfs_pointer(content):
            self._omitted.append(Omission(name, LFS_CAUSE))
        path.touch(0o755 if mode & 0o111 else 0o644, exist_ok=False)
        path.write_bytes(content)


def _check_name(prefix: str, name: str) -> None:
    path_segments(prefix + name, "commit")
    if "/" in name or name.lower() in ("", ".", ".git"):
        raise UnsafeEntry(f"refusing the commit: git allows no entry {prefix + name!r}")
