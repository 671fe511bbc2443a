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
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from flumi.errors import FlumiError

_OUR_PACKAGES = ("agent", "flumi", "kube")
_NEEDED = (
    "blake3",
    "certifi",
    "click",
    "dulwich",
    "googleapis-common-protos",
    "grpcio-health-checking",
    "grpcio-reflection",
    "pathspec",
    "pulumi",
    "python-dotenv",
    "ruamel.yaml",
    "structlog",
)
_NEEDED_FOR_SSH = ("asyncssh", "bcrypt")
_ONLY_FOR_PROGRAMS = ("debugpy", "pip")
"""Pulumi's SDK requires these, but the Automation API does not import them."""
_UNUSED_IN_STDLIB = re.compile(
    r"__pycache__|site-packages|dist-packages|config-.*|tests?|idlelib|ensurepip|lib2to3|distutils"
    r"|pydoc_data|venv|turtle.*|_?(test|tkinter|curses|sqlite3|dbm|gdbm|codecs_|ctypes_test).*|readline.*"
    r"|nis\..*|xml|xmlrpc|pyexpat.*|_elementtree.*|_pydecimal.py|_?xx.*|audioop.*|ossaudiodev.*"
    r"|unittest|wsgiref|(doctest|pydoc|pdb|bdb|smtpd|(imap|nntp|pop|smtp|telnet)lib)\.py"
)
_UNUSED_OF_OURS = re.compile(r"__pycache__|web")
_UNUSED_ENDINGS = (".pyc", ".pyi", ".c", ".cpp", ".h", ".pyx", ".proto", "RECORD")
_LOADER = re.compile(r"/\S*/ld-(?:linux\S*|[\d.]+\.so)$", re.MULTILINE)
_LINKED = re.compile(r"^\s*([^\s/]+) => (/.+) \(0x", re.MULTILINE)


def copy_runtime(folder: Path, *, with_ssh: bool) -> None:
    """Copy the runtime into `folder`. The copy ignores variables such as PYTHONPATH."""
    shutil.rmtree(folder, ignore_errors=True)
    stdlib = Path(sysconfig.get_path("stdlib"))
    files = {f"stdlib/{f.relative_to(stdlib)}": f for f in _files_in(stdlib, _UNUSED_IN_STDLIB)}
    needed = list(_NEEDED)
    if with_ssh:
        needed += _NEEDED_FOR_SSH
    for package in _with_requirements(needed):
        own = (name for name in package.files or () if ".." not in name.parts)
        files |= {f"packages/{name}": Path(str(package.locate_file(name))) for name in own}
    for name in _OUR_PACKAGES:  # An editable install keeps these outside site-packages.
        spec = importlib.util.find_spec(name)
        assert spec is not None
        assert spec.origin is not None
        top = Path(spec.origin).parent
        ours = _files_in(top, _UNUSED_OF_OURS)
        files |= {f"packages/{file.relative_to(top.parent)}": file for file in ours}
    about = (name for name in distribution("flumi").files or () if name.name == "METADATA")
    files |= {f"packages/{name}": Path(name.locate()) for name in about}
    libraries = _system_libraries([file for file in files.values() if file.suffix == ".so"])
    files |= {f"lib/{name}": library for name, library in libraries.items()}
    files["bin/python"] = Path(sys.executable)
    for parent in {os.path.dirname(name) for name in files if not name.endswith(_UNUSED_ENDINGS)}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        if compiled := _bytecode_of(file):
            _link_or_copy(compiled, f"{folder}/{name}c")
        elif not name.endswith(_UNUSED_ENDINGS) and file.exists():
            _link_or_copy(str(file), f"{folder}/{name}")
    (folder / "bin/python._pth").write_text("../stdlib\n../stdlib/lib-dynload\n../packages\n")


def _files_in(top: Path, unused: re.Pattern[str]) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = (name for name in folders if not unused.fullmatch(name))
        yield from (Path(parent, name) for name in names if not unused.fullmatch(name))


def _with_requirements(names: list[str]) -> Iterable[Distribution]:
    found: dict[str, Distribution] = {}
    for name in names:  # Requirements are appended, so the loop visits them too.
        key = re.sub(r"[-_.]+", "-", name.lower())
        if key in found or key in _ONLY_FOR_PROGRAMS:
            continue
        with suppress(PackageNotFoundError):  # It is required only on another platform.
            found[key] = distribution(name)
            required = (
                line for line in found[key].requires or () if "extra" not in line.partition(";")[2]
            )
            names += (re.split(r"[^\w.-]", line)[0] for line in required)
    return found.values()


def _bytecode_of(file: Path) -> str | None:
    """Return the path of a module's bytecode, if that is up to date.

    Python can import a module from its bytecode alone, which halves the copy.
    """
    if file.suffix != ".py":
        return None
    with suppress(OSError):
        cached = importlib.util.cache_from_source(str(file))
        if os.stat(cached).st_mtime >= file.stat().st_mtime:
            return cached
    return None


def _system_libraries(modules: Collection[Path]) -> dict[str, Path]:
    """Return the path of each system library that Python or those modules need, by name.

    Libraries that a package ships itself are left out, because they are copied with the package.
    """
    loader = _LOADER.search(Path("/proc/self/maps").read_text())
    if loader is None:
        raise FlumiError("the agent can be copied only from an image with glibc")
    # This makes the loader list libraries, as ldd does, and for all the modules in one start.
    tracing = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": ":".join(map(str, modules))}
    command = (loader[0], Path(sys.executable).resolve())
    listed = subprocess.run(command, env=tracing, capture_output=True, text=True).stdout
    packages = sysconfig.get_path("purelib")
    linked = {name: Path(p) for name, p in _LINKED.findall(listed) if not p.startswith(packages)}
    return linked | {"ld.so": Path(loader[0])}


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(os.path.realpath(source) if os.path.islink(source) else source, destination)
    except OSError:
        shutil.copy(source, destination)
