"""The chart under restricted Pod Security, and the ways to prove and debug an installation."""

import json
import re

import pytest

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.kubelet.cluster import PATIENCE
from tests.support.commands import ROOT, run
from tests.support.manager import request
from tests.support.waiting import eventually


def forward(installed, cleanup, remote_port):
    sandbox, port = installed.namespace.cluster.sandbox, reserve_port(cleanup)
    command = [
        "kubectl",
        "-n",
        "flumi-system",
        "port-forward",
        "deploy/flumi",
        "--address=127.0.0.1",
    ]
    log = sandbox.logs / f"forward-{port}.log"
    process = Process("kubectl", [*command, f"{port}:{remote_port}"], log, env=sandbox.environment)
    cleanup.callback(process.kill)
    process.wait_until(lambda: "Forwarding from" in log.read_text())
    return port


@pytest.fixture
def hello(installed):
    kubectl, example = installed.namespace.cluster.kubectl, ROOT / "examples/hello.yaml"
    kubectl("apply", "--filename", example)
    kubectl("wait", "--for=condition=Ready", "program/hello", "--timeout=120s")
    yield json.loads(kubectl("get", "program/hello", "--output=json").stdout)["status"]["artifact"]
    kubectl("delete", "--filename", example)


def test_two_replicas_are_ready_and_have_never_restarted(installed):
    """The fixture has waited until both are ready."""
    pods = installed.managers()
    assert [pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods] == [0, 0]


def test_helm_test_passes(installed):
    assert installed.helm("test", "flumi", "--logs").stdout.rstrip().endswith("ok: cleaned up")


def test_the_testers_cron_job_passes(installed):
    system, path = installed.namespace, "/apis/batch/v1/namespaces/flumi-system/jobs/once"
    system.kubectl("create", "job", "once", "--from=cronjob/flumi-tester")
    eventually(lambda: system.cluster.call("GET", path)["status"].get("conditions"), PATIENCE)
    assert system.kubectl("logs", "job/once").stdout.endswith("ok: cleaned up\n")


def test_the_curl_examples_work_through_port_forward(installed, hello, cleanup, tmp_path):
    page = (ROOT / "docs/artifacts/http-api.md").read_text()
    first, script = re.findall(r"```sh\n(.*?)```", page.split("## With curl")[1], re.DOTALL)[:2]
    assert first == "kubectl -n flumi-system port-forward deploy/flumi 9091\n"
    port = forward(installed, cleanup, 9091)
    text = request(f"http://127.0.0.1:{port}/programs/default/hello/Pulumi.yaml").text
    (tmp_path / "Pulumi.yaml").write_text(text)
    script = script.replace("localhost:9091", f"127.0.0.1:{port}")
    env = installed.namespace.cluster.sandbox.environment
    shown = run("bash", "-eo", "pipefail", "-c", script, env=env, cwd=tmp_path).stdout
    assert shown.startswith(text)
    assert "name: hello" in text
    assert shown.endswith(f"{hello['digest']}\n{hello['digest'].removeprefix('sha256:')}  -\n")
    assert (tmp_path / "latest.tar.gz").stat().st_size == hello["size"]


def test_the_public_port_stays_private(installed, hello, cleanup):
    base = f"http://127.0.0.1:{forward(installed, cleanup, 9090)}"
    assert request(f"{base}/programs/default/hello/Pulumi.yaml").status == 404
    assert request(f"{base}/{hello['path']}").digest == hello["digest"]
