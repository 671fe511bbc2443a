"""Lets Pulumi run under a user id that its image does not know, as OpenShift assigns them."""

import os
import pwd
import tempfile
from contextlib import suppress
from pathlib import Path


def variables_for_unknown_user() -> dict[str, str]:
    """Return a user name and a writable home folder, if the user has none. Pulumi needs both."""
    with suppress(KeyError):
        pwd.getpwuid(os.getuid())
        return {}
    home = Path(os.environ.get("HOME") or "/")
    written = [home, *filter(os.path.exists, [home / ".pulumi"])]
    if not all(os.access(folder, os.W_OK) for folder in written):
        home = _writable_twin_of(home)
    return {"USER": os.environ.get("USER") or "flumi", "HOME": str(home)}


def _writable_twin_of(home: Path) -> Path:
    """Link to what the old home holds, so that credentials such as ~/.aws are still found."""
    twin = Path(tempfile.mkdtemp(prefix="flumi-home-"))
    with suppress(OSError):
        for entry in home.iterdir():
            if entry.name not in (".pulumi", ".cache"):
                (twin / entry.name).symlink_to(entry)
    return twin
