"""Finds the manifests and examples, inside an installed wheel or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(relative: str) -> Path:
    packaged = _PACKAGE / "bundled" / relative
    return packaged if packaged.exists() else _PACKAGE.parent / relative
