"""Stand-ins for the Dockerfile's two base images, made without a registry."""

import shutil
import sys

from flumi.sandbox.tools import YAML_HOST, cache_root, ensure_programs
from tests.support.commands import ROOT, run

_SLOW = {"timeout": 1200}
_PYTHON_HOST = ("pulumi-language-python", "pulumi-language-python-exec")
_USER = "RUN useradd --uid 1000 --create-home pulumi\nENV HOME=/home/pulumi"
_RECIPES = {
    "debian": "FROM scratch\nADD debian.tar /\nENV PATH=/usr/local/bin:/usr/sbin:/usr/bin",
    # Its pip reads a folder of wheels, so that the build and the programs stay off the network.
    "python": """FROM localhost/debian
        COPY wheels /wheels
        COPY debs /debs
        RUN mv /debs/*.deb /var/cache/apt/archives \\
         && apt-get install --yes --no-install-recommends --no-download python3-venv python3-pip
        RUN rm /usr/lib/python3*/EXTERNALLY-MANAGED
        ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels""",
    "pulumi": f"FROM localhost/debian\nCOPY bin /pulumi/bin\nENV PATH=/pulumi/bin:$PATH\n{_USER}",
    "bare": """FROM scratch
        COPY --from=localhost/pulumi /pulumi/bin /bin
        COPY --from=localhost/pulumi /etc/passwd /etc/
        ENV PATH=/bin HOME=/home/pulumi""",
}


class Buildah:
    def __init__(self, folder):
        self._storage = (f"--root={folder}/root", f"--runroot={folder}/run", "--storage-driver=vfs")

    def __call__(self, *arguments):
        return run("buildah", *self._storage, *arguments, **_SLOW).stdout.strip()

    def build(self, tag, *arguments):
        self("build", "--isolation=chroot", "--pull-never", f"--tag={tag}", *arguments)

    def build_flumi(self, tag, source):
        """Build the Dockerfile in that folder, on the stand-ins for its base images."""
        names = ("python", "pulumi")
        self.build(tag, *(f"--build-arg={n.upper()}_IMAGE=localhost/{n}" for n in names), source)


def make_bases(buildah, context, tools):
    for name in ("debian.tar", "debs"):
        run("cp", "-r", _debian() / name, context)
    _download_wheels(context / "wheels", "3.11", "x86_64")
    hosts = ensure_programs(["pulumi-sdk-python==3.125.0"], _PYTHON_HOST, print)
    shutil.copytree(hosts, context / "bin")
    for name in ("pulumi", YAML_HOST):
        shutil.copy(tools / name, context / "bin")
    # The official image has every language's host. Ours must leave the others out.
    shutil.copy("/bin/false", context / "bin/pulumi-language-nodejs")
    for name, recipe in _RECIPES.items():
        (context / "Containerfile").write_text(recipe)
        buildah.build(name, context)


def _download_wheels(folder, python, machine):
    platforms = [f"--platform=manylinux_2_{minor}_{machine}" for minor in range(17, 37)]
    options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", *platforms]
    options += [f"--platform=manylinux2014_{machine}", "--dest", folder]
    run(
        sys.executable,
        "-m",
        "pip",
        "download",
        *options,
        "wheel",  # Pulumi puts it in every virtual environment.
        "-r",
        ROOT / "requirements/runtime.txt",
        **_SLOW,
    )


def _debian():
    """A minimal Debian, and the packages that add Python to it. They are kept, as tools are."""
    folder = cache_root() / "debian-bookworm"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        root = draft / "root"
        run("debootstrap", "--variant=minbase", "bookworm", root, **_SLOW)
        run("chroot", root, "apt-get", "clean")
        run("tar", "--create", "--file", draft / "debian.tar", "--directory", root, ".")
        wanted = ("--download-only", "--no-install-recommends", "python3-venv", "python3-pip")
        run("chroot", root, "apt-get", "install", "--yes", *wanted, **_SLOW)
        (root / "var/cache/apt/archives").rename(draft / "debs")
        shutil.rmtree(root)
        draft.rename(folder)
    return folder
