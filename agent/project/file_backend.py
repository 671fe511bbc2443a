"""Mends what a killed Pulumi can leave in a file:// backend, and cannot then read."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote


def drop_torn_attributes(backend: str, stack: str) -> None:
    """State is replaced whole, but its .attrs file is rewritten in place. That one is optional."""
    if not backend.startswith("file://"):
        return
    folder = Path(unquote(backend.removeprefix("file://").partition("?")[0]))
    with suppress(OSError, RuntimeError):  # Pulumi will say what is wrong with the folder.
        stacks = folder.expanduser() / ".pulumi/stacks"
        for file in stacks.rglob(f"{stack.rpartition('/')[2]}.json*.attrs"):
            if file.stat().st_size == 0:
                file.unlink()
