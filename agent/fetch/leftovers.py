"""Finds and undoes what installs and runs have done to a folder that the agent filled."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from agent import volumes
from agent.fetch.target import STATE_FOLDER, holds_state, is_real_folder, read_record
from agent.fetch.unpack import RECORD, STAGING


def unrecorded(root: Path) -> set[Path]:
    """Return the files and folders that the agent did not write, without those folders' content."""
    recorded = {root / name for name in (*read_record(root), RECORD, STAGING)}
    found = set()
    folders = [root]
    mounts = volumes.mount_points()
    for folder in folders:  # Subfolders are appended, so the loop visits them too.
        for path in folder.iterdir():
            if path not in recorded:
                found.add(path)
            elif is_real_folder(path) and path.name != STAGING and not _must_be_kept(path, mounts):
                folders.append(path)
    return found


def _must_be_kept(place: Path, mounts: set[Path]) -> bool:
    """Tell whether this is a mounted volume or the folder of a backend's state.

    Another volume may outlast the pod, and a backend's state must never be undone.
    """
    return place in mounts or place.name == STATE_FOLDER


def remove(paths: Iterable[Path]) -> None:
    """Remove files and folders, except a folder that holds the state of a file:// backend."""
    for path in paths:
        if not is_real_folder(path):
            path.unlink(missing_ok=True)
        elif not holds_state(path):
            for folder, _, _ in os.walk(path):
                if not os.access(folder, os.W_OK):  # Go makes its downloads read-only.
                    os.chmod(folder, 0o700)
            shutil.rmtree(path)


class _Version(NamedTuple):
    mode: int
    size: int
    modified: int


class Originals:
    """A copy of the files that the agent wrote, to restore those that a run changes."""

    def __init__(self, root: Path) -> None:
        # The copy is not in /tmp, which may count against the memory limit.
        self._copy = tempfile.TemporaryFile(dir=root)  # noqa: SIM115
        self._files: dict[Path, tuple[_Version, int]] = {}
        self._links: dict[Path, Path] = {}
        self._folders: list[Path] = []
        mounts = volumes.mount_points()
        for name in map(Path, read_record(root)):
            path = root / name
            if any(_must_be_kept(root / place, mounts) for place in (name, *name.parents[:-1])):
                continue
            version = _version_of(path)
            if version and stat.S_ISREG(version.mode) and os.access(path, os.R_OK):
                self._files[path] = version, self._copy.tell()
                with path.open("rb") as file:
                    shutil.copyfileobj(file, self._copy)
            elif version and stat.S_ISLNK(version.mode):
                self._links[path] = path.readlink()
            elif version and stat.S_ISDIR(version.mode):
                self._folders.append(path)

    def restore(self, *, only_removed: bool) -> None:
        def make_room_for(path: Path) -> bool:
            return not (only_removed and os.path.lexists(path)) and _make_room_for(path)

        for path in self._folders:  # Each folder comes before its content.
            if not is_real_folder(path) and make_room_for(path):
                path.mkdir(0o755)
        for path, (version, offset) in self._files.items():
            if _version_of(path) != version and make_room_for(path):
                self._copy.seek(offset)
                path.write_bytes(self._copy.read(version.size))
                path.chmod(version.mode)
                os.utime(path, ns=(version.modified, version.modified))
        for path, target in self._links.items():
            if not (path.is_symlink() and path.readlink() == target) and make_room_for(path):
                path.symlink_to(target)

    def close(self) -> None:
        self._copy.close()


def _make_room_for(path: Path) -> bool:
    """Remove what is at the path, and create its folder.

    Return False, and change nothing, if a folder above it has become a link. That link may lead out
    of the workspace.
    """
    if path.parent.resolve() != path.parent:
        return False
    remove([path])
    path.parent.mkdir(parents=True, exist_ok=True)
    return True


def _version_of(path: Path) -> _Version | None:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _Version(status.st_mode, status.st_size, status.st_mtime_ns)
