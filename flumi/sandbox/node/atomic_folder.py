"""Writes the files of a Secret, a ConfigMap or a projected volume in the kubelet's layout.

The files are in a hidden folder, and the link `..data` leads to it. Each visible name is a link
into `..data`. So one rename changes all the files, and the visible links are adjusted afterwards.
"""

import os
import shutil
import time
from pathlib import Path

DATA_LINK = "..data"


def write_atomically(folder: Path, files: dict[str, bytes]) -> None:
    link = folder / DATA_LINK
    old = link.resolve() if link.is_symlink() else None
    if old and _files_in(old) == files:
        return
    new = folder / f"..{time.time_ns()}"
    new.mkdir(parents=True)
    for path, content in files.items():
        (new / path).parent.mkdir(parents=True, exist_ok=True)
        (new / path).write_bytes(content)
    (folder / "..data_tmp").symlink_to(new.name)
    (folder / "..data_tmp").replace(link)
    before = set(os.listdir(old) if old else ())
    after = set(os.listdir(new))
    for name in after - before:
        (folder / name).symlink_to(f"{DATA_LINK}/{name}")
    for name in before - after:
        (folder / name).unlink()
    if old:
        shutil.rmtree(old)


def _files_in(folder: Path) -> dict[str, bytes]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}
