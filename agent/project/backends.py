"""Works out from a backend's URL where the state is kept, and whether it outlasts the pod."""

import hashlib
import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from agent import volumes

_PULUMI_CLOUD = ("https://api.pulumi.com", "https://app.pulumi.com")
_CONNECTION_PARAMETER = re.compile(
    r"region|profile|awssdk|user|password|ssl\w+|disableSSL|disable_https|s3ForcePathStyle"
    r"|use_path_style|access_id|private_key_path|no_tmp_dir|create_dir|metadata"
)
# These are the parameters that select storage, each with the variables that can stand in for it.
_EVERY_SCHEME: dict[str, list[str]] = {"prefix": []}
_SELECTING: dict[str, dict[str, list[str]]] = {
    "s3": {"endpoint": ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]},
    "azblob": {
        "storage_account": ["AZURE_STORAGE_ACCOUNT"],
        "domain": ["AZURE_STORAGE_DOMAIN"],
    },
    "postgres": {name: [] for name in ("table", "host", "port", "dbname", "search_path")},
}


def state_folder(backend: str) -> Path | None:
    """Return the folder that a file:// backend's URL names, or None for any other backend."""
    scheme, _, place = backend.partition("://")
    return Path(unquote(place.partition("?")[0])) if scheme == "file" else None


def with_links_resolved(backend: str) -> str:
    folder = state_folder(backend)
    _, mark, query = backend.partition("?")
    if folder is None or not folder.is_absolute():
        return backend
    return f"{folder.resolve().as_uri()}{mark}{query}"


def relative_state_folder(backend: str) -> str | None:
    """If the backend is a relative file:// URL, return what follows "file://". Else return None."""
    scheme, _, place = backend.partition("://")
    return place if scheme == "file" and not place.startswith(("/", "~")) else None


def location_digest(backend: str, env: Mapping[str, str] = {}) -> str:
    """Return a digest of all that selects a backend's storage, in its URL and in the environment.

    No other parameter of the URL affects it. Nothing is looked up, so links must be resolved first.
    """
    place, _, query = re.sub(r"(?<=://)[^/?]*@", "", backend).partition("?")
    scheme = place.partition("://")[0]
    given = dict(parse_qsl(query))
    place = posixpath.normpath(unquote(place)) if scheme == "file" else place.rstrip("/")
    selecting = {}
    for name, variables in (_EVERY_SCHEME | _SELECTING.get(scheme, {})).items():
        from_environment = next(filter(None, map(env.get, variables)), "")
        selecting[name] = given.get(name) or from_environment
    if "endpoint" in selecting:
        host = selecting["endpoint"].rpartition("://")[2].rstrip("/").lower()
        selecting["endpoint"] = "" if host.endswith(".amazonaws.com") else host
    return _digest(place, {name: value for name, value in selecting.items() if value})


def url_digest(backend: str) -> str:
    """Return a digest of a backend's URL without its credentials and connection settings.

    Identities of format version 1 have only this digest, so its method must not change.
    """
    place, _, query = re.sub(r"(?<=://)[^/@]*@", "", backend).partition("?")
    place = place.rstrip("/")
    if place.startswith("file://"):
        place = posixpath.normpath(unquote(place))
    selecting = sorted(
        (k, v) for k, v in parse_qsl(query) if not _CONNECTION_PARAMETER.fullmatch(k)
    )
    return _digest(place, selecting)


def _digest(place: str, parameters: object) -> str:
    location = ["" if place in _PULUMI_CLOUD else place, parameters]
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
    scratch = {path.resolve() for path in transient}
    mounts = volumes.mount_points()
    volume = volumes.volume_of(folder.resolve(), scratch | mounts)
    # If the scratch volumes are real mounts, the agent is in a container. Its root file system and
    # /dev are then deleted with the pod too.
    is_container_storage = volume == Path("/") or volume.is_relative_to("/dev")
    return volume in scratch or (is_container_storage and bool(scratch & mounts))
