"""What an artifact and a git checkout have in common: how their files get into a folder."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from agent.errors import ArtifactNotFound, DownloadFailed, GitError
from agent.fetch.placeholder import write_placeholder
from agent.fetch.target import replacing


class Download(ABC):
    def __init__(self, identity: str, warn: Callable[[str], None]) -> None:
        self.identity = identity
        """Two downloads with the same identity have the same files."""
        self._warn = warn

    @abstractmethod
    def stage(
        self,
        staged: Path,
        pause: Callable[[float], None] = time.sleep,
        *,
        target: Path,
        retries: bool = True,
    ) -> None:
        """Write the files into the empty folder `staged`. They will replace those in `target`.

        `pause` is called to wait before a retry, and with 0 after each chunk. It may raise an
        exception to cancel the download.
        """

    def into(self, target: Path, *, retries: bool = True) -> None:
        """Replace the files that an earlier download wrote in `target` with this one's."""
        with replacing(target, source=self.identity) as staged:
            self.stage(staged, target=target, retries=retries)

    def into_or_placeholder(self, target: Path, subfolder: str) -> None:
        """Try the download once. The placeholder records no source, so a load replaces it."""
        try:
            self.into(target, retries=False)
        except (ArtifactNotFound, DownloadFailed, GitError) as error:
            self._warn(f"{error}; leaving the download to the agent")
            with replacing(target) as staged:
                write_placeholder(staged, subfolder)
