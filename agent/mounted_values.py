"""Tells whether a pod's Secrets and ConfigMaps still have the values that it started with.

A container's environment is frozen when it starts, and a kubelet updates a mounted volume up to a
minute late. So each volume also holds a stamp, which is an annotation of the pod. The manager
changes the annotation before a run. A volume that shows the new stamp was written after that.

All paths are relative to the working directory, as in secrets/NAME/KEY.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

STAMP_FILE = "@run"
"""No key of a Secret or a ConfigMap can have this name."""
FROZEN_VARIABLE = "FLUMI_FROZEN_VALUES"
"""This lists the files and folders whose values the pod reads only when it starts."""

_SNAPSHOT = Path(".frozen-values.json")


class Changes(NamedTuple):
    changed: list[str]
    removed: list[str]


def record_snapshot(frozen: list[str]) -> None:
    """Call this before any container reads the values, so that no change can go unnoticed."""
    _SNAPSHOT.write_text(json.dumps({"frozen": frozen, "digests": _digests(frozen)}))


def changes_since_snapshot() -> Changes:
    if not _SNAPSHOT.exists():
        return Changes([], [])
    snapshot = json.loads(_SNAPSHOT.read_bytes())
    before, now = snapshot["digests"], _digests(snapshot["frozen"])
    changed = [path for path, digest in now.items() if before.get(path) != digest]
    return Changes(sorted(changed), sorted(before.keys() - now.keys()))


def have_stamp(stamp: str) -> bool:
    folders = (folder for kind in ("secrets", "configMaps") for folder in Path(kind).glob("*"))
    files = [file for folder in folders if (file := folder / STAMP_FILE).exists()]
    return bool(files) and all(file.read_text() == stamp for file in files)


def value_files(place: Path) -> list[Path]:
    """Return the file of one key, or the files of all keys in a volume's folder."""
    files = place.iterdir() if place.is_dir() else [place]
    return [file for file in files if file.is_file() and file.name != STAMP_FILE]


def _digests(frozen: Iterable[str]) -> dict[str, str]:
    files = (file for place in frozen for file in value_files(Path(place)))
    return {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
