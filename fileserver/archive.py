"""Builds reproducible tarballs, which hold no timestamps, owners or host names."""

import io
import tarfile
import zlib
from collections.abc import Iterable, Iterator

_GZIP = 31  # This selects zlib's gzip header, which has no timestamp and no file name.
_LEVEL = 6


def tar(files: Iterable[tuple[str, bytes]]) -> bytes:
    blocks = []
    for name, content in files:
        header = tarfile.TarInfo(name)
        header.size = len(content)
        header.mode = 0o644
        padding = bytes(-len(content) % tarfile.BLOCKSIZE)
        blocks += [header.tobuf(tarfile.PAX_FORMAT, "utf-8"), content, padding]
    return b"".join([*blocks, bytes(2 * tarfile.BLOCKSIZE)])


def compress(content: bytes) -> bytes:
    return zlib.compress(content, _LEVEL, _GZIP)


def files_in(tarball: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content. Use this only on a tarball that flumi built."""
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r:gz") as archive:
        for member in archive:
            content = archive.extractfile(member)
            assert content is not None
            yield member.name, content.read()


def first_file(tarball: bytes) -> bytes:
    return next(files_in(tarball))[1]
