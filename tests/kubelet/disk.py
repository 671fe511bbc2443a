"""The guest's kernel and root disk: Debian, a node's programs, and the container images."""

import os
import shutil
from functools import partial
from pathlib import Path

from flumi.sandbox.tools import PACKAGES, ensure_programs
from tests.kubelet.cache import cached
from tests.kubelet.images import image_archives
from tests.support.commands import run

HERE = Path(__file__).parent
KUBERNETES = next(each for each in PACKAGES if each.startswith("kubernetes-server")).split("==")[1]

_DEBIAN_PACKAGES = (
    "linux-image-cloud-amd64,containerd,runc,containernetworking-plugins,iptables,ipset,iproute2,"
    "kmod,conntrack,procps"
)
_SLOW = {"timeout": 1800}
_ROOT_PATH = {"PATH": "/usr/sbin:/usr/bin"}
# This is all of the boot that the disk holds. The rest is on the second disk, made for each run.
_INIT = "#!/bin/sh\nmount -o ro /dev/vdb /config && exec sh /config/boot.sh\n"
# Unpacking an image is slow under emulation, so the guest's containerd does it before the boot.
_IMPORT = """
mount -t proc proc /proc; mount -t tmpfs tmpfs /run
containerd --log-level=error &
for archive in /archives/*.tar; do ctr --namespace=k8s.io images import "$archive" || exit; done
kill $!; wait
"""


def guest_disk(tools):
    """Return the folder that holds vmlinuz, initrd.img and root.ext4."""
    debian = cached("debian", [_DEBIAN_PACKAGES], _bootstrap)
    programs, archives = _node_programs(), image_archives(tools)
    inputs = (Path(__file__), debian.name, *map(str, (*programs, *archives)))
    return cached("disk", inputs, partial(_make_disk, debian / "root", programs, archives))


def _bootstrap(folder):
    options = ("--variant=minbase", f"--include={_DEBIAN_PACKAGES}")
    run("debootstrap", *options, "bookworm", folder / "root", **_SLOW)
    run("chroot", folder / "root", "apt-get", "clean")


def _node_programs():
    packages = [f"kubernetes-node=={KUBERNETES}", "coredns==1.8.4"]
    folder = ensure_programs(packages, ["kubelet", "kube-proxy", "coredns"], print)
    router = cached("kube-router", sorted((HERE / "network").iterdir()), _build_router)
    return [*sorted(folder.iterdir()), router / "kube-router"]


def _build_router(folder):
    flags = ("-buildvcs=false", "-gcflags=all=-dwarf=false -l", "-ldflags=-s -w", "-o", folder)
    env = os.environ | {"CGO_ENABLED": "0", "GOTOOLCHAIN": "auto", "GOWORK": "off"}
    run("go", "-C", HERE / "network", "build", *flags, "tool", env=env, **_SLOW)


def _make_disk(debian, programs, archives, folder):
    root = folder / "root"
    run("cp", "--archive", debian, root)
    for program in programs:
        shutil.copy(program, root / "usr/local/bin")
    for name in ("config", "archives"):
        (root / name).mkdir()
    for archive in archives:
        (root / "archives" / archive.name).hardlink_to(archive)
    (root / "init").write_text(_INIT)
    (root / "init").chmod(0o755)
    (root / "etc/resolv.conf").write_text("")
    isolated = ("unshare", "--mount", "--net", "--pid", "--kill-child")
    run(*isolated, "chroot", root, "/bin/sh", "-c", _IMPORT, env=_ROOT_PATH, **_SLOW)
    shutil.rmtree(root / "archives")
    for name in ("vmlinuz", "initrd.img"):
        shutil.copy(next((root / "boot").glob(f"{name}-*")), folder / name)
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "root.ext4", "16G", **_SLOW)
    shutil.rmtree(root)
