"""`flumi sandbox` and `flumi demo`, as real processes."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
import yaml

from tests.support.commands import FLUMI, ROOT, alive, run
from tests.support.manager import request
from tests.support.waiting import eventually
from tests.support.web_view import running_view


@contextmanager
def running_sandbox(home, *flags):
    """Run `flumi sandbox` for a user whose own kubeconfig must stay untouched.

    Yields the process, the lines that it printed and its child processes.
    """
    (home / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(home / "tmp"), "KUBECONFIG": str(home / "theirs")}
    command = [FLUMI, "sandbox", *map(str, flags)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            exports = ""
            while "export PATH" not in exports:
                line = process.stdout.readline()
                assert line.startswith("export ")
                exports += line
            yield process, exports, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    assert not (home / "theirs").exists()


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """What was seen of a default sandbox, which was used and then ended by SIGKILL."""
    home = tmp_path_factory.mktemp("killed")
    script = f"""
        kubectl apply -f {shlex.quote(str(ROOT))}/examples/hello.yaml >&2
        kubectl wait --for=condition=Ready program/hello >&2
        kubectl get program/hello -o jsonpath={{.status.artifact.url}}
    """
    can_i = "kubectl auth can-i list programs --as=nobody"
    with running_sandbox(home) as (_, exports, children):
        return SimpleNamespace(
            download=request(run("sh", "-ec", exports + script).stdout),
            stranger_may_list=run("sh", "-c", exports + can_i, check=False).stdout.strip(),
            listeners=[s for c in children for s in c.net_connections() if s.status == "LISTEN"],
            children=children,
            temporary_folder=home / "tmp",
        )


def test_the_printed_variables_are_enough_to_publish_a_program(killed):
    assert killed.download.status == 200


def test_the_api_server_enforces_rbac(killed):
    assert killed.stranger_may_list == "no"


def test_everything_listens_on_loopback(killed):
    assert [listener.laddr.ip for listener in killed.listeners] == ["127.0.0.1"] * 7


def test_no_process_or_file_survives_sigkill(killed):
    eventually(lambda: not alive(killed.children))
    assert list(killed.temporary_folder.iterdir()) == []


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    """What was seen of a sandbox with --dir and --no-manager, which was ended by SIGINT."""
    home = tmp_path_factory.mktemp("interrupted")
    folder = home / "my sandbox"
    folder.mkdir()
    (folder / "notes").touch()
    with running_sandbox(home, "--dir", folder, "--no-manager") as (process, _, children):
        seen = SimpleNamespace(folder=folder, children=children)
        seen.commands = [child.cmdline() for child in children]
        seen.kubeconfig_mode = (folder / "kubeconfig").stat().st_mode
        (cluster,) = yaml.safe_load((folder / "kubeconfig").read_text())["clusters"]
        seen.port = int(cluster["cluster"]["server"].rpartition(":")[2])
        process.send_signal(signal.SIGINT)
        seen.status = process.wait(30)
    return seen


def test_only_its_owner_can_read_the_kubeconfig(interrupted):
    assert interrupted.kubeconfig_mode & 0o077 == 0


def test_no_manager_starts_none(interrupted):
    assert not [command for command in interrupted.commands if "manager" in command]


def test_sigint_stops_everything_and_is_a_success(interrupted):
    assert interrupted.status == 0
    eventually(lambda: not alive(interrupted.children))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", interrupted.port))


def test_a_chosen_folder_keeps_the_logs_pulumis_state_and_the_users_files(interrupted):
    assert sorted(path.name for path in interrupted.folder.iterdir()) == ["logs", "notes", "pulumi"]


def test_the_sandbox_ends_when_a_component_dies(tmp_path):
    with running_sandbox(tmp_path, "--no-manager") as (process, _, children):
        next(child for child in children if child.name() == "etcd").kill()
        assert process.wait(30) == 1
    assert not alive(children)
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.fixture
def from_wheel(tmp_path):
    """The `flumi` of a wheel that is installed outside the checkout."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    install = ("--python", home / "bin/python", "install", "--no-deps", "--no-index")
    run(sys.executable, "-m", "pip", *install, *tmp_path.glob("*.whl"))
    # The dependencies are borrowed from this environment. Its link to the checkout is not.
    (site,) = home.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = run(home / "bin/python", "-c", "import flumi; print(flumi.__file__)", cwd=tmp_path)
    assert where.stdout.startswith(str(site))
    return home / "bin/flumi"


@pytest.mark.long
def test_the_web_view_has_its_templates_and_files_in_a_wheel(from_wheel, cluster):
    with running_view(program=from_wheel, env=cluster.sandbox.environment) as view:
        elements = view.sign_in().page("/").elements
        files = {
            each.get("src") or each["href"] for tag, each in elements if tag in ("link", "script")
        }
        assert {view.send(path).status for path in files} == {200}


@pytest.mark.long
def test_the_demo_runs_from_a_wheel_outside_the_checkout(from_wheel, tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    theirs = {"PULUMI_BACKEND_URL": f"file://{tmp_path}/theirs", "TMPDIR": str(scratch)}
    story = run(from_wheel, "demo", cwd=tmp_path, env=os.environ | theirs).stdout
    steps = ["$ kubectl apply", "$ curl", "Hello, world!", '"2@sha256:', '=> "Good morning']
    steps += ["$ flumi approve", "3 unchanged", "3 to delete", "folder is empty", "are gone"]
    positions = [story.index(step) for step in steps]
    assert positions == sorted(positions)
    assert list(scratch.iterdir()) == []
