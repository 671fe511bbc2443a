"""Keeps what takes minutes to build, under a name that changes with its inputs."""

import hashlib
import shutil
from pathlib import Path

from flumi.sandbox.tools import cache_root


def cached(name, inputs, build):
    """Return the folder that `build` has filled. An input is a file or a text.

    The folder of other inputs is removed, because each one takes gigabytes.
    """
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(each.read_bytes() if isinstance(each, Path) else each.encode())
    folder = cache_root() / "cluster-check" / f"{name}-{digest.hexdigest()[:12]}"
    if not (folder / "complete").exists():
        for outdated in folder.parent.glob(f"{name}-*"):
            shutil.rmtree(outdated)
        print(f"Building the {name} for the guest", flush=True)
        folder.mkdir(parents=True)
        build(folder)
        (folder / "complete").touch()
    return folder
