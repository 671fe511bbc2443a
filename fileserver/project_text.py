"""Reads Pulumi.yaml out of an artifact, one chunk at a time.

The text may be hundreds of times as large as the tarball, so it is never held whole.
"""

import asyncio
import io
import tarfile
from collections.abc import AsyncIterator

_CHUNK_BYTES = 64 * 2**10


class ProjectText:
    def __init__(self, tarball: bytes) -> None:
        """Open the first file of a tarball that flumi built. That file is Pulumi.yaml."""
        # This is all in memory, so nothing needs closing.
        archive = tarfile.open(fileobj=io.BytesIO(tarball), mode="r:gz")  # noqa: SIM115
        member = next(iter(archive))
        file = archive.extractfile(member)
        assert file is not None
        self._file = file
        self._length = member.size

    def __len__(self) -> int:
        return self._length

    async def chunks(self, part: range) -> AsyncIterator[bytes]:
        # Reading up to the part, rather than seeking to it, lets other tasks run meanwhile.
        for start in range(0, part.stop, _CHUNK_BYTES):
            chunk = self._file.read(min(_CHUNK_BYTES, part.stop - start))
            if wanted := chunk[max(0, part.start - start) :]:
                yield wanted
            await asyncio.sleep(0)
