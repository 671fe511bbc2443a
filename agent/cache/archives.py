"""A bounded set of archives in a folder that several pods may use at once.

An archive gets its name only when it is complete, and never changes afterwards. So no lock is
needed, and a pod that is killed leaves at most a draft.
"""

import os
import tarfile
import tempfile
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agent.errors import AgentError
from agent.fetch.limits import Limit, Limits
from agent.fetch.unpack import unpack

ABANDONED_SECONDS = 3600

_DRAFT = ".draft"
_HEADER_BYTES = 2048
_NO_LIMIT = Limit(value=-1, unit="", setting="")
_NO_LIMITS = Limits(download=_NO_LIMIT, unpacked=_NO_LIMIT, entries=_NO_LIMIT)


class Archives:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def restore(self, name: str, target: Path) -> None:
        """Add the archive's top folders to `target`, except those that it has already.

        Each folder arrives whole or not at all.
        """
        archive = self._folder / name
        if not archive.exists():
            return
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target, prefix=".") as staged:
            try:
                with archive.open("rb") as file:
                    unpack(file, Path(staged), _NO_LIMITS, lambda _: None)
            except AgentError:
                archive.unlink(missing_ok=True)  # It is damaged, and the next save replaces it.
                return
            for folder in Path(staged).iterdir():
                if not os.path.lexists(target / folder.name):
                    folder.rename(target / folder.name)
        with suppress(OSError):
            os.utime(archive)

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def save(self, name: str, root: Path, files: Iterable[Path]) -> bool:
        """Store the files as one archive. Return False if they are larger than the whole cache."""
        files = sorted(files)
        size = sum(file.stat().st_size + _HEADER_BYTES for file in files)
        if size > self._max_bytes:
            return False
        self._folder.mkdir(parents=True, exist_ok=True)
        self._shrink_to(self._max_bytes - size)
        draft = self._folder / f"{uuid.uuid4().hex}{_DRAFT}"
        try:
            # gzip is here for its checksum. Compressing would take longer than downloading.
            with tarfile.open(draft, "w:gz", compresslevel=0, dereference=True) as archive:
                for file in files:
                    archive.add(file, str(file.relative_to(root)))
            draft.rename(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)
        self._shrink_to(self._max_bytes)  # Another pod may have saved at the same time.
        return True

    def _shrink_to(self, room: int) -> None:
        """Remove abandoned drafts, and as many of the least recently used files as necessary."""
        found = []
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                found.append((file, file.stat()))
        for file, status in sorted(found, key=lambda each: -each[1].st_mtime):
            is_abandoned = time.time() > status.st_mtime + ABANDONED_SECONDS
            room -= status.st_size
            if (file.suffix == _DRAFT and is_abandoned) or room < 0:
                file.unlink(missing_ok=True)
                room += status.st_size
