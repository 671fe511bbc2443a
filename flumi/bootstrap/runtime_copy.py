"""Copies this Python and flumi into a folder, so that the agent runs in an image that has neither.

The dynamic loader and all shared libraries are copied too, so the other image may have any C
library, or none. Run the copy like this:

    FOLDER/lib/ld.so --library-path FOLDER/lib FOLDER/bin/python -m flumi

Unlike LD_LIBRARY_PATH, that option is not inherited by Pulumi and the programs that it runs.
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
    """Copy the runtime into `folder`. The copy ignores variables such as PYTHONPATH."""
    copy = partial(shutil.copytree, copy_function=_link_or_copy, ignore_dangling_symlinks=True)
    shutil.rmtree(folder, ignore_errors=True)
    unused = shutil.ignore_patterns("site-packages", "test", "idlelib", "ensurepip", "config-*")
    copy(sysconfig.get_path("stdlib"), folder / "stdlib", ignore=unused)
    unused = shutil.ignore_patterns(*_UNUSED_PACKAGES)
    copy(sysconfig.get_path("purelib"), folder / "packages", ignore=unused)
    for name in _OUR_PACKAGES:  # An editable install keeps these outside site-packages.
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
    """Return the path of each system library that Python or its modules need, by name.

    Libraries that a package ships itself are left out, because they are copied with the package.
    """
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
        # This makes the loader list libraries, as ldd does.
        tracing = {"LD_TRACE_LOADED_OBJECTS": "1"}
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
