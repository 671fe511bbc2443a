"""`flumi tools`. These tests reuse the programs that `make test` has already downloaded."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from flumi.sandbox.tools import PROGRAMS, YAML_HOST, cache_root
from tests.support.commands import FLUMI, alive, failure, run
from tests.support.in_process import invoke
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually


@pytest.fixture
def env(tmp_path):
    """A user with curl, no Pulumi and an empty cache."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/curl").symlink_to(shutil.which("curl"))
    return os.environ | {"FLUMI_CACHE_DIR": str(tmp_path / "cache"), "PATH": str(tmp_path / "bin")}


def seed(env, pattern):
    for folder in cache_root().glob(pattern):
        shutil.copytree(folder, Path(env["FLUMI_CACHE_DIR"], folder.name), copy_function=os.symlink)


def through(proxy):
    return {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}


def test_runs_at_once_print_one_folder_with_every_program(env):
    seed(env, "programs-*")
    seed(env, "yaml-host-*")
    runs = [subprocess.Popen([FLUMI, "tools"], env=env, stdout=subprocess.PIPE) for _ in range(4)]
    ((line, status),) = {(process.communicate()[0], process.returncode) for process in runs}
    folder = Path(line.decode().removesuffix("\n"))
    assert status == 0
    assert {path.name for path in folder.iterdir()} == {*PROGRAMS, YAML_HOST}
    assert (
        run(folder / "pulumi", "version", env={"HOME": env["PATH"]}).stdout.strip("v\n")
        == "3.125.0"
    )


def test_the_host_beside_the_users_own_pulumi_saves_the_build(env):
    seed(env, "programs-*")
    for name in ("pulumi", YAML_HOST):
        Path(env["PATH"], name).touch(0o755)
    done = invoke("tools", env=env)
    assert "YAML host of your own Pulumi" in done.stderr
    assert Path(done.stdout.strip(), YAML_HOST).samefile(Path(env["PATH"], YAML_HOST))


def test_a_killed_install_leaves_no_process_and_no_half_made_folder(env):
    asked, finished = threading.Event(), threading.Event()
    with http_server(lambda _: (asked.set(), finished.wait())) as proxy:
        with subprocess.Popen([FLUMI, "tools"], env=env | through(proxy)) as process:
            try:
                assert asked.wait(30)
                children = psutil.Process(process.pid).children(recursive=True)
            finally:
                process.kill()
        eventually(lambda: not alive(children))
        finished.set()
    seed(env, "programs-*")
    seed(env, "yaml-host-*")
    folder = Path(invoke("tools", env=env).stdout.strip())
    assert len(list(folder.iterdir())) == len(PROGRAMS) + 1
    assert not list(folder.parent.glob("scratch-*"))


def test_a_failed_download_is_one_line(env):
    with http_server(lambda handler: reply(handler, 403)) as proxy:
        error = failure("tools", env=env | through(proxy))
    assert "the download from conda-forge exited" in error
