"""Gives a folder of the fetched source a second path, such as /share/workspace."""

import os
from pathlib import Path

from agent.errors import InvalidInput, TargetInUse

LINK_VARIABLE = "FLUMI_LINK"
LINK_DIR_VARIABLE = "FLUMI_LINK_DIR"


def link_into(target: Path, link: Path, subfolder: str) -> None:
    """Make `link` a symbolic link to a folder in `target`.

    The link is relative, so it also works where the volume is mounted under another path.
    """
    folder = target.resolve() / subfolder  # A later commit may make this a link to another folder.
    if not folder.resolve().is_relative_to(target.resolve()):
        raise InvalidInput(f"the folder {subfolder!r} lies outside the source")
    if link.is_symlink():
        link.unlink()
    elif link.exists():
        raise TargetInUse(f"{link} cannot become a link, because it exists")
    link.symlink_to(os.path.relpath(folder, link.parent.resolve()))
