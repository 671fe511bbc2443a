"""The sandbox's folder: used by one sandbox at a time, and tidied however that one ends."""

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
    lifeline: int
    """A pipe for every child to hold. The tidying starts when the last holder is gone."""

    @property
    def kubeconfig(self) -> Path:
        return self.path / "kubeconfig"

    @property
    def private(self) -> Path:
        return self.path / ".flumi-sandbox"


@contextmanager
def claimed(chosen: Path | None) -> Iterator[Folder]:
    path = chosen.resolve() if chosen else Path(tempfile.mkdtemp(prefix="flumi-sandbox-"))
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        lock = os.open(path, os.O_RDONLY)
        cleanup.callback(os.close, lock)
        _take(lock, path)
        waiting_end, lifeline = os.pipe()
        folder = Folder(path, lifeline)
        try:
            _refuse_foreign(folder.kubeconfig)
            doomed = [folder.kubeconfig, folder.private] if chosen else [path]
            # A process of its own, since after SIGKILL no code of ours runs. It shares the lock,
            # so the next sandbox here starts only when it is done.
            janitor = subprocess.Popen(
                ["/bin/sh", "-c", 'read -r _; command -p rm -rf -- "$@"', "flumi-janitor", *doomed],
                stdin=waiting_end,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock],
                cwd="/",
                start_new_session=True,
            )
            cleanup.callback(janitor.wait)
        finally:
            os.close(waiting_end)
            cleanup.callback(os.close, lifeline)
        folder.kubeconfig.unlink(missing_ok=True)  # Both may be left from a power cut.
        shutil.rmtree(folder.private, ignore_errors=True)
        folder.private.mkdir(0o700)
        yield folder


def _take(lock: int, path: Path) -> None:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise FlumiError(f"another sandbox is running in {path}") from None
            time.sleep(0.05)


def _refuse_foreign(kubeconfig: Path) -> None:
    if not os.path.lexists(kubeconfig):
        return
    if kubeconfig.is_symlink() or not kubeconfig.read_bytes().startswith(KUBECONFIG_MARK.encode()):
        raise FlumiError(f"{kubeconfig} exists and is not the sandbox's: choose another --dir")
