"""Lets Pulumi run under a user id that its image was not made for, as OpenShift assigns them."""

import os
import pwd
import tempfile
from contextlib import suppress
from pathlib import Path

# Tools fill these folders by themselves, so a new one can start empty.
_CACHE_VARIABLES = ("GOPATH", "GOCACHE", "GOMODCACHE", "XDG_CACHE_HOME")
_CACHES_IN_HOME = (".cache", ".npm", "go")
_SETTINGS_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def missing_user_variables() -> dict[str, str]:
    """Return a user name if there is none, and new places for folders that cannot be written."""
    try:
        listed_home = pwd.getpwuid(os.getuid()).pw_dir
        home = Path(os.environ.get("HOME") or listed_home)
        variables = {}
    except KeyError:
        home = Path(os.environ.get("HOME") or "/")
        variables = {"USER": os.environ.get("USER") or "flumi", "HOME": str(home)}
    if not (os.access(home, os.W_OK) and _is_writable(home / ".pulumi")):
        new_home = _new_home_like(home)
        # Pulumi prefers the home in /etc/passwd to HOME, and CRI-O adds an entry there for any id.
        pulumi_home = os.environ.get("PULUMI_HOME") or str(new_home / ".pulumi")
        variables |= {"HOME": str(new_home), "PULUMI_HOME": pulumi_home}
    for name in (*_CACHE_VARIABLES, *_SETTINGS_VARIABLES):
        # GOPATH may list several folders. Go writes to the first.
        folder, separator, others = os.environ.get(name, "").partition(os.pathsep)
        if os.path.isabs(folder) and not _is_writable(Path(folder)):
            new = Path(tempfile.mkdtemp(prefix="flumi-folder-"))
            if name in _SETTINGS_VARIABLES:
                _link_content(Path(folder), new)
            variables[name] = f"{new}{separator}{others}"
    return variables


def _is_writable(folder: Path) -> bool:
    """Return True if the folder can be written, or does not exist and can be created."""
    return os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK)


def _new_home_like(home: Path) -> Path:
    """Make a writable home that links to what the old one holds, such as ~/.aws."""
    new = Path(tempfile.mkdtemp(prefix="flumi-home-"))
    for entry in _entries_of(home):
        if not (entry.name.startswith(".") or entry.name in _CACHES_IN_HOME) or _is_usable(entry):
            (new / entry.name).symlink_to(entry)
        elif entry.name == ".pulumi":
            # Pulumi rewrites its other files, which a link to a read-only file would not allow.
            _link_content(entry / "plugins", new / ".pulumi/plugins")
        elif entry.name not in _CACHES_IN_HOME:
            _link_content(entry, new / entry.name)
    return new


def _link_content(old: Path, new: Path) -> None:
    """Make a tree of writable folders, with a link to each file of the old tree."""
    new.mkdir(parents=True, exist_ok=True)
    for entry in _entries_of(old):
        if _is_usable(entry):
            (new / entry.name).symlink_to(entry)
        else:
            _link_content(entry, new / entry.name)


def _is_usable(entry: Path) -> bool:
    """Return True if a link to the entry will do, so that it needs no writable copy.

    A volume is linked as a whole, because the kubelet may add files to it.
    """
    is_plain_folder = os.path.isdir(entry) and not (os.path.islink(entry) or os.path.ismount(entry))
    return not is_plain_folder or os.access(entry, os.W_OK)


def _entries_of(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
