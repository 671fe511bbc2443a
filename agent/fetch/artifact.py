"""Fills a folder from a Flux artifact. The download is verified before anything is unpacked."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from agent.errors import ArtifactNotFound, DownloadFailed
from agent.fetch.digests import Digest
from agent.fetch.download import ArtifactUrl, download
from agent.fetch.limits import Limits
from agent.fetch.placeholder import write_placeholder
from agent.fetch.target import replacing
from agent.fetch.unpack import unpack

DEFAULT_SECONDS = 60


class Fetch:
    """One artifact to fetch. The constructor checks its arguments, before any file is written."""

    def __init__(
        self, url: str, digest: str, warn: Callable[[str], None], seconds: float = DEFAULT_SECONDS
    ) -> None:
        self._source = digest
        self._digest = Digest.parse(digest)
        self._url = ArtifactUrl(url)
        self._limits = Limits.from_environment()
        self._warn = warn
        self._seconds = seconds

    def into(self, target: Path) -> None:
        """Replace the files that an earlier fetch wrote in `target` with this artifact's files."""
        with replacing(target, source=self._source) as staged:
            self.stage(staged)

    def into_or_placeholder(self, target: Path, subfolder: str) -> None:
        """Try the download once. The placeholder records no source, so a load replaces it."""
        try:
            with replacing(target, source=self._source) as staged:
                self.stage(staged, retries=False)
        except (ArtifactNotFound, DownloadFailed) as error:
            self._warn(f"{error}; leaving the download to the agent")
            with replacing(target) as staged:
                write_placeholder(staged, subfolder)

    def stage(
        self, staged: Path, pause: Callable[[float], None] = time.sleep, *, retries: bool = True
    ) -> None:
        """Download the artifact, and unpack it into the empty folder `staged`.

        `pause` is called to wait before a retry, and with 0 after each chunk. It may raise an
        exception to cancel the download.
        """
        # Keep the download next to the new files, because /tmp may be read-only or count against
        # the memory limit.
        with tempfile.TemporaryFile(dir=staged.parent) as tarball:
            limit = self._limits.download
            download(
                self._url, self._digest, tarball, limit, self._seconds, self._warn, pause, retries
            )
            unpack(tarball, staged, self._limits, self._warn)
