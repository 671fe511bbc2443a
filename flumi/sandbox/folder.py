"""The sandbox's folder. One sandbox uses it at a time, and it is cleaned up after any exit."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from flumi.errors import FlumiError

KUBECONFIG_MARK = "# Written by flumi sandbox, and removed when it ends.\n"

_HANDOVER_SECONDS = 3


@dataclass(frozen=True)
class Folder:
    path: Path
    in_use_pipe: int
    """A pipe that every child keeps open. The cleanup starts when the last of them has exited."""

    @property
    def kubeconfig(self) -> Path:
        return self.path / "kubeconfig"

    @property
    def private(self) -> Path:
        return self.path / ".flumi-sandbox"


@contextmanager
def claimed(chosen: Path | None) -> Iterator[Folder]:
    """Lock and prepare the chosen folder, or a temporary one.

    At the end, a temporary folder is deleted. A chosen one loses only its kubeconfig and the
    control plane's data.
    """
    path = chosen.resolve() if chosen else Path(tempfile.mkdtemp(prefix="flumi-sandbox-"))
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        lock = os.open(path, os.O_RDONLY)
        cleanup.callback(os.close, lock)
        _acquire_lock(lock, path)
        read_end, in_use_pipe = os.pipe()
        folder = Folder(path, in_use_pipe)
        try:
            _refuse_foreign_kubeconfig(folder.kubeconfig)
            to_remove = [folder.kubeconfig, folder.private] if chosen else [path]
            # A separate process cleans up, because this one runs no code after SIGKILL. The cleaner
            # also holds the lock, so the next sandbox in this folder starts only after it has
            # finished.
            cleaner = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    'read -r _; command -p rm -rf -- "$@"',
                    "flumi-cleaner",
                    *to_remove,
                ],
                stdin=read_end,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock],
                cwd="/",
                start_new_session=True,
            )
            cleanup.callback(cleaner.wait)
        finally:
            os.close(read_end)
            cleanup.callback(os.close, in_use_pipe)
        # A power failure may have left the kubeconfig and the private folder behind.
        folder.kubeconfig.unlink(missing_ok=True)
        shutil.rmtree(folder.private, ignore_errors=True)
        folder.private.mkdir(0o700)
        yield folder


def _acquire_lock(lock: int, path: Path) -> None:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise FlumiError(f"another sandbox is running in {path}") from None
            time.sleep(0.05)


def _refuse_foreign_kubeconfig(kubeconfig: Path) -> None:
    if not os.path.lexists(kubeconfig):
        return
    if kubeconfig.is_symlink() or not kubeconfig.read_bytes().startswith(KUBECONFIG_MARK.encode()):
        raise FlumiError(f"{kubeconfig} exists and is not the sandbox's: choose another --dir")
