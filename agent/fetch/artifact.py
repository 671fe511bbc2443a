"""Fills a folder from a Flux artifact: download, verify, and only then unpack."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from agent.fetch.digests import Digest
from agent.fetch.download import Location, download
from agent.fetch.limits import Limits
from agent.fetch.target import replacing
from agent.fetch.unpack import unpack

DEFAULT_SECONDS = 60


class Fetch:
    """Its arguments are checked when it is made, before anything is touched."""

    def __init__(
        self, url: str, digest: str, warn: Callable[[str], None], seconds: float = DEFAULT_SECONDS
    ) -> None:
        self._digest = Digest.parse(digest)
        self._location = Location(url)
        self._limits = Limits.from_environment()
        self._warn = warn
        self._seconds = seconds

    def into(self, target: Path) -> None:
        with replacing(target) as staged:
            self.stage(staged)

    def stage(self, staged: Path, pause: Callable[[float], None] = time.sleep) -> None:
        # Spooled beside the new tree, since /tmp may be read-only or count as memory.
        with tempfile.TemporaryFile(dir=staged.parent) as tarball:
            limit = self._limits.download
            download(self._location, self._digest, tarball, limit, self._seconds, self._warn, pause)
            unpack(tarball, staged, self._limits, self._warn)
