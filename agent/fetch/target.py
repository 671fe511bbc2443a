"""Replaces the agent's files in a folder, all or nothing, and leaves every other file alone.

The folder may be a mount point, so it is never renamed. The new files are written to a staging
folder inside it, and then moved into place. A record file lists what the agent wrote, so that the
next run knows which files it may remove.
"""

import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent.errors import TargetInUse, UnsafeEntry
from agent.fetch.unpack import RECORD, STAGING, path_segments
from agent.project.omissions import Omission

STATE_FOLDER = ".pulumi"

_NOT_CONTENT = {STAGING, "lost+found"}


@contextmanager
def replacing(
    target: Path, *, overwrite: bool = False, source: str = "", omitted: Sequence[Omission] = ()
) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its content replaces the agent's files.

    With `overwrite`, a new file may also replace a file that the agent did not write. `source`
    names where the files come from, and `omitted` is what they lack of it. The block may still add
    to that list. Both are recorded for `take_source`.
    """
    with _created_unless_failed(target), _locked(target):
        previous = read_record(target)
        staging = target / STAGING
        shutil.rmtree(staging, ignore_errors=True)  # A run that was killed may have left it.
        try:
            (staging / "new").mkdir(parents=True)
            yield staging / "new"
            with _signals_blocked(), ExitStack() as undo:
                _Swap(target, staging, undo, overwrite).run(previous, source, omitted)
                undo.pop_all()
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def creating(target: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, it becomes `target`, which must not exist.

    This takes one rename, and so is quicker than `replacing`.
    """
    staged = target.with_name(f"{STAGING}-{os.getpid()}")
    staged.mkdir(0o750, parents=True)
    try:
        yield staged
        _write_record(staged / RECORD, list(_paths_in(str(staged), "")))
        staged.rename(target)
    except BaseException:
        shutil.rmtree(staged, ignore_errors=True)
        raise


class _Swap:
    """Moves the old files out and the new files in, and registers how to undo each move."""

    def __init__(self, target: Path, staging: Path, undo: ExitStack, overwrite: bool) -> None:
        self._target = target
        self._staging = staging
        self._undo = undo
        self._overwrite = overwrite
        self._set_aside = 0

    def run(self, previous: list[str], source: str, omitted: Sequence[Omission]) -> None:
        """Swap the files. `previous` lists the paths that the last run wrote.

        The steps are ordered so that the target's record always names every file of the agent's
        that is in the target, even if the process is killed midway.
        """
        new = self._staging / "new"
        record = self._staging / RECORD
        _write_record(record, list(_paths_in(str(new), "")))
        self._remove(previous)
        moves = list(self._plan(new, self._target))
        if os.path.lexists(self._target / RECORD):
            kept = shutil.copy2(self._target / RECORD, self._staging / "old-record")
            self._undo.callback(os.replace, kept, self._target / RECORD)
            record.replace(self._target / RECORD)
        else:
            self._move(record, self._target / RECORD)
        for move in moves:
            self._move(*move)
        if source:  # This comes last, so that an incomplete set of files never has a source.
            _write_record(record, read_record(self._target), source=source, omitted=omitted)
            record.replace(self._target / RECORD)

    def _remove(self, paths: list[str]) -> None:
        real_folders = {""}
        files = []
        for name in paths:  # Each folder comes before its content.
            if os.path.dirname(name.rstrip("/")) not in real_folders:
                continue  # Its folder is gone, or is now a link that leads elsewhere.
            if is_real_folder(self._target / name):
                if name.endswith("/"):
                    real_folders.add(name.removesuffix("/"))
            elif not name.endswith("/") and os.path.lexists(self._target / name):
                files.append(name)
        for name in files:
            self._put_aside(self._target / name)
        for name in sorted(real_folders - {""}, reverse=True):
            if not os.listdir(self._target / name):
                self._put_aside(self._target / name)

    def _plan(self, source: Path, destination: Path) -> Iterator[tuple[Path, Path]]:
        """Yield each move that merges `source` into `destination`, after making room for it."""
        for name in sorted(os.listdir(source)):
            new = source / name
            place = destination / name
            if is_real_folder(new) and is_real_folder(place):
                yield from self._plan(new, place)
                continue
            if os.path.lexists(place):
                if not self._overwrite:
                    raise TargetInUse(
                        f"the artifact would replace {str(place)!r}, which flumi did not write:"
                        " move it away"
                    )
                if holds_state(place):
                    raise TargetInUse(
                        f"the source has a file in the place of {str(place)!r}, which holds the"
                        " state of a file:// backend: rename that file"
                    )
                self._put_aside(place)
            yield new, place

    def _put_aside(self, path: Path) -> None:
        self._set_aside += 1
        self._move(path, self._staging / str(self._set_aside))

    def _move(self, source: Path, destination: Path) -> None:
        os.rename(source, destination)
        self._undo.callback(os.rename, destination, source)


def is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def holds_state(path: Path) -> bool:
    """Return whether this is a folder with the state of a file:// backend anywhere in it."""
    names = (os.path.basename(folder) for folder, _, _ in os.walk(path))
    return is_real_folder(path) and STATE_FOLDER in names


def _paths_in(folder: str, prefix: str) -> Iterator[str]:
    """Yield the relative path of everything in the folder. A folder's path ends in a slash."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            yield f"{prefix}{entry.name}/"
            yield from _paths_in(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


def _write_record(file: Path, paths: list[str], **origin: object) -> None:
    file.write_text(json.dumps({"version": 1, "paths": paths, **origin}))


def take_source(target: Path) -> tuple[str, list[Omission]]:
    """Return the source that `replacing` recorded, or "", and its omissions. Then erase both.

    The caller is about to work in the folder, so a later agent must not take it for untouched.
    """
    paths = read_record(target)
    record = json.loads((target / RECORD).read_bytes()) if paths else {}
    # An older flumi recorded no omissions, so its files may lack anything.
    source = str(record.get("source", "")) if "omitted" in record else ""
    if source:
        with _locked(target):
            (target / STAGING).mkdir(exist_ok=True)
            _write_record(target / STAGING / RECORD, paths)
            (target / STAGING / RECORD).replace(target / RECORD)
            shutil.rmtree(target / STAGING)
    return source, [Omission(*each) for each in record.get("omitted", ())]


def read_record(target: Path) -> list[str]:
    """Return the paths that the agent wrote in `target`.

    Raise `TargetInUse` if the record is damaged, or if the folder has files but no record.
    """
    try:
        paths: list[str] = json.loads((target / RECORD).read_bytes())["paths"]
        if isinstance(paths, list) and all(path_segments(p.removesuffix("/")) for p in paths):
            return paths
    except FileNotFoundError:
        if other_files := sorted(set(os.listdir(target)) - _NOT_CONTENT):
            raise TargetInUse(
                f"{target} is not empty (it holds {other_files[0]!r}) and flumi did not fill it:"
                " choose an empty folder"
            ) from None
        return []
    except (ValueError, LookupError, TypeError, AttributeError, UnsafeEntry):
        pass
    raise TargetInUse(f"{target / RECORD} is damaged: empty the folder, or choose another")


@contextmanager
def _created_unless_failed(target: Path) -> Iterator[None]:
    """Create the folder and its parents. If the block fails, remove those that were created."""
    if os.path.lexists(target) and not target.is_dir():
        raise TargetInUse(f"{target} is not a folder")
    missing = [folder for folder in (target, *target.parents) if not folder.exists()]
    try:
        target.mkdir(0o750, parents=True, exist_ok=True)
        yield
    except BaseException:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    if not hasattr(os, "O_DIRECTORY"):  # `flumi render` may run on Windows, which has no such lock.
        yield
        return
    import fcntl

    descriptor = os.open(target, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TargetInUse(f"another flumi process is writing to {target}") from None
        except OSError:
            pass  # Some network file systems cannot lock a folder.
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _signals_blocked() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):  # Windows cannot block signals.
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
