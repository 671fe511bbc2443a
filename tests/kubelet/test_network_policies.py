"""The chart's NetworkPolicies, as kube-router enforces them."""

import json

import pytest

from tests.kubelet.guest import API_ADDRESS, API_PORT
from tests.kubelet.images import DEBIAN
from tests.support.install import rendered
from tests.support.waiting import eventually


@pytest.fixture
def stranger(stacks):
    """Return a function that tells whether some other pod of the cluster can connect."""
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    confined |= {"runAsNonRoot": True, "runAsUser": 1, "seccompProfile": {"type": "RuntimeDefault"}}
    container = {"name": "shell", "image": DEBIAN, "command": ["sleep", "infinity"]}
    container |= {"imagePullPolicy": "Never", "securityContext": confined}
    spec = {"containers": [container], "terminationGracePeriodSeconds": 1}
    pod = {"metadata": {"name": "stranger"}, "spec": spec}
    stacks.cluster.call("POST", f"{stacks.namespace.core}/pods", pod)
    stacks.namespace.kubectl("wait", "--for=condition=Ready", "pod/stranger", "--timeout=120s")

    def can_connect(host, port):
        command = ("timeout", "10", "bash", "-c", f"exec 3<> /dev/tcp/{host}/{port} && echo open")
        done = stacks.namespace.kubectl("exec", "stranger", "--", *command, check=False)
        return done.stdout == "open\n"

    return can_connect


def test_another_pod_reaches_the_managers_metrics_and_nothing_else(installed, stranger):
    address = installed.managers()[0]["status"]["podIP"]
    eventually(lambda: stranger("flumi.flumi-system.svc", 8383), 120)
    assert [port for port in (8081, 8383, 9090, 9091) if stranger(address, port)] == [8383]


def test_the_copied_policy_lets_only_the_manager_reach_a_workspace(stacks, stranger):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    address = stacks.pod(name)["status"]["podIP"]
    assert stranger(address, 50051)
    policy = rendered({})["NetworkPolicy", "flumi-workspaces"]
    del policy["metadata"]["namespace"]
    stacks.namespace.kubectl("create", "-f", "-", input=json.dumps(policy))
    eventually(lambda: not stranger(address, 50051), 120)
    stacks.request(name)  # The manager has to connect anew, to a new pod.
    assert [run["state"] for run in stacks.ready(name)["history"]] == ["succeeded"] * 2
    assert not stranger(stacks.pod(name)["status"]["podIP"], 50051)
    assert stranger("flumi.flumi-system.svc", 8383)


def test_the_guest_has_no_way_to_other_services_of_the_host(cluster):
    """QEMU would otherwise map 10.0.2.2 to the host's loopback, where the API server is."""

    def can_connect(host, port):
        attempt = f"timeout 5 bash -c 'exec 3<> /dev/tcp/{host}/{port} && echo open'"
        return cluster.sandbox.guest.run(attempt, check=False) == "open\n"

    assert can_connect(API_ADDRESS, API_PORT)
    assert not can_connect("10.0.2.2", cluster.plane.port)
