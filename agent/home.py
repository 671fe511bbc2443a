"""Lets Pulumi run under a user id that its image was not made for, as OpenShift assigns them."""

import os
import pwd
import tempfile
from contextlib import suppress
from pathlib import Path

_WRITTEN_BY_TOOLS = (".pulumi", ".cache")


def missing_user_variables() -> dict[str, str]:
    """Return a user name and a writable home folder, if the user has none. Pulumi needs both."""
    try:
        listed_home = pwd.getpwuid(os.getuid()).pw_dir
        home, variables = Path(os.environ.get("HOME") or listed_home), {}
    except KeyError:
        home = Path(os.environ.get("HOME") or "/")
        variables = {"USER": os.environ.get("USER") or "flumi", "HOME": str(home)}
    written = [home, *filter(os.path.exists, [home / ".pulumi"])]
    if not all(os.access(folder, os.W_OK) for folder in written):
        twin = _writable_twin_of(home)
        # Pulumi prefers the home in /etc/passwd to HOME, and CRI-O adds an entry there for any id.
        pulumi_home = os.environ.get("PULUMI_HOME") or str(twin / ".pulumi")
        variables |= {"HOME": str(twin), "PULUMI_HOME": pulumi_home}
    return variables


def _writable_twin_of(home: Path) -> Path:
    """Link to what the old home holds, so that credentials such as ~/.aws are still found."""
    twin = Path(tempfile.mkdtemp(prefix="flumi-home-"))
    with suppress(OSError):
        for entry in home.iterdir():
            if entry.name not in _WRITTEN_BY_TOOLS or os.access(entry, os.W_OK):
                (twin / entry.name).symlink_to(entry)
    return twin
