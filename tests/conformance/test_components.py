"""A YAML project's component may need a runtime that flumi's image does not have.

The Node.js host that the tests build cannot run components. So in Pulumi's image, the YAML host
stands in for it under its name.
"""

import json

import pytest

from agent import errors
from flumi.sandbox.tools import YAML_HOST
from tests.conformance.node_with_runtimes import SandboxWithRuntimes
from tests.support.cluster import Cluster
from tests.support.commands import ROOT
from tests.support.loading import LoadingAgent
from tests.support.projects import project
from tests.support.stacks import Stacks

COMPONENT = {
    "name": "parts",
    "runtime": "nodejs",
    "components": {"Greeting": {"outputs": {"text": "hello"}}},
}
PROGRAM = {
    "plugins": {"providers": [{"name": "parts", "path": "./parts"}]},
    "resources": {"greeting": {"type": "parts:index:Greeting"}},
    "outputs": {"text": "${greeting.text}"},
}


@pytest.fixture
def stacks(current_tools, tmp_path, monkeypatch):
    (tmp_path / "image").mkdir()
    (tmp_path / "image/pulumi-language-nodejs").symlink_to(current_tools / YAML_HOST)
    monkeypatch.setenv("TEST_RUNTIMES", str(tmp_path / "image"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with SandboxWithRuntimes(current_tools) as sandbox:
        yield Stacks(Cluster(sandbox).namespace(), tmp_path)


def test_the_second_attempt_has_the_runtime_of_the_component(stacks):
    files = {"parts/PulumiPlugin.yaml": json.dumps(COMPONENT)}
    status = stacks.ready(stacks.create(stacks.namespace.create(program=PROGRAM, files=files)))
    assert (status["outputs"], status["discoveredToolchain"]) == ({"text": "hello"}, "nodejs")
    assert [run["state"] for run in status["history"]] == ["succeeded", "failed"]


def test_an_install_names_the_runtime_of_a_local_package(
    current_tools, pulumi_env, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(current_tools))
    files = project(packages={"parts": "./parts"}) | {"parts/PulumiPlugin.yaml": "runtime: nodejs"}
    env = pulumi_env | {"PATH": str(current_tools)}
    agent = LoadingAgent(tmp_path / "workspace", files, env=env)
    with pytest.raises(errors.RuntimeMissing) as caught:
        agent.load(files)
    assert caught.value.toolchain == "nodejs"
