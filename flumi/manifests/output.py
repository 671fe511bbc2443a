"""Prints and writes rendered Programs. The same Programs always give the same bytes."""

import os
from contextlib import suppress
from pathlib import Path

from agent.fetch.target import creating, read_record, replacing
from fileserver import archive
from fileserver.render import RenderedArtifact
from kube.objects import ObjectKey


def as_documents(artifacts: dict[ObjectKey, RenderedArtifact]) -> bytes:
    return b"---\n".join(
        f"# Program {key} sha256:{artifact.digest}\n".encode()
        + archive.first_file(artifact.tarball)
        for key, artifact in artifacts.items()
    )


def write_project(folder: Path, key: ObjectKey, artifact: RenderedArtifact) -> None:
    """Write the project's files. Remove those of an earlier rendering, and keep all others."""
    target = folder.joinpath(*key)
    files = dict(archive.files_in(artifact.tarball))
    with suppress(OSError):
        ours = (name for name in read_record(target) if not name.endswith("/"))
        if {name: (target / name).read_bytes() for name in ours} == files:
            return
    staging = replacing(target) if os.path.lexists(target) else creating(target)
    with staging as staged:
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)


def write_tarball(folder: Path, key: ObjectKey, artifact: RenderedArtifact) -> None:
    (folder / key.namespace).mkdir(parents=True, exist_ok=True)
    temporary = folder / key.namespace / f".flumi-{os.getpid()}"
    try:
        temporary.write_bytes(artifact.tarball)
        temporary.replace(temporary.with_name(f"{key.name}.tar.gz"))
    finally:
        temporary.unlink(missing_ok=True)
