"""Writes the files of a commit into an empty folder, within the limits of a fetch."""

import errno
import os
import stat
from collections.abc import Callable
from pathlib import Path

from dulwich.index import IndexEntry, index_entry_from_stat
from dulwich.object_store import BaseObjectStore
from dulwich.objects import S_ISGITLINK, ObjectID, Tree

from agent.errors import UnsafeEntry
from agent.fetch.limits import Limits
from agent.fetch.unpack import RECORD, STAGING, path_segments


class WorkTree:
    def __init__(
        self,
        store: BaseObjectStore,
        root: Path,
        limits: Limits,
        warn: Callable[[str], None],
        pause: Callable[[float], None],
    ) -> None:
        self._store = store
        self._root = root
        self._limits = limits
        self._warn = warn
        self._pause = pause
        self._entries = 0
        self._bytes = 0
        self.index: dict[bytes, IndexEntry] = {}
        """The entries for git's index, so that `git status` finds no changes."""

    def write(self, tree_id: ObjectID, prefix: str = "") -> None:
        tree = self._store[tree_id]
        assert isinstance(tree, Tree)
        for raw_name, mode, object_id in tree.iteritems():
            name = os.fsdecode(raw_name)
            self._entries += 1
            self._limits.entries.check(self._entries)
            self._pause(0)
            if "\\" in name:
                self._warn(f"skipped {prefix + name!r}, because its name has a backslash")
                continue
            _check_name(prefix, name)
            if prefix + name in (RECORD, STAGING):
                self._warn(f"skipped {name!r}, which is a name that flumi reserves")
            elif stat.S_ISDIR(mode):
                (self._root / prefix / name).mkdir(0o755)
                self.write(object_id, f"{prefix}{name}/")
            elif self._write_leaf(prefix + name, mode, object_id):
                status = (self._root / prefix / name).lstat()
                self.index[os.fsencode(prefix + name)] = index_entry_from_stat(
                    status, object_id, mode
                )

    def _write_leaf(self, name: str, mode: int, object_id: ObjectID) -> bool:
        path = self._root / name
        if S_ISGITLINK(mode):
            self._warn(f"the submodule {name!r} is not fetched, so its folder is empty")
            path.mkdir(0o755)
            return True
        content = self._store.get_raw(object_id)[1]
        self._bytes += len(content)
        self._limits.unpacked.check(self._bytes)
        if stat.S_ISLNK(mode):
            return self._write_link(name, os.fsdecode(content))
        path.touch(0o755 if mode & 0o111 else 0o644, exist_ok=False)
        path.write_bytes(content)
        return True

    def _write_link(self, name: str, target: str) -> bool:
        path = self._root / name
        if _stays_inside(target, depth=name.count("/")):
            path.symlink_to(target)
            if not _is_loop(path):
                return True
            path.unlink()
        self._warn(f"skipped the link {name!r}, because it may lead out of the checkout, or loops")
        return False


def _check_name(prefix: str, name: str) -> None:
    path_segments(prefix + name, "commit")
    if "/" in name or name.lower() in ("", ".", ".git"):
        raise UnsafeEntry(f"refusing the commit: git allows no entry {prefix + name!r}")


def _stays_inside(target: str, depth: int) -> bool:
    """A ".." is safe only at the start, because any later part may be a link itself."""
    steps = [step for step in target.split("/") if step not in ("", ".")]
    upwards = steps.count("..")
    is_well_formed = 0 < len(os.fsencode(target)) < 4096 and "\0" not in target
    climbs_first = upwards <= depth and steps[:upwards] == [".."] * upwards
    return is_well_formed and climbs_first and not target.startswith("/")


def _is_loop(link: Path) -> bool:
    try:
        link.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False
