"""Works out from a backend's URL where the state is kept, and whether it outlasts the pod."""

import hashlib
import json
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import parse_qsl, unquote

_PULUMI_CLOUD = ("https://api.pulumi.com", "https://app.pulumi.com")
_CONNECTION_PARAMETER = re.compile(
    r"region|profile|awssdk|user|password|ssl\w+|disableSSL|disable_https|s3ForcePathStyle"
    r"|use_path_style|access_id|private_key_path|no_tmp_dir|create_dir|metadata"
)


def state_folder(backend: str) -> Path | None:
    """Return the folder that a file:// backend's URL names, or None for any other backend."""
    scheme, _, place = backend.partition("://")
    return Path(unquote(place.partition("?")[0])) if scheme == "file" else None


def relative_state_folder(backend: str) -> str | None:
    """If the backend is a relative file:// URL, return what follows "file://". Else return None."""
    scheme, _, place = backend.partition("://")
    return place if scheme == "file" and not place.startswith(("/", "~")) else None


def location_digest(backend: str) -> str:
    """Return a digest of the parts of a backend's URL that select the storage.

    Credentials and connection settings, such as the region, do not affect it.
    """
    place, _, query = re.sub(r"(?<=://)[^/@]*@", "", backend).partition("?")
    place = place.rstrip("/")
    if place.startswith("file://"):
        place = posixpath.normpath(unquote(place))
    selecting = sorted(
        (k, v) for k, v in parse_qsl(query) if not _CONNECTION_PARAMETER.fullmatch(k)
    )
    location = ("" if place in _PULUMI_CLOUD else place, selecting)
    return hashlib.sha256(json.dumps(location).encode()).hexdigest()[:16]


def is_transient(backend: str, transient: Sequence[Path]) -> bool:
    """Return whether the backend keeps its state in a folder that is deleted with the pod.

    `transient` lists the pod's scratch volumes. If it is empty, the agent is not in a pod, and
    every folder counts as permanent.
    """
    folder = state_folder(backend)
    if folder is None or not transient:
        return False
    if not backend.startswith("file:///"):  # The path is relative, or in the home folder.
        return True
    folder = folder.resolve()
    scratch, mounts = {path.resolve() for path in transient}, _mount_points()
    volume = next(p for p in (folder, *folder.parents) if p in scratch | mounts | {Path("/")})
    # If the scratch volumes are real mounts, the agent is in a container. Its root file system and
    # /dev are then deleted with the pod too.
    is_container_storage = volume == Path("/") or volume.is_relative_to("/dev")
    return volume in scratch or (is_container_storage and bool(scratch & mounts))


def _mount_points() -> set[Path]:
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    escaped = (line.split(" ")[4] for line in lines)
    return {Path(re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), text)) for text in escaped}
