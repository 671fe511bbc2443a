"""Tells whether a pod's Secrets and ConfigMaps still have the values that it started with.

A container's environment is frozen when it starts, and a kubelet updates a mounted volume up to a
minute late. So each volume also holds a stamp, which is an annotation of the pod. The manager
changes the annotation before a run. A volume that shows the new stamp was written after that.

All paths are relative to the working directory, as in secrets/NAME/KEY.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

STAMP_FILE = "@run"
"""No key of a Secret or a ConfigMap can have this name."""
FROZEN_VARIABLE = "FLUMI_FROZEN_VALUES"
"""This lists the files and folders whose values the pod reads only when it starts."""

_SNAPSHOT = Path(".frozen-values.json")
_DATA_LINK = "..data"
"""A kubelet points this link at a new folder of files, and then deletes the old folder."""


class ValueChanges(NamedTuple):
    changed: list[str]
    removed: list[str]


def record_snapshot(frozen: list[str]) -> None:
    """Record a digest of each value that the pod reads only when it starts.

    Call this before any container reads the values, so that no change can go unnoticed.
    """
    _SNAPSHOT.write_text(json.dumps({"frozen": frozen, "digests": _digests(frozen)}))
    _SNAPSHOT.chmod(0o644)  # The agent may run as another user.


def changes_since_snapshot() -> ValueChanges:
    if not _SNAPSHOT.exists():
        return ValueChanges([], [])
    snapshot = json.loads(_SNAPSHOT.read_bytes())
    before = snapshot["digests"]
    now = _digests(snapshot["frozen"])
    changed = [path for path, digest in now.items() if before.get(path) != digest]
    return ValueChanges(sorted(changed), sorted(before.keys() - now.keys()))


def config_map_digests() -> dict[str, str]:
    return _digests(map(str, Path("configMaps").glob("*")))


def have_stamp(stamp: str) -> bool:
    """Return whether every volume that has a stamp shows this one, and is completely written."""
    folders = (folder for kind in ("secrets", "configMaps") for folder in Path(kind).glob("*"))
    stamped = [folder for folder in folders if os.path.lexists(folder / STAMP_FILE)]
    return bool(stamped) and all(_shows(folder, stamp) for folder in stamped)


def _shows(volume: Path, stamp: str) -> bool:
    files = _read_volume(volume)
    # A kubelet links a new key's name only after it has published the files.
    linked = all(os.path.lexists(volume / key) for key in files)
    return linked and files.get(STAMP_FILE) == stamp.encode()


def value_files(place: Path) -> list[Path]:
    """Return the file of one key, or the files of all keys in a volume's folder."""
    files = place.iterdir() if place.is_dir() else [place]
    return [file for file in files if file.is_file() and file.name != STAMP_FILE]


def _digests(frozen: Iterable[str]) -> dict[str, str]:
    digests = {}
    for place in map(Path, frozen):
        volume = Path(*place.parts[:2])
        for key, value in _read_volume(volume).items():
            if key != STAMP_FILE and place in (volume, volume / key):
                digests[str(volume / key)] = hashlib.sha256(value).hexdigest()
    return digests


def _read_volume(volume: Path) -> dict[str, bytes]:
    """Return the files of one version of the volume, even if a kubelet replaces it meanwhile."""
    while True:
        version = _version_of(volume)
        files = {}
        for file in _listing(version):
            with suppress(FileNotFoundError, IsADirectoryError):
                files[file.name] = file.read_bytes()
        if _version_of(volume) == version:
            return files


def _version_of(volume: Path) -> Path:
    link = volume / _DATA_LINK
    return volume / link.readlink() if link.is_symlink() else volume


def _listing(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []
