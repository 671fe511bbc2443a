"""Unpacks a gzip tarball into an empty folder, as a stream.

It creates only regular files and folders, so no entry can escape the folder through a link. The
caller may make the symbolic links afterwards.
"""

import gzip
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, cast

from agent.errors import CorruptArchive, UnsafeEntry
from agent.fetch.lfs import LFS_CAUSE, is_lfs_pointer
from agent.fetch.limits import Limits
from agent.project.omissions import Omission

RECORD = ".flumi-files.json"
STAGING = ".flumi-staging"
MAX_NAME_BYTES = 1024
MAX_NAME_DEPTH = 100

_CHUNK_BYTES = 2**20
# The limit on one entry's headers. It is needed because tarfile reads them whole into memory.
_MAX_HEADER_BYTES = 2**17
_MAX_GLOBAL_HEADERS = 64
_MAX_TRAILER_BYTES = 2**24


def unpack(
    tarball: IO[bytes], folder: Path, limits: Limits, omit: Callable[[Omission], None]
) -> dict[str, str]:
    """Unpack the files and folders, and return the target of each symbolic link.

    `omit` is called for whatever else the folder lacks.
    """
    try:
        with gzip.GzipFile(fileobj=tarball, mode="rb") as content:
            return _Unpacker(_Stream(content), folder, limits, omit).run()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError) as error:
        raise CorruptArchive(f"corrupt archive: {error}") from None


def path_segments(name: str, whole: str = "archive") -> list[str]:
    """Split an entry's name into its parts, or raise `UnsafeEntry` if the name is unsafe.

    The list is empty for the archive's root folder.
    """
    segments = [segment for segment in name.split("/") if segment not in ("", ".")]
    if name.startswith("/"):
        problem = "is an absolute path"
    elif ".." in segments:
        problem = "escapes the target folder"
    elif "\\" in name or "\0" in name:
        problem = "has a backslash or a NUL in its name"
    elif len(os.fsencode(name)) > MAX_NAME_BYTES or len(segments) > MAX_NAME_DEPTH:
        problem = f"has a name of over {MAX_NAME_BYTES} bytes or {MAX_NAME_DEPTH} levels"
    elif any(len(os.fsencode(segment)) > 255 for segment in segments):
        problem = "has over 255 bytes in one part of its name"
    else:
        return segments
    raise UnsafeEntry(f"refusing the {whole}: entry {name[:200]!r} {problem}")


def omissions_for_reserved(name: str, *, is_file: bool) -> list[Omission]:
    """Return the omission to report for an entry that has one of the agent's own names.

    There is none for the record of a folder that flumi filled. A source may have one, but no
    program needs it.
    """
    if name == RECORD and is_file:
        return []
    return [Omission(name, "has a name that flumi reserves")]


class _Stream:
    """The file object that tarfile reads. It only moves forward, and limits a header's size."""

    def __init__(self, content: gzip.GzipFile) -> None:
        self._content = content
        self._position = 0
        self.header_allowance = _MAX_HEADER_BYTES
        self.last_read = b""

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        self.read(position - self._position)

    def read(self, size: int) -> bytes:
        self.header_allowance -= size
        if size < 0 or self.header_allowance < 0:
            raise tarfile.TarError("an entry has an oversized or malformed header")
        self.last_read = self.read_content(size)
        return self.last_read

    def read_content(self, size: int) -> bytes:
        data = self._content.read(size)
        self._position += len(data)
        return data


class _Unpacker:
    def __init__(
        self, stream: _Stream, folder: Path, limits: Limits, omit: Callable[[Omission], None]
    ) -> None:
        self._stream = stream
        self._root = str(folder)
        self._limits = limits
        self._omit = omit
        self._links: dict[str, str] = {}
        self._pointers: set[str] = set()
        self._folders = {""}
        self._files: set[str] = set()
        self._entries = 0
        self._bytes = 0

    def run(self) -> dict[str, str]:
        for entry in self._read_entries():
            segments = path_segments(entry.name)
            try:
                self._extract(entry, segments)
            except (FileExistsError, IsADirectoryError, NotADirectoryError):
                raise CorruptArchive(
                    f"corrupt archive: {entry.name!r} uses one path as both a file and a folder"
                ) from None
        for name in sorted(self._pointers):
            self._omit(Omission(name, LFS_CAUSE))
        return self._links

    def _read_entries(self) -> Iterator[tarfile.TarInfo]:
        stream = self._stream
        try:
            tar = tarfile.TarFile(fileobj=cast("IO[bytes]", stream), encoding="utf-8")
            while entry := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if entry.size < 0 or len(tar.pax_headers) > _MAX_GLOBAL_HEADERS:
                    raise tarfile.TarError("an entry has a malformed header")
                yield entry
                stream.header_allowance = _MAX_HEADER_BYTES
        except (ValueError, IndexError):
            raise tarfile.TarError("an entry has a malformed header") from None
        # tarfile treats a damaged or missing header as the end of the archive, which would drop
        # files silently. So check for the real end marker. Reading to the very end also makes gzip
        # verify its checksum.
        if stream.last_read != bytes(tarfile.BLOCKSIZE):
            raise tarfile.TarError("it is cut short, or has a damaged header")
        trailer = 0
        while chunk := stream.read_content(_CHUNK_BYTES):
            trailer += len(chunk)
            if chunk.strip(b"\0") or trailer > _MAX_TRAILER_BYTES:
                raise tarfile.TarError("data follows its end marker")

    def _extract(self, entry: tarfile.TarInfo, segments: list[str]) -> None:
        self._count_entry()
        name = "/".join(segments)
        is_link = entry.issym() or entry.islnk()
        if not (entry.isreg() or entry.isdir() or is_link) or entry.issparse():
            raise UnsafeEntry(
                f"refusing the archive: entry {entry.name!r} is a device, FIFO or sparse file"
            )
        if segments and segments[0] in (RECORD, STAGING):
            self._skip_reserved(entry, name)
            return
        self._make_folders(segments[:-1])
        if entry.isdir():
            self._make_folder(name)
        elif entry.islnk():
            self._copy_hard_link(entry, name)
        elif entry.issym():
            self._remove_earlier(name)
            self._links[name] = entry.linkname
        else:
            self._remove_earlier(name)
            self._write(entry, name)

    def _skip_reserved(self, entry: tarfile.TarInfo, name: str) -> None:
        if entry.isreg():
            self._copy(entry, lambda _: None)
        if not entry.isdir():
            for omission in omissions_for_reserved(name, is_file=entry.isreg()):
                self._omit(omission)

    def _remove_earlier(self, name: str) -> None:
        """Remove an earlier entry of this name. The last one wins, as with tar."""
        if name in self._folders:
            raise IsADirectoryError
        if name in self._files:
            os.unlink(f"{self._root}/{name}")
        self._files.discard(name)
        self._pointers.discard(name)
        self._links.pop(name, None)

    def _copy_hard_link(self, entry: tarfile.TarInfo, name: str) -> None:
        """Copy the earlier entry to which this hard link gives a second name."""
        earlier = posixpath.normpath(entry.linkname)
        if earlier == name and (name in self._files or name in self._links):
            return  # tar writes this for a file that it is given twice.
        self._remove_earlier(name)
        if earlier in self._links:
            self._links[name] = self._links[earlier]
        elif earlier in self._files:
            self._count_bytes(os.path.getsize(f"{self._root}/{earlier}"))
            shutil.copy(f"{self._root}/{earlier}", f"{self._root}/{name}")
            self._files.add(name)
            if earlier in self._pointers:
                self._pointers.add(name)
        else:
            self._omit(Omission(name, "is a hard link to a file that the archive lacks"))

    def _count_bytes(self, size: int) -> None:
        self._bytes += size
        self._limits.unpacked.check(self._bytes)

    def _count_entry(self) -> None:
        self._entries += 1
        self._limits.entries.check(self._entries)

    def _make_folders(self, segments: list[str]) -> None:
        if "/".join(segments) not in self._folders:
            self._make_folders(segments[:-1])
            self._count_entry()
            self._make_folder("/".join(segments))

    def _make_folder(self, name: str) -> None:
        if name not in self._folders:
            os.mkdir(f"{self._root}/{name}", 0o755)
            self._folders.add(name)

    def _write(self, entry: tarfile.TarInfo, name: str) -> None:
        def write(chunk: bytes) -> None:
            if len(chunk) == entry.size and is_lfs_pointer(chunk):
                self._pointers.add(name)
            _write_all(descriptor, chunk)

        mode = 0o755 if entry.mode & 0o111 else 0o644
        path = f"{self._root}/{name}"
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            descriptor = os.open(path, flags, mode)
        except FileExistsError:  # Some file systems take "A" and "a" for the same name.
            os.unlink(path)
            descriptor = os.open(path, flags, mode)
        self._files.add(name)
        try:
            self._copy(entry, write)
        finally:
            os.close(descriptor)

    def _copy(self, entry: tarfile.TarInfo, write: Callable[[bytes], None]) -> None:
        self._count_bytes(entry.size)
        remaining = entry.size
        while remaining:
            chunk = self._stream.read_content(min(remaining, _CHUNK_BYTES))
            if not chunk:
                raise tarfile.TarError(f"it ends in the middle of {entry.name!r}")
            write(chunk)
            remaining -= len(chunk)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
