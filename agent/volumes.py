"""Tells which volume a folder is on."""

import re
from collections.abc import Collection
from pathlib import Path


def mount_points() -> set[Path]:
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    escaped = (line.split(" ")[4] for line in lines)
    return {Path(re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), text)) for text in escaped}


def volume_of(folder: Path, volumes: Collection[Path]) -> Path:
    """Return the innermost of the volumes that holds the folder, or else the root."""
    return next((place for place in (folder, *folder.parents) if place in volumes), Path("/"))
