"""Copies this Python and flumi into a folder, so that the agent runs in an image that has neither.

The other image needs a glibc as new as ours, and the libraries that this Python links dynamically.
"""

import importlib.util
import os
import shutil
import sys
import sysconfig
from functools import partial
from pathlib import Path

_OUR_PACKAGES = ("agent", "controllers", "fileserver", "flumi", "kube")


def copy_runtime(folder: Path) -> None:
    """Afterwards `FOLDER/bin/python -m flumi` works, whatever PYTHON variables are set."""
    copy = partial(shutil.copytree, copy_function=_link_or_copy, ignore_dangling_symlinks=True)
    shutil.rmtree(folder, ignore_errors=True)
    unused = shutil.ignore_patterns("site-packages", "test", "idlelib", "ensurepip", "config-*")
    copy(sysconfig.get_path("stdlib"), folder / "stdlib", ignore=unused)
    copy(sysconfig.get_path("purelib"), folder / "packages")
    for name in _OUR_PACKAGES:  # An editable install keeps them elsewhere.
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and not (folder / "packages" / name / "__init__.py").exists():
            copy(Path(spec.origin).parent, folder / "packages" / name, dirs_exist_ok=True)
    for part in ("bin", "lib"):
        (folder / part).mkdir()
    for library in Path(sys.base_prefix, "lib").glob("libpython3*.so*"):
        _link_or_copy(str(library), str(folder / "lib" / library.name))
    _link_or_copy(sys.executable, str(folder / "bin" / "python"))
    (folder / "bin" / "python._pth").write_text("../stdlib\n../stdlib/lib-dynload\n../packages\n")


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(os.path.realpath(source), destination)
    except OSError:
        shutil.copy2(source, destination)
