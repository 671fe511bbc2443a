"""Emulates a container as a process tree.

An environment variable marks each process of a container, so that all of them can be killed.
"""

import os
import re
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from agent.children import process_ids
from flumi.sandbox.node.atomic_folder import DATA_LINK
from kube.objects import Json

MARK = "FLUMI_SANDBOX_CONTAINER"

_REFERENCE = re.compile(r"\$\$|\$\(([^()]*)\)")


def kill_all(place: Path) -> None:
    """Kill the processes of every container whose folder is `place` or is inside it."""
    mark = f"\0{MARK}={place}/".encode()
    while marked := [pid for pid in process_ids() if mark in _environment_of(pid)]:
        # Stop all of them first. Otherwise the others could clean up when the first one dies.
        for signum in (signal.SIGSTOP, signal.SIGKILL):
            for pid in marked:
                with suppress(ProcessLookupError):
                    os.kill(pid, signum)


def _environment_of(pid: int) -> bytes:
    try:
        return b"\0" + Path(f"/proc/{pid}/environ").read_bytes()
    except OSError:
        return b""


def expand(text: str, env: dict[str, str]) -> str:
    """Expand text as the kubelet does: $(NAME) is a variable, and $$ is a dollar sign."""

    def value_of(reference: re.Match[str]) -> str:
        if reference[0] == "$$":
            return "$"
        return env.get(reference[1], reference[0])

    return _REFERENCE.sub(value_of, text)


def source_of(mount: Json, volumes: dict[str, Path], home: Path) -> Path:
    """Return the file or folder that the container with the folder `home` sees at a mount.

    A subPath of a Secret or a ConfigMap keeps the content that it had when the container started.
    """
    volume = volumes[mount["name"]]
    place = Path(volume, mount.get("subPath", ""))
    if not place.exists():
        place.mkdir(parents=True)
    if place == volume or not (volume / DATA_LINK).is_symlink():
        return place
    copy = Path(tempfile.mkdtemp(dir=home), place.name)
    return Path(shutil.copytree(place, copy) if place.is_dir() else shutil.copy(place, copy))


class Mounts:
    """Emulates volume mounts by rewriting paths, because there is no mount namespace."""

    def __init__(self, container: Json, volumes: dict[str, Path], home: Path) -> None:
        self._places = {container["terminationMessagePath"]: home / "report"}
        for mount in sorted(container.get("volumeMounts", ()), key=lambda m: m["mountPath"]):
            path = mount["mountPath"].rstrip("/")
            place = source_of(mount, volumes, home)
            link = Path(self.rewrite(path))
            if link != Path(path) and not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)  # This mount is inside another one.
                link.symlink_to(place)
            self._places[path] = place

    def rewrite(self, text: str) -> str:
        paths = "|".join(map(re.escape, sorted(self._places, key=len, reverse=True)))
        pattern = rf"(?:(?<=://)|(?<![\w./-]))({paths})(?![\w.-])"
        return re.sub(pattern, lambda match: str(self._places[match[1]]), text)
