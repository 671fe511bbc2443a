"""The `flumi agent deploy` command."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support.agent import KEY_SERVICE
from tests.support.commands import FLUMI, alive, failure, flumi, run
from tests.support.projects import file_resource, locks, project, waiting_project
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, link, tarball
from tests.support.waiting import eventually
from tests.support.yaml_traps import TRAPS

CONFIG = {"a": "x=y z", "b": "--help", "c": "08", "d": "line\nbreak", "empty": ""}


@pytest.fixture(scope="module")
def arguments():
    """Serves files as an artifact, and returns the arguments that deploy it."""

    def for_files(files, *more, links=()):
        content = tarball({"Pulumi.dev.yaml": f"secretsprovider: {KEY_SERVICE}\n"} | files, *links)
        url = servers.enter_context(http_server(lambda handler: reply(handler, 200, content)))
        artifact = ("--flux-url", url, "--flux-digest", digest_of(content))
        return ["agent", "deploy", *artifact, "--stack=dev", *more]

    with ExitStack() as servers:
        yield for_files


@pytest.fixture
def from_cluster(cluster, served, manager, pulumi_env):
    env = pulumi_env | {"KUBECONFIG": cluster.sandbox.variables["KUBECONFIG"]}
    return lambda name, call=flumi: call(
        "agent", "deploy", f"--program={served.name}/{name}", "--stack=dev", "--json", env=env
    )


def test_pulumi_reads_every_trap_as_the_object_meant_it(served, from_cluster):
    # However they are written, the Pulumi CLI refuses this one text, and any value under the key
    # "<<" that is not a map.
    texts = [trap for trap in TRAPS if trap != "\ta\nb"]
    keys = {text: {"a": 1} for text in texts if text and "\n" not in text}
    values = {"texts": texts, "keys": keys, "others": [1, 0.5, 1e21, True]}
    name = served.create(program={"outputs": values})
    assert json.loads(from_cluster(name).stdout)["outputs"] == values


def test_files_reach_the_program(served, from_cluster):
    program = {"outputs": {"page": {"fn::readFile": "./site/page.html"}}}
    name = served.create(program=program, files={"site/page.html": "<p>Grüße</p>\r\n"})
    assert json.loads(from_cluster(name).stdout)["outputs"] == {"page": "<p>Grüße</p>\r\n"}


def test_a_missing_program_is_not_deployed(served, from_cluster):
    assert f"Program {served.name}/absent not found" in from_cluster("absent", failure)


def test_a_stalled_program_is_not_deployed(served, from_cluster):
    name, _ = served.publish()
    served.patch(name, program={"resouces": {}})
    assert "is stalled: unknown key" in from_cluster(name, failure)


@pytest.fixture(scope="module")
def with_json(arguments, new_pulumi_env):
    """A deployment with --json, some --config flags and secret outputs."""
    files = project(
        config={key: {"type": "string"} for key in CONFIG},
        outputs={
            "plain": [f"${{{key}}}" for key in CONFIG],
            "secret": {"fn::secret": "hunter2"},
            "nested": {"user": "me", "password": {"fn::secret": "hunter2"}},
            "url-hunter2-token": "plain",
        },
    )
    env = new_pulumi_env() | {"API_TOKEN": "hunter2-token"}
    flags = [f"--config={key}={value}" for key, value in CONFIG.items()]
    done = flumi(*arguments(files, "--json", *flags), env=env)
    return SimpleNamespace(done=done, env=env, outputs=json.loads(done.stdout)["outputs"])


def test_config_values_stay_text(with_json):
    assert with_json.outputs["plain"] == list(CONFIG.values())


def test_secret_outputs_are_masked(with_json):
    others = {name: value for name, value in with_json.outputs.items() if name != "plain"}
    assert others == dict.fromkeys(["secret", "nested", "url-[secret]"], "[secret]")
    assert "hunter2" not in with_json.done.stdout + with_json.done.stderr


def test_progress_goes_to_stderr(with_json):
    assert "Updating (dev)" in with_json.done.stderr


def test_no_temporary_files_are_left(with_json):
    assert os.listdir(with_json.env["TMPDIR"]) == []


@pytest.fixture(scope="module")
def from_a_folder(arguments, new_pulumi_env, tmp_path_factory):
    """A deployment with --dir and a relative backend, of files that were saved on Windows."""
    text = "\ufeff# Mine\r\nname: demo\r\nruntime: yaml\r\nconfig:\r\n  a: {type: string}\r\n"
    files = {
        "infra/Pulumi.yaml": text + "outputs:\r\n  a: ${a}\r\n",
        "infra/Pulumi.dev.yaml": "\ufeffconfig:\r\n  demo:a: from the file # why\r\n",
    }
    cwd = tmp_path_factory.mktemp("user")
    (cwd / "here").mkdir()
    env = new_pulumi_env() | {"PULUMI_BACKEND_URL": "file://./here"}
    done = flumi(*arguments(files, "--dir=infra", "--config=other=1"), env=env, cwd=cwd)
    return SimpleNamespace(stdout=done.stdout, cwd=cwd)


def test_a_project_with_byte_order_marks_and_crlf_is_deployed(from_a_folder):
    assert from_a_folder.stdout == 'a: "from the file"\n'


def test_a_relative_backend_is_relative_to_the_users_folder(from_a_folder):
    assert (from_a_folder.cwd / "here/.pulumi/stacks/demo/dev.json").exists()


def test_a_failure_carries_pulumis_diagnosis(arguments, pulumi_env):
    files = project(outputs={"a": "${nothing}"})
    done = flumi(*arguments(files, "--json"), env=pulumi_env, check=False)
    report = json.loads(done.stdout)
    assert (done.returncode, report["result"], report["outputs"]) == (1, "failed", {})
    assert '"nothing" could not be found' in report["error"]
    assert '"nothing" could not be found' in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--destroy"], "no stack named 'dev' found"),
        (["--preview", "--destroy"], "cannot be used together"),
        (["--config=a"], "KEY=VALUE"),
        (["--stack=--help"], "start with a dash"),
    ],
)
def test_a_mistake_in_the_flags_creates_no_stack(arguments, pulumi_env, flags, problem):
    assert problem in failure(*arguments(project(), *flags), env=pulumi_env)
    state = Path(pulumi_env["PULUMI_BACKEND_URL"].removeprefix("file://"))
    assert not list(state.glob(".pulumi/stacks/*/*"))


def test_an_empty_program_deletes_resources_only_if_that_is_allowed(
    arguments, pulumi_env, tmp_path
):
    made = tmp_path / "made"
    flumi(*arguments(project(resources={"a": file_resource(made, "text")})), env=pulumi_env)
    assert "add --allow-empty" in failure(*arguments(project()), env=pulumi_env)
    assert made.exists()
    flumi(*arguments(project(), "--allow-empty"), env=pulumi_env)
    assert not made.exists()


def test_a_program_runs_without_one_of_its_files_only_if_it_does_not_read_it(arguments, pulumi_env):
    files = project(outputs={"a": {"fn::readFile": "./kept"}}) | {"parts/text": "one"}
    links = [link("kept", "parts/../parts/text"), link("a b", "../outside")]
    command = arguments(files, links=links)
    refused = flumi(*command, env=pulumi_env, check=False).stderr.splitlines()[-1]
    assert "'a b' is a link that leads out of the source" in refused
    flags = shlex.split(refused.partition("does not read them, add ")[2])
    assert flumi(*command, *flags, env=pulumi_env).stdout == 'a: "one"\n'


def test_a_missing_pulumi_is_named(arguments, pulumi_env, tmp_path):
    assert "not on PATH" in failure(*arguments(project()), env=pulumi_env | {"PATH": str(tmp_path)})


def test_a_backend_inside_the_project_is_refused(arguments, pulumi_env):
    del pulumi_env["PULUMI_BACKEND_URL"]
    command = arguments(project(backend={"url": "file://."}))
    assert "state in a temporary folder" in failure(*command, env=pulumi_env)


@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_deployment_leaves_no_lock(arguments, pulumi_env, tmp_path, signum):
    files, gate = waiting_project(tmp_path)
    log = tmp_path / "stderr"
    command = [FLUMI, *arguments(files)]
    with (
        log.open("w") as stderr,
        subprocess.Popen(command, env=pulumi_env, stderr=stderr) as process,
    ):
        with gate.reached():
            children = psutil.Process(process.pid).children(recursive=True)
            assert locks(pulumi_env)
            process.send_signal(signum)
            # If the gate opened before this, the update could finish first.
            eventually(lambda: signum == signal.SIGKILL or "Interrupting" in log.read_text())
        assert process.wait(60) != 0
    eventually(lambda: not alive(children))
    assert not locks(pulumi_env)


def test_the_provider_notices_drift(pulumi_env, tmp_path):
    changed, removed = tmp_path / "changed", tmp_path / "removed"
    resources = {path.name: file_resource(path, "as declared") for path in (changed, removed)}
    (tmp_path / "Pulumi.yaml").write_text(project(resources=resources)["Pulumi.yaml"])

    def pulumi(*command):
        return run("pulumi", "--non-interactive", *command, env=pulumi_env, cwd=tmp_path).stdout

    pulumi("stack", "init", "dev", f"--secrets-provider={KEY_SERVICE}")
    pulumi("up", "--yes", "--skip-preview")
    changed.write_text("edited by hand")
    removed.unlink()
    report = pulumi("up", "--yes", "--skip-preview", "--refresh")
    assert ("1 created" in report, "1 updated" in report) == (True, True)
    assert changed.read_text() == removed.read_text() == "as declared"
