"""Installs the sandbox's programs into a per-user cache.

A lock allows one install at a time. Each folder is built in scratch space and then renamed into
place, so a folder that exists is complete, even if an earlier install was killed.
"""

import fcntl
import hashlib
import importlib.util
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from flumi.errors import FlumiError
from flumi.sandbox.processes import PYTHON_MODULE, Process

PACKAGES = (
    "etcd==3.4.16",
    "kubernetes-server==1.34.3",
    "kubernetes-client==1.34.3",
    "pulumi-core==3.125.0",
    "pulumi-sdk-python==3.125.0",
)
# These programs are scripts or statically linked, so they work outside their conda prefix.
PROGRAMS = (
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kubectl",
    "pulumi",
    "pulumi-language-python",
    "pulumi-language-python-exec",
    "pulumi-resource-pulumi-python",
    "pulumi-analyzer-policy-python",
)
GO_PACKAGE = "go-nocgo==1.26.3"
YAML_HOST = "pulumi-language-yaml"
YAML_HOST_VERSION = "v1.25.0"

_PROGRESS_SECONDS = 10

Report = Callable[[str], None]


def cache_root() -> Path:
    if chosen := os.environ.get("FLUMI_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "flumi"


def ensure_tools(report: Report, *, build_yaml_host: bool = False) -> Path:
    """Install the programs that are missing, and return the folder that holds them all."""
    if sys.platform != "linux":
        raise FlumiError("the sandbox runs on Linux only")
    root = cache_root()
    programs = root / f"programs-{_fingerprint(PACKAGES)}"
    host = root / f"yaml-host-{YAML_HOST_VERSION}" / YAML_HOST
    host_identity: list[object] = [YAML_HOST_VERSION]
    users_host = None if build_yaml_host or host.exists() else _users_yaml_host(root)
    if users_host:
        report(f"Using the YAML host of your own Pulumi, {users_host}")
        host = users_host
        host_identity = [host, host.stat().st_size, host.stat().st_mtime_ns]
    curl = None if shutil.which("curl", path=_path_without(root)) else root / "curl"

    folder = root / f"bin-{_fingerprint([*PACKAGES, *host_identity, curl])}"
    if not folder.exists():
        with _exclusive_scratch(root, report) as scratch, _Installer(scratch, report) as installer:
            if not folder.exists():
                installer.install(programs, host, curl)
                _publish([*programs.iterdir(), host], folder, scratch, curl)
    return folder


def ensure_programs(packages: Sequence[str], names: Sequence[str], report: Report) -> Path:
    """Install further programs, and return their folder. They must work outside a conda prefix."""
    root = cache_root()
    folder = root / f"more-{_fingerprint([*packages, *names])}"
    if not folder.exists():
        with _exclusive_scratch(root, report) as scratch, _Installer(scratch, report) as installer:
            installer.install_programs(packages, names, folder)
    return folder


def ensure_prefix(packages: Sequence[str], report: Report) -> Path:
    """Install further packages with their libraries, and return their conda prefix."""
    root = cache_root()
    prefix = root / f"prefix-{_fingerprint(packages)}"
    if not (prefix / "complete").exists():
        with _exclusive_scratch(root, report) as scratch, _Installer(scratch, report) as installer:
            installer.install_prefix(packages, prefix)
    return prefix


class _Installer(ExitStack):
    def __init__(self, scratch: Path, report: Report) -> None:
        super().__init__()
        self._scratch = scratch
        self._report = report

    def install(self, programs: Path, host: Path, curl: Path | None) -> None:
        # The build takes longest, so it runs during the downloads.
        build = None if host.exists() else self._start_host_build()
        self.install_programs(PACKAGES, PROGRAMS, programs)
        if curl:
            self.install_prefix(["curl"], curl)
        if build:
            self._finish(build)
            _publish([self._scratch / "gobin" / YAML_HOST], host.parent, self._scratch)

    def install_programs(self, packages: Sequence[str], names: Sequence[str], folder: Path) -> None:
        if not folder.exists():
            prefix = self._download(packages, self._scratch / "programs", "named")
            _publish([prefix / "bin" / name for name in names], folder, self._scratch)

    def install_prefix(self, packages: Sequence[str], prefix: Path) -> None:
        """Install packages straight at their final path, because they have it compiled in."""
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            (self._download(packages, prefix) / "complete").touch()

    def _download(self, specs: Iterable[str], prefix: Path, which: str = "all") -> Path:
        if importlib.util.find_spec("rattler") is None:
            raise FlumiError("this needs the sandbox extra: install flumi again as flumi[sandbox]")
        names = ", ".join(spec.replace("==", " ") for spec in specs)
        self._report(f"Installing {names} from conda-forge")
        module = (*PYTHON_MODULE, "flumi.sandbox.conda")
        command = [*module, str(prefix), str(self._scratch / "conda"), which, *specs]
        self._finish(self._start("the download from conda-forge", command, {}))
        return prefix

    def _start_host_build(self) -> Process:
        go = self._download([GO_PACKAGE], self._scratch / "go") / "bin" / "go"
        self._report(
            f"Building Pulumi's YAML host {YAML_HOST_VERSION}. This takes about a minute, and"
            " happens once"
        )
        config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        env = {
            # Go keeps the user's proxy settings, and writes nothing outside the scratch folder.
            "GOENV": os.environ.get("GOENV", str(config_home / "go" / "env")),
            "XDG_CONFIG_HOME": str(self._scratch / "config"),
            "GOPATH": str(self._scratch / "gopath"),
            "GOMODCACHE": str(self._scratch / "gomod"),
            "GOCACHE": str(self._scratch / "gocache"),
            "GOBIN": str(self._scratch / "gobin"),
            "GOTMPDIR": str(self._scratch),
            "GOROOT": "",
            "GOTOOLCHAIN": "local",
            "GOWORK": "off",
            "GOFLAGS": "-modcacherw",
            "CGO_ENABLED": "0",
            "GOGC": "400",
        }
        module = f"github.com/pulumi/pulumi-yaml/cmd/{YAML_HOST}@{YAML_HOST_VERSION}"
        # Turning off inlining and debug data makes the build a third faster.
        flags = ["-trimpath", "-gcflags=all=-dwarf=false -l", "-ldflags=-s -w"]
        return self._start("the build of the YAML host", [str(go), "install", *flags, module], env)

    def _start(self, name: str, command: list[str], env: dict[str, str]) -> Process:
        log = self._scratch / f"{_fingerprint(command)}.log"
        process = Process(name, command, log, env={**os.environ, **env}, cwd=self._scratch)
        self.callback(process.kill)
        return process

    def _finish(self, process: Process) -> None:
        started = time.monotonic()
        while (status := process.wait(_PROGRESS_SECONDS)) is None:
            self._report(f"  waiting for {process.name} ({time.monotonic() - started:.0f} s)")
        if status != 0:
            raise process.failure()


@contextmanager
def _exclusive_scratch(root: Path, report: Report) -> Iterator[Path]:
    root.mkdir(parents=True, exist_ok=True)
    with (root / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            report("Waiting for another flumi that is installing the tools")
            fcntl.flock(lock, fcntl.LOCK_EX)
        # Use a new name each time, because a killed install's compiler may still be writing to the
        # old folder.
        scratch = root / f"scratch-{time.time_ns()}"
        scratch.mkdir()
        try:
            yield scratch
        finally:
            for leftover in root.glob("scratch-*"):
                shutil.rmtree(leftover, ignore_errors=True)


def _publish(files: list[Path], folder: Path, scratch: Path, curl: Path | None = None) -> None:
    # Use hard links or copies, not symbolic links. Pulumi looks for its language hosts beside its
    # own executable.
    staged = scratch / f"staged-{folder.name}"
    staged.mkdir()
    for file in files:
        try:
            (staged / file.name).hardlink_to(file.resolve())
        except OSError:
            shutil.copy2(file, staged / file.name)
    if curl:
        (staged / "curl").symlink_to(curl / "bin" / "curl")
    staged.rename(folder)


def _users_yaml_host(root: Path) -> Path | None:
    pulumi = shutil.which("pulumi", path=_path_without(root))
    host = Path(pulumi).resolve().with_name(YAML_HOST) if pulumi else None
    return host if host and os.access(host, os.X_OK) else None


def _path_without(root: Path) -> str:
    return os.pathsep.join(d for d in os.get_exec_path() if not Path(d).is_relative_to(root))


def _fingerprint(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:12]
