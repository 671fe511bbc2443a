"""Runs a command in an image's read-only root, with mounts of its own and no privileges."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

CLONE_NEWNS = 0x20000


def mount(*arguments):
    subprocess.run(["/bin/mount", *arguments], check=True)


def bind(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        target.mkdir() if source.is_dir() else target.touch()
    mount("--rbind", source, target)


def enter(root, mounts, user, folder, command):
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
    mount("--make-rprivate", "/")
    root = Path(root)
    bind(root, root)
    (root / "dev").mkdir(exist_ok=True)
    mount("-t", "tmpfs", "tmpfs", root / "dev")
    for path in ("proc", "dev/null", "dev/urandom"):
        bind(Path("/", path), root / path)
    for path, source in sorted(mounts.items()):
        if not Path(source).exists():
            Path(source).mkdir(parents=True)
        os.chown(source, user, user)  # As fsGroup would allow.
        # Debian's /var/run is a link, which must not lead out of the root.
        inside = path.replace("/var/run/", "/run/") if (root / "var/run").is_symlink() else path
        bind(Path(source), root / inside.lstrip("/"))
    mount("-o", "remount,bind,ro", root)
    paths = [os.path.join(place, command[0]) for place in os.get_exec_path()]
    os.chroot(root)
    os.chdir(folder)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    os.execv(next(filter(os.path.exists, paths)), command)


if __name__ == "__main__":
    enter(**json.loads(sys.argv[1]))
