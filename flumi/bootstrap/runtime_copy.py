"""Copies this Python and flumi into a folder, so that the agent runs in an image that has neither.

The loader and every library come too, so that image may have any C library, or none:
`FOLDER/lib/ld.so --library-path FOLDER/lib FOLDER/bin/python -m flumi`. Unlike LD_LIBRARY_PATH,
that option is not passed on to Pulumi and the programs that it runs.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

from flumi.errors import FlumiError

_OUR_PACKAGES = ("agent", "controllers", "fileserver", "flumi", "kube")
_UNUSED_PACKAGES = ("debugpy", "mypy", "mypyc", "rattler")
_LOADER = re.compile(r"/\S*/ld-(?:linux\S*|[\d.]+\.so)$", re.MULTILINE)
_LINKED = re.compile(r"^\s*([^\s/]+) => (/.+) \(0x", re.MULTILINE)


def copy_runtime(folder: Path) -> None:
    """The copy ignores the other image's PYTHON variables."""
    copy = partial(shutil.copytree, copy_function=_link_or_copy, ignore_dangling_symlinks=True)
    shutil.rmtree(folder, ignore_errors=True)
    unused = shutil.ignore_patterns("site-packages", "test", "idlelib", "ensurepip", "config-*")
    copy(sysconfig.get_path("stdlib"), folder / "stdlib", ignore=unused)
    unused = shutil.ignore_patterns(*_UNUSED_PACKAGES)
    copy(sysconfig.get_path("purelib"), folder / "packages", ignore=unused)
    for name in _OUR_PACKAGES:  # An editable install keeps them elsewhere.
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and not (folder / "packages" / name / "__init__.py").exists():
            copy(Path(spec.origin).parent, folder / "packages" / name, dirs_exist_ok=True)
    for part in ("bin", "lib"):
        (folder / part).mkdir()
    for name, library in _system_libraries().items():
        _link_or_copy(library, str(folder / "lib" / name))
    _link_or_copy(sys.executable, str(folder / "bin" / "python"))
    (folder / "bin" / "python._pth").write_text("../stdlib\n../stdlib/lib-dynload\n../packages\n")


def _system_libraries() -> dict[str, str]:
    """Paths by name, of all that Python and its modules link and do not bring themselves."""
    loaded = _LOADER.search(Path("/proc/self/maps").read_text())
    if loaded is None:
        raise FlumiError("the agent can be copied only from an image with glibc")
    loader, packages = loaded[0], sysconfig.get_path("purelib")
    modules = [
        *Path(sysconfig.get_path("stdlib"), "lib-dynload").glob("*.so"),
        *(module for module in Path(packages).rglob("*.so") if not _is_unused(module)),
    ]
    libraries = {"ld.so": loader}
    for file in [Path(sys.executable).resolve(), *modules]:
        tracing = {"LD_TRACE_LOADED_OBJECTS": "1"}  # As ldd does.
        trace = subprocess.run([loader, file], env=tracing, capture_output=True, text=True)
        for name, path in _LINKED.findall(trace.stdout):
            if not path.startswith(packages):
                libraries.setdefault(name, path)
    return libraries


def _is_unused(module: Path) -> bool:
    return not set(module.parts).isdisjoint(_UNUSED_PACKAGES)


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(os.path.realpath(source), destination)
    except OSError:
        shutil.copy2(source, destination)
