"""Prints and writes rendered Programs. The same Programs always give the same bytes."""

import os
from contextlib import suppress
from pathlib import Path

from agent.fetch.target import read_record, replacing
from fileserver import archive
from fileserver.render import Artifact
from kube.objects import ObjectKey


def as_documents(artifacts: dict[ObjectKey, Artifact]) -> bytes:
    return b"---\n".join(
        f"# Program {key} sha256:{artifact.digest}\n".encode()
        + archive.first_file(artifact.tarball)
        for key, artifact in artifacts.items()
    )


def write_project(folder: Path, key: ObjectKey, artifact: Artifact) -> None:
    """Files of an earlier rendering go, and any others stay."""
    target, files = folder.joinpath(*key), dict(archive.files_in(artifact.tarball))
    with suppress(OSError):
        ours = (name for name in read_record(target) if not name.endswith("/"))
        if {name: (target / name).read_bytes() for name in ours} == files:
            return
    with replacing(target) as staged:
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)


def write_tarball(folder: Path, key: ObjectKey, artifact: Artifact) -> None:
    (folder / key.namespace).mkdir(parents=True, exist_ok=True)
    draft = folder / key.namespace / f".flumi-{os.getpid()}"
    try:
        draft.write_bytes(artifact.tarball)
        draft.replace(draft.with_name(f"{key.name}.tar.gz"))
    finally:
        draft.unlink(missing_ok=True)
