"""The guest's container images, as archives that containerd can import."""

import tempfile
from functools import partial
from pathlib import Path

from tests.image import bases
from tests.image.bases import Buildah, make_bases
from tests.kubelet.cache import cached
from tests.support.commands import ROOT, run
from tests.support.releases import FIRST_RELEASE, unpack_release

REPOSITORY = "localhost/flumi"
CURRENT, RELEASED = "current", "released"
PULUMI_ONLY = "localhost/pulumi:latest"
DEBIAN = "localhost/debian:latest"
PAUSE = "localhost/pause:latest"

_PAUSE_RECIPE = f'FROM {DEBIAN}\nENTRYPOINT ["/usr/bin/sleep", "infinity"]'


def image_archives(tools):
    inputs = (Path(bases.__file__), ROOT / "requirements/runtime.txt", str(tools), FIRST_RELEASE)
    others = cached("base-images", (*inputs, _PAUSE_RECIPE), partial(_build_others, tools))
    current = cached("image", (others.name, *_sources()), partial(_build_current, others))
    return [*sorted(others.glob("*.tar")), *current.glob("*.tar")]


def _build_others(tools, folder):
    buildah, released = Buildah(folder), f"{REPOSITORY}:{RELEASED}"
    with tempfile.TemporaryDirectory() as scratch:
        context = Path(scratch)
        make_bases(buildah, context, tools)
        (context / "Containerfile").write_text(_PAUSE_RECIPE)
        buildah.build(PAUSE, context)
        buildah.build_flumi(released, unpack_release(FIRST_RELEASE, context / "released"))
    for name in (released, PULUMI_ONLY, DEBIAN, PAUSE):
        _export(buildah, name, folder)
    buildah("rmi", released)


def _build_current(others, folder):
    buildah, name = Buildah(others), f"{REPOSITORY}:{CURRENT}"
    buildah.build_flumi(name, ROOT)
    _export(buildah, name, folder)
    buildah("rmi", name)


def _export(buildah, name, folder):
    archive = folder / f"{name.removeprefix('localhost/').replace(':', '-')}.tar"
    buildah("push", name, f"docker-archive:{archive}:{name}")


def _sources():
    """List the files that .dockerignore lets into the image."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    allowed = [line[1:] for line in lines if line.startswith("!")]
    git = ("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard")
    files = (ROOT / name for name in sorted(run(*git, "Dockerfile", *allowed).stdout.splitlines()))
    return [file for file in files if file.exists()]
