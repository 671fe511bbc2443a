import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.commands import FLUMI, alive, failure, flumi, run
from tests.support.projects import file_resource, locks, project, waiting_project
from tests.support.waiting import eventually
from tests.support.yaml_traps import TRAPS


@pytest.fixture
def arguments(serve_artifact):
    def for_files(files, *more):
        url, digest = serve_artifact(files)
        return ["agent", "deploy", "--flux-url", url, "--flux-digest", digest, "--stack=dev", *more]

    return for_files


@pytest.fixture
def from_cluster(cluster, served, manager, pulumi_env):
    env = pulumi_env | {"KUBECONFIG": cluster.sandbox.variables["KUBECONFIG"]}
    return lambda name, call=flumi: call(
        "agent", "deploy", f"--program={served.name}/{name}", "--stack=dev", "--json", env=env
    )


def test_pulumi_reads_every_trap_as_the_object_meant_it(served, from_cluster):
    # The Pulumi CLI refuses that one text, and all but a map under "<<", however they are written.
    texts = [trap for trap in TRAPS if trap != "\ta\nb"]
    keys = {text: {"a": 1} for text in texts if text and "\n" not in text}
    values = {"texts": texts, "keys": keys, "others": [1, 0.5, 1e21, True]}
    name = served.create(program={"outputs": values})
    assert json.loads(from_cluster(name).stdout)["outputs"] == values


def test_files_reach_the_program(served, from_cluster):
    program = {"outputs": {"page": {"fn::readFile": "./site/page.html"}}}
    name = served.create(program=program, files={"site/page.html": "<p>Grüße</p>\r\n"})
    assert json.loads(from_cluster(name).stdout)["outputs"] == {"page": "<p>Grüße</p>\r\n"}


def test_a_missing_or_stalled_program_is_not_deployed(served, from_cluster):
    assert f"Program {served.name}/absent not found" in from_cluster("absent", failure)
    name, _ = served.publish()
    served.patch(name, program={"resouces": {}})
    assert "is stalled: unknown key" in from_cluster(name, failure)


def test_secrets_are_masked_and_config_stays_text(arguments, pulumi_env):
    config = {"a": "x=y z", "b": "--help", "c": "08", "d": "line\nbreak", "empty": ""}
    files = project(
        config={key: {"type": "string"} for key in config},
        outputs={
            "plain": [f"${{{key}}}" for key in config],
            "secret": {"fn::secret": "hunter2"},
            "nested": {"user": "me", "password": {"fn::secret": "hunter2"}},
        },
    )
    flags = [f"--config={key}={value}" for key, value in config.items()]
    done = flumi(*arguments(files, "--json", *flags), env=pulumi_env)
    expected = {"plain": list(config.values()), "secret": "[secret]", "nested": "[secret]"}
    assert json.loads(done.stdout)["outputs"] == expected
    assert "Updating (dev)" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    assert os.listdir(pulumi_env["TMPDIR"]) == []


def test_a_project_in_a_folder_as_windows_saves_it(arguments, pulumi_env):
    text = "\ufeff# Mine\r\nname: demo\r\nruntime: yaml\r\nconfig:\r\n  a: {type: string}\r\n"
    files = {
        "infra/Pulumi.yaml": text + "outputs:\r\n  a: ${a}\r\n",
        "infra/Pulumi.dev.yaml": "\ufeffconfig:\r\n  demo:a: from the file # why\r\n",
    }
    flags = ("--dir=infra", "--config=other=1")
    assert flumi(*arguments(files, *flags), env=pulumi_env).stdout == 'a: "from the file"\n'
    assert "there is one in 'infra'" in failure(*arguments(files), env=pulumi_env)
    assert "outside the artifact" in failure(*arguments(files, "--dir=.."), env=pulumi_env)


@pytest.mark.parametrize(
    ("program", "diagnosis"),
    [
        ({"outputs": {"a": "${nothing}"}}, '"nothing" could not be found'),
        ({"resources": {"f": file_resource("relative", "")}}, "must be absolute"),
        ({"resources": {"f": file_resource("/dev/null", "")}}, "f: File exists: /dev/null"),
    ],
)
def test_a_failure_carries_pulumis_diagnosis(arguments, pulumi_env, program, diagnosis):
    done = flumi(*arguments(project(**program), "--json"), env=pulumi_env, check=False)
    report = json.loads(done.stdout)
    assert (done.returncode, report["result"], report["outputs"]) == (1, "failed", {})
    assert diagnosis in report["error"]
    assert diagnosis in done.stderr.splitlines()[-1]


def test_mistakes_are_refused_before_anything_changes(arguments, pulumi_env):
    command = arguments(project())
    assert "no stack named 'dev' found" in failure(*command, "--destroy", env=pulumi_env)
    assert "cannot be used together" in failure(*command, "--preview", "--destroy", env=pulumi_env)
    assert "KEY=VALUE" in failure(*command, "--config=a", env=pulumi_env)
    assert "start with a dash" in failure(*command, "--stack=--help", env=pulumi_env)
    assert "not on PATH" in failure(*command, env=pulumi_env | {"PATH": pulumi_env["TMPDIR"]})
    no_backend = {name: v for name, v in pulumi_env.items() if name != "PULUMI_BACKEND_URL"}
    inside = arguments(project(backend={"url": "file://."}))
    assert "state in a temporary folder" in failure(*inside, env=no_backend)
    assert not list(Path(pulumi_env["PULUMI_HOME"]).parent.glob("state/.pulumi/stacks/*/*"))


def test_a_relative_backend_is_relative_to_the_user(arguments, pulumi_env, tmp_path):
    (tmp_path / "here").mkdir()
    env = pulumi_env | {"PULUMI_BACKEND_URL": "file://./here"}
    flumi(*arguments(project()), env=env, cwd=tmp_path)
    assert (tmp_path / "here/.pulumi/stacks/demo/dev.json").exists()


@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_deployment_leaves_no_lock(arguments, pulumi_env, tmp_path, signum):
    files, gate = waiting_project(tmp_path)
    with subprocess.Popen([FLUMI, *arguments(files)], env=pulumi_env) as process:
        with gate.reached():
            children = psutil.Process(process.pid).children(recursive=True)
            assert locks(pulumi_env)
            process.send_signal(signum)
        assert process.wait(60) != 0
    eventually(lambda: not alive(children))
    assert not locks(pulumi_env)


def test_the_provider_notices_drift(pulumi_env, tmp_path):
    changed, removed = tmp_path / "changed", tmp_path / "removed"
    resources = {path.name: file_resource(path, "as declared") for path in (changed, removed)}
    (tmp_path / "Pulumi.yaml").write_text(project(resources=resources)["Pulumi.yaml"])

    def pulumi(*command):
        return run("pulumi", "--non-interactive", *command, env=pulumi_env, cwd=tmp_path).stdout

    pulumi("stack", "init", "dev")
    pulumi("up", "--yes", "--skip-preview")
    changed.write_text("edited by hand")
    removed.unlink()
    report = pulumi("up", "--yes", "--skip-preview", "--refresh")
    assert ("1 created" in report, "1 updated" in report) == (True, True)
    assert changed.read_text() == removed.read_text() == "as declared"
