"""Gives pip, npm and Pulumi the files that they downloaded for the project in an earlier pod.

The files go into each tool's usual folder in the pod. The tools still decide which versions to use.
"""

import hashlib
import platform
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agent.cache import DEFAULT_BYTES, FOLDER_VARIABLE, SIZE_VARIABLE
from agent.cache.archives import Archives
from agent.errors import InvalidInput

_HEADER_WITH_A_SECRET = re.compile(rb"authorization|cookie", re.IGNORECASE)


def _pip_downloads(folder: Path) -> Iterator[Path]:
    """Yield pip's downloads, except for the wheels that it has built.

    pip stores some headers with each download, so a file whose headers may hold a secret is left
    out.
    """
    for file in filter(Path.is_file, folder.glob("http*/**/*")):
        if file.suffix == ".body" or not _HEADER_WITH_A_SECRET.search(file.read_bytes()):
            yield file


def _npm_downloads(folder: Path) -> Iterator[Path]:
    """Yield npm's packages, but not its index, which may hold logins and old lists of versions."""
    return filter(Path.is_file, folder.glob("content-v2/**/*"))


def _plugins(folder: Path) -> Iterator[Path]:
    """Yield the files of each plugin that is complete and has no links.

    NAME.partial marks an unfinished plugin. One with links was installed for this image.
    """
    for plugin in folder.glob("[!.]*/"):
        entries = list(plugin.rglob("*"))
        if not (Path(f"{plugin}.partial").exists() or any(map(Path.is_symlink, entries))):
            yield from filter(Path.is_file, entries)


class _Tool(NamedTuple):
    name: str
    folder: Path
    files_in: Callable[[Path], Iterator[Path]]

    def files(self) -> set[Path]:
        return set(self.files_in(self.folder))


class CachedDownloads:
    def __init__(self, env: Mapping[str, str]) -> None:
        size = env.get(SIZE_VARIABLE) or str(DEFAULT_BYTES)
        if not size.isdecimal():
            raise InvalidInput(f"{SIZE_VARIABLE} must be a whole number, not {size!r}")
        self._archives = Archives(Path(env[FOLDER_VARIABLE], "flumi-downloads"), int(size))
        home = Path(env.get("HOME") or Path.home())
        self._tools = [
            _Tool("pip", Path(env.get("XDG_CACHE_HOME") or home / ".cache", "pip"), _pip_downloads),
            _Tool("npm", home / ".npm/_cacache", _npm_downloads),
            _Tool("plugins", Path(env.get("PULUMI_HOME") or home / ".pulumi", "plugins"), _plugins),
        ]

    @contextmanager
    def around_install(self, dependencies: str, show: Callable[[str], None]) -> Iterator[None]:
        """Restore the downloads before the block, and save the new ones after it.

        Only a pod's first install uses the cache, since a later one has the first one's files.
        `dependencies` names the project and what it asks for. No fault here fails the install.
        """
        key = hashlib.sha256(f"{platform.machine()} {dependencies}".encode()).hexdigest()[:32]
        tools = self._tools
        self._tools = []
        before_install = []
        with _reporting("read", show):
            for tool in tools:
                from_image = tool.files()
                self._archives.restore(f"{key}-{tool.name}", tool.folder)
                before_install.append((tool, from_image, tool.files() - from_image))
        yield
        with _reporting("written", show):
            for tool, from_image, restored in before_install:
                name = f"{key}-{tool.name}"
                downloads = tool.files() - from_image
                if downloads <= restored:
                    continue
                if restored:
                    # A newer version has come. The next pod makes an archive without the old one.
                    self._archives.remove(name)
                elif not self._archives.save(name, tool.folder, downloads):
                    show(f"The downloads of {tool.name} are larger than the download cache.")


@contextmanager
def _reporting(verb: str, show: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        show(f"The download cache cannot be {verb}: {error}")
