"""What an artifact and a git checkout have in common: how their files get into a folder."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from agent.errors import ArtifactNotFound, DownloadFailed, GitError
from agent.fetch.placeholder import write_placeholder
from agent.fetch.target import replacing
from agent.project.omissions import Omission, listing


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
    ) -> list[Omission]:
        """Write the files into the empty folder `staged`. They will replace those in `target`.

        Return what the folder lacks of the source. `pause` is called to wait before a retry, and
        with 0 after each chunk. It may raise an exception to cancel the download.
        """

    def into(self, target: Path, *, retries: bool = True) -> list[Omission]:
        """Replace the files that an earlier download wrote in `target` with this one's."""
        omitted: list[Omission] = []
        with replacing(target, source=self.identity, omitted=omitted) as staged:
            omitted += self.stage(staged, target=target, retries=retries)
        if omitted:
            self._warn(f"these files are left out: {listing(omitted)}")
        return omitted

    def into_or_placeholder(self, target: Path, subfolder: str) -> None:
        """Try the download once, and write a placeholder project if it fails."""
        try:
            self.into(target, retries=False)
        except (ArtifactNotFound, DownloadFailed, GitError) as error:
            self._warn(f"{error}; leaving the download to the agent")
            write_placeholder(target, subfolder)
