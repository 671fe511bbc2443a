"""Finds the manifests and examples, which a wheel carries and a checkout keeps at its top."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(relative: str) -> Path:
    packaged = _PACKAGE / "bundled" / relative
    return packaged if packaged.exists() else _PACKAGE.parent / relative
