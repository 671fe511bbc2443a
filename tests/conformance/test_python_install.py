"""With the real Pulumi and pip, a warm agent installs what a fresh one would. No index is used."""

import os
import sys
import zipfile

import pytest

from tests.support.commands import run
from tests.support.downloads import wheel_metadata
from tests.support.loading import LoadingAgent
from tests.support.projects import project

# Like setuptools, this build backend packs whatever an earlier build left in the folder build.
BACKEND = """
import pathlib, shutil, zipfile

def build_wheel(folder, *_, **__):
    shutil.copytree("src", "build", dirs_exist_ok=True)
    with zipfile.ZipFile(f"{folder}/lib-1-py3-none-any.whl", "w") as wheel:
        for file in pathlib.Path("build").rglob("*"):
            wheel.write(file, file.relative_to("build"))
    return "lib-1-py3-none-any.whl"
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
SHOW = """
import importlib.util, lib
print(lib.VALUE, *filter(importlib.util.find_spec, ["removed_file", "removed_package"]))
"""


@pytest.fixture
def env(pulumi_env, tmp_path):
    """The shared Python is a new one. Pulumi always asks pip for setuptools and wheel."""
    (tmp_path / "wheels").mkdir()
    for name in ("setuptools", "wheel", "removed_package"):
        with zipfile.ZipFile(tmp_path / f"wheels/{name}-1-py3-none-any.whl", "w") as wheel:
            for path, text in (wheel_metadata(name) | {f"{name}.py": ""}).items():
                wheel.writestr(path, text)
    run(sys.executable, "-m", "venv", tmp_path / "shared")
    return pulumi_env | {
        "PATH": f"{tmp_path}/shared/bin:{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_FIND_LINKS": str(tmp_path / "wheels"),
    }


@pytest.mark.parametrize("options", [{"virtualenv": "venv"}, {}], ids=["venv", "shared"])
def test_changed_and_removed_dependencies_take_effect(options, env, tmp_path):
    files = project(runtime={"name": "python", "options": options})
    files |= {"lib/backend.py": BACKEND, "lib/pyproject.toml": BUILD_SYSTEM}
    files |= {f"lib/src/{path}": text for path, text in wheel_metadata("lib").items()}
    files |= {"requirements.txt": "./lib\nremoved_package", "lib/src/lib.py": "VALUE = 1"}
    first = files | {"lib/src/removed_file.py": ""}
    agent = LoadingAgent(tmp_path / "share/workspace", first, env=env)
    python = (agent.root / "venv" if options else tmp_path / "shared") / "bin/python"

    def installed_after(revision):
        agent.load(revision)
        return run(python, "-I", "-c", SHOW).stdout.split()

    assert installed_after(first) == ["1", "removed_file", "removed_package"]
    files["lib/src/lib.py"] = "VALUE = 2"
    assert installed_after(files) == ["2", "removed_package"]
    assert installed_after(files | {"requirements.txt": "./lib"}) == ["2"]
