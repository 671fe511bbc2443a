"""Tells which volume a folder is on."""

import re
from collections.abc import Collection
from pathlib import Path

_OCTAL_ESCAPE = re.compile(r"\\([0-7]{3})")


def mount_points() -> set[Path]:
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    escaped = (line.split(" ")[4] for line in lines)
    return {Path(_OCTAL_ESCAPE.sub(_character_of, text)) for text in escaped}


def _character_of(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8))


def volume_of(folder: Path, volumes: Collection[Path]) -> Path:
    """Return the innermost of the volumes that holds the folder, or else the root."""
    return next((place for place in (folder, *folder.parents) if place in volumes), Path("/"))
