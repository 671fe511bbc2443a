"""Flux's fetcher against what we serve, and our agent against what Flux's archiver makes."""

import os
import random
from contextlib import suppress

import pytest

from agent.errors import UnsafeEntry
from agent.fetch.artifact import Fetch
from fileserver.errors import InvalidProgram
from fileserver.render import render
from tests.conformance.go import go
from tests.support.cluster import unique
from tests.support.commands import flumi
from tests.support.manager import request
from tests.support.tarballs import tree
from tests.support.waiting import eventually

NAMES = [
    "a",
    "b.txt",
    ".a",
    "..a",
    "a..",
    "a..b",
    "...",
    "a b",
    " ",
    "-",
    "é",
    "e\u0301",
    "日本語",
    "🙂",
]
NAMES += [
    "x" * 101,
    "é" * 127,
    "a:b",
    "a\\b",
    "a\nb",
    "%2e",
    "#",
    "*",
    ".git",
    ".flumi-x",
    "PaxHeaders.0",
]


@pytest.fixture
def flux_fetch(tmp_path):
    def fetch(url, digest, **_):
        (folder := tmp_path / unique("flux")).mkdir()
        outcome = go("fetch", {"URL": url, "Digest": digest, "Folder": str(folder)})
        return folder if outcome == "unpacked" else outcome

    return fetch


def everything_in(folder):
    """Folders too, and which files are executable."""
    paths = (path for path in folder.rglob("*") if path.name != ".flumi-files.json")
    return {
        path.relative_to(folder): path.is_file()
        and (path.read_bytes(), path.stat().st_mode & 0o100)
        for path in paths
    }


@pytest.mark.parametrize("flags", [[], ["--private-artifacts"]])
def test_flux_takes_what_is_advertised_and_sees_what_is_gone(
    namespace, start_manager, flux_fetch, flags
):
    start_manager(*flags).ready()
    files = {
        "www/index.html": "<p>é</p>\r\n",
        "long/" * 40 + "name": "",
        "big": "0123456789" * 100_000,
    }
    name, first = namespace.publish(files=files)
    project = f'name: {name}\nruntime: yaml\noutputs:\n  a: "1"\n'
    expected = {path: text.encode() for path, text in (files | {"Pulumi.yaml": project}).items()}
    assert tree(flux_fetch(**first)) == expected
    assert "doesn't match" in str(flux_fetch(first["url"], "sha256:" + "0" * 64))

    namespace.edit(name, "2")
    second = namespace.artifact(name)
    assert b'a: "2"' in tree(flux_fetch(**second))["Pulumi.yaml"]
    assert tree(flux_fetch(**first)) == expected
    never = first["url"].replace(first["digest"].removeprefix("sha256:"), "0" * 64)
    assert flux_fetch(never, first["digest"]) == "not found"
    namespace.delete(name)
    eventually(lambda: request(second["url"]).status == 404)
    assert flux_fetch(**first) == flux_fetch(**second) == "not found"


def test_flux_unpacks_every_path_that_a_program_may_have(serve_artifact, flux_fetch):
    rng, files = random.Random(1), {}
    for number in range(1500):
        path = "/".join(rng.choices(NAMES, k=rng.randint(1, 4)))
        if not any(
            f"{known}/".startswith(f"{path}/") or path.startswith(f"{known}/") for known in files
        ):
            with suppress(InvalidProgram):
                render("a", {"program": {}, "files": {path: ""}})
                files[path] = str(number)
    assert len(files) > 100
    unpacked = tree(
        flux_fetch(*serve_artifact(render("a", {"program": {}, "files": files}).tarball))
    )
    del unpacked["Pulumi.yaml"]
    assert unpacked == {path: text.encode() for path, text in files.items()}


@pytest.fixture
def flux_archive(tmp_path, serve_artifact):
    def archive(folder):
        file = tmp_path / unique("artifact")
        digest = go("archive", {"Folder": str(folder), "File": str(file)})
        return serve_artifact(file.read_bytes())[0], digest

    return archive


@pytest.mark.parametrize(
    "name", [*NAMES, os.fsdecode(b"latin-\xe9")], ids=lambda name: ascii(name)[:20]
)
def test_the_agent_and_flux_unpack_a_name_alike(name, flux_archive, flux_fetch, tmp_path):
    """As a file, a folder and an empty folder, at the top and below it."""
    source = tmp_path / "source"
    for folder in (source / name, source / "below" / name, source / "empty" / name):
        folder.mkdir(parents=True)
    for file in (source / name / name, source / "below" / name / "file"):
        file.write_text("text")
    url, digest = flux_archive(source)
    theirs = flux_fetch(url, digest)
    try:
        Fetch(url, digest, print).into(tmp_path / "ours")
    except UnsafeEntry:
        assert isinstance(theirs, OSError)
    else:
        if name.endswith(".."):  # Flux refuses any "../", even in what it has archived itself.
            assert "invalid name" in str(theirs)
            theirs = source
        assert everything_in(tmp_path / "ours") == everything_in(theirs)


def test_the_agent_and_flux_unpack_a_repository_alike(flux_archive, flux_fetch, tmp_path):
    rng, source = random.Random(2), tmp_path / "source"
    for number in range(400):
        file = source.joinpath(*rng.choices("abc", k=rng.randint(0, 8)), f"file-{number}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(rng.randbytes(rng.choice([0, 1, 511, 512, 513, 100_000])))
        file.chmod(rng.choice([0o644, 0o400, 0o755, 0o700, 0o610, 0o4755]))
    (source / "link").symlink_to("a")
    os.link(file, source / "hard")
    url, digest = flux_archive(source)
    flumi("agent", "init", "--flux-url", url, "--flux-digest", digest, "-t", tmp_path / "ours")
    assert everything_in(tmp_path / "ours") == everything_in(flux_fetch(url, digest))
    assert len(tree(tmp_path / "ours")) == 401
