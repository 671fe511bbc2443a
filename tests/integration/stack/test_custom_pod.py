"""A pod with the user's own image and template runs the agent, which only the manager may call."""

import json
from types import SimpleNamespace

import grpc
import pytest

from agent.proto import CHANNEL_OPTIONS
from agent.proto.automation_pb2 import PulumiVersionRequest
from agent.proto.automation_pb2_grpc import AutomationServiceStub
from kube.certificates import self_signed
from tests.support.agent import refusal
from tests.support.cluster import unique


@pytest.fixture(scope="module")
def custom(shared_stacks):
    stacks, account = shared_stacks, shared_stacks.namespace.account([])
    volume = {"name": "state", "persistentVolumeClaim": {"claimName": unique("claim")}}
    main = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    extra = {"name": "extra", "image": "any", "command": ["sh", "-c", "echo ADDED=1 > $PULUMI_ENV"]}
    extra["volumeMounts"] = [{"name": "share", "mountPath": "/share"}]
    pod_spec = {"volumes": [volume], "containers": [main], "initContainers": [extra]}
    template = {
        "image": "pulumi/pulumi:3",
        "env": [{"name": "PYTHONHOME", "value": "/nowhere"}],
        "podTemplate": {"metadata": {"labels": {"team": "a"}}, "spec": pod_spec},
    }
    name = stacks.create(
        stacks.namespace.create(program={"outputs": {"a": 1}}),
        backend="file:///state",
        serviceAccountName=account,
        workspaceTemplate={"spec": template},
    )
    status, pod = stacks.ready(name), stacks.pod(name)
    return SimpleNamespace(stacks=stacks, name=name, status=status, pod=pod, account=account)


def call_agent(pod, key=None, certificate=None):
    trusted = pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["message"].encode()
    tls = grpc.ssl_channel_credentials(trusted, key, certificate)
    options = [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", "localhost")]
    with grpc.secure_channel(f"{pod['status']['podIP']}:50051", tls, options) as channel:
        return AutomationServiceStub(channel).PulumiVersion(PulumiVersionRequest(), timeout=10)


def test_another_image_deploys_with_a_copy_of_the_agent(custom):
    assert custom.status["outputs"] == {"a": 1}
    assert custom.stacks.agent_process(custom.name).cmdline()[3].endswith("/share/agent/bin/python")


def test_the_pod_has_what_the_template_adds(custom):
    spec, labels = custom.pod["spec"], custom.pod["metadata"]["labels"]
    assert (spec["serviceAccountName"], labels["team"]) == (custom.account, "a")
    assert [c["name"] for c in spec["initContainers"]] == ["bootstrap", "fetch", "extra"]


def test_the_pod_holds_no_private_key(custom):
    assert "PRIVATE KEY" not in json.dumps(custom.pod)


def test_the_agent_answers_the_managers_key(custom):
    managers = custom.stacks.secret_data("flumi-manager-identity")
    assert call_agent(
        custom.pod, managers["tls.key"].encode(), managers["tls.crt"].encode()
    ).version


def test_the_agent_answers_no_one_else(custom):
    stranger, unavailable = self_signed("flumi-manager"), grpc.StatusCode.UNAVAILABLE
    assert refusal(call_agent, custom.pod).code() == unavailable
    assert refusal(call_agent, custom.pod, stranger.key, stranger.certificate).code() == unavailable
