"""Fills a folder from a Flux artifact. The download is verified before anything is unpacked."""

import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from agent.fetch.digests import Digest
from agent.fetch.download import ArtifactUrl, download
from agent.fetch.limits import Limits
from agent.fetch.source_links import make_links
from agent.fetch.staging import Download
from agent.fetch.unpack import unpack
from agent.project.omissions import Omission

DEFAULT_SECONDS = 60


class Fetch(Download):
    """One artifact to fetch. The constructor checks its arguments, before any file is written."""

    def __init__(
        self, url: str, digest: str, warn: Callable[[str], None], seconds: float = DEFAULT_SECONDS
    ) -> None:
        super().__init__(digest, warn)
        self._digest = Digest.parse(digest)
        self._url = ArtifactUrl(url)
        self._limits = Limits.from_environment()
        self._seconds = seconds

    def stage(
        self,
        staged: Path,
        pause: Callable[[float], None] = time.sleep,
        *,
        target: Path,
        retries: bool = True,
    ) -> list[Omission]:
        # Keep the download next to the new files, because /tmp may be read-only or count against
        # the memory limit.
        with tempfile.TemporaryFile(dir=staged.parent) as tarball:
            download(
                self._url,
                self._digest,
                tarball,
                limit=self._limits.download,
                seconds=self._seconds,
                warn=self._warn,
                pause=pause,
                retries=retries,
            )
            return _write_files(tarball, staged, self._limits, pause)


class InlineArtifact(Download):
    """An artifact whose bytes came with the request."""

    def __init__(self, content: bytes, digest: str, warn: Callable[[str], None]) -> None:
        super().__init__(digest, warn)
        self._digest = Digest.parse(digest)
        self._content = content
        self._limits = Limits.from_environment()

    def stage(
        self,
        staged: Path,
        pause: Callable[[float], None] = time.sleep,
        *,
        target: Path,
        retries: bool = True,
    ) -> list[Omission]:
        self._limits.download.check(len(self._content))
        computed = self._digest.new_hash()
        computed.update(self._content)
        self._digest.verify(computed)
        return _write_files(io.BytesIO(self._content), staged, self._limits, pause)


def _write_files(
    tarball: IO[bytes], staged: Path, limits: Limits, pause: Callable[[float], None]
) -> list[Omission]:
    omitted: list[Omission] = []
    links = unpack(tarball, staged, limits, omitted.append)
    return omitted + make_links(staged, links, pause)
