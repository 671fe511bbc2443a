import os
import shlex
import signal
import socket
import subprocess
import sys
import sysconfig
import venv

import psutil
import pytest
import yaml

from tests.support.commands import FLUMI, ROOT, alive, failure, run
from tests.support.manager import request
from tests.support.waiting import eventually


@pytest.fixture
def start_sandbox(cleanup, tmp_path):
    """Runs `flumi sandbox` for a user whose own cluster and home must stay untouched."""
    (tmp_path / "tmp").mkdir()

    def start(*flags):
        env = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "KUBECONFIG": str(tmp_path / "theirs")}
        command = [FLUMI, "sandbox", *map(str, flags)]
        process = cleanup.enter_context(
            subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        )
        cleanup.callback(process.kill)
        exports = ""
        while "export PATH" not in exports:
            line = process.stdout.readline()
            assert line.startswith("export ")
            exports += line
        return process, exports

    yield start
    assert not (tmp_path / "theirs").exists()


def test_it_serves_on_loopback_and_nothing_survives_sigkill(start_sandbox, tmp_path):
    process, exports = start_sandbox()
    script = f"""
        kubectl apply -f {shlex.quote(str(ROOT))}/examples/hello.yaml >&2
        kubectl wait --for=condition=Ready program/hello >&2
        ! kubectl auth can-i list programs --as=nobody >&2
        kubectl get program/hello -o jsonpath={{.status.artifact.url}}
    """
    assert request(run("sh", "-ec", exports + script).stdout).status == 200

    children = psutil.Process(process.pid).children(recursive=True)
    sockets = [s for child in children for s in child.net_connections() if s.status == "LISTEN"]
    assert len(sockets) == 7
    assert {listener.laddr.ip for listener in sockets} == {"127.0.0.1"}

    process.kill()
    eventually(lambda: not alive(children))
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGKILL])
def test_a_chosen_folder_keeps_only_logs_and_pulumis_state(start_sandbox, tmp_path, signum):
    folder = tmp_path / "my sandbox"
    folder.mkdir()
    (folder / "notes").touch()
    process, _ = start_sandbox("--dir", folder, "--no-manager")
    assert (folder / "kubeconfig").stat().st_mode & 0o077 == 0
    children = psutil.Process(process.pid).children(recursive=True)
    assert not [child for child in children if "manager" in child.cmdline()]
    server = yaml.safe_load((folder / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"]
    if signum == signal.SIGINT:
        assert "another sandbox is running" in failure("sandbox", "--dir", folder)
        assert (folder / "kubeconfig").exists()

    process.send_signal(signum)
    assert process.wait(30) == (0 if signum == signal.SIGINT else -signum)
    eventually(lambda: not alive(children))
    assert sorted(path.name for path in folder.iterdir()) == ["logs", "notes", "pulumi"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(server.rpartition(":")[2])))


def test_it_ends_when_a_component_dies(start_sandbox, tmp_path):
    process, _ = start_sandbox("--no-manager")
    children = psutil.Process(process.pid).children(recursive=True)
    next(child for child in children if child.name() == "etcd").kill()
    assert process.wait(30) == 1
    assert not alive(children)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_it_never_overwrites_a_kubeconfig(tmp_path):
    (tmp_path / "kubeconfig").write_text("precious")
    assert "is not the sandbox's" in failure("sandbox", "--dir", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "kubeconfig": "precious"
    }


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    home, scratch = tmp_path / "venv", tmp_path / "tmp"
    venv.create(home, symlinks=True)
    scratch.mkdir()
    install = ("--python", home / "bin/python", "install", "--no-deps", "--no-index")
    run(sys.executable, "-m", "pip", *install, *tmp_path.glob("*.whl"))
    # The dependencies are borrowed from this environment. Its link to the checkout is not.
    (site,) = home.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = run(home / "bin/python", "-c", "import flumi; print(flumi.__file__)", cwd=tmp_path)
    assert where.stdout.startswith(str(site))

    theirs = {"PULUMI_BACKEND_URL": f"file://{tmp_path}/theirs", "TMPDIR": str(scratch)}
    story = run(home / "bin/flumi", "demo", cwd=tmp_path, env=os.environ | theirs).stdout
    steps = ["$ kubectl apply", "$ curl", "Hello, world!", '"2@sha256:', "Good morning, world!"]
    positions = [
        story.index(step) for step in [*steps, "3 unchanged", "folder is empty", "are gone"]
    ]
    assert positions == sorted(positions)
    assert list(scratch.iterdir()) == []
