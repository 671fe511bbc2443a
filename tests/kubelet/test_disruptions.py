"""A pod is evicted, killed for memory, drained or lost with its node, each during a run."""

import re
from contextlib import contextmanager

from tests.kubelet.cluster import PATIENCE, node_is_ready
from tests.kubelet.guest import NODE
from tests.support.waiting import eventually

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"


@contextmanager
def during_a_run(stacks, **options):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, **options)
    with gate.reached():
        stacks.in_flight(name)
        assert stacks.locks()
        yield name


def failure_of(stacks, name):
    last = stacks.when(name, lambda obj: obj["status"].get("lastUpdate"))["lastUpdate"]
    return f"{last['reason']}: {last['message']}"


def assert_recovers(stacks, name):
    stacks.ready(name)
    assert (stacks.content("second"), stacks.locks()) == ("after ", [])


def start_in_pod(stacks, name, command):
    """The command ends the pod, so nobody can wait for it."""
    shell = ("sh", "-c", f"{command} > /dev/null 2>&1 &")
    stacks.namespace.kubectl("exec", stacks.pod_name(name), "--", *shell)


def test_a_stack_recovers_after_its_pod_is_evicted_for_disk_use(stacks):
    limits = {"resources": {"limits": {"ephemeral-storage": "100Mi"}}}
    with during_a_run(stacks, workspace=limits) as name:
        start_in_pod(stacks, name, "fallocate --length=200M /share/large")
        assert failure_of(stacks, name).startswith("PodLost: ")
    assert stacks.namespace.kubectl("get", "events", "--field-selector=reason=Evicted").stdout
    assert_recovers(stacks, name)


def test_a_stack_recovers_after_its_pod_is_killed_for_memory(stacks):
    with during_a_run(stacks, workspace={"resources": {"limits": {"memory": "600Mi"}}}) as name:
        start_in_pod(stacks, name, "python3 -c 'bytearray(2**30)'")
        assert re.match("PodLost: .*status 137", failure_of(stacks, name))
    assert "Memory cgroup out of memory" in stacks.guest.run("dmesg | grep 'out of memory'")
    assert_recovers(stacks, name)


def test_a_drain_waits_for_the_run_and_then_takes_the_idle_pod(stacks):
    def drain(name, seconds):
        only = (f"--pod-selector=pulumi.com/stack-name={name}", "--delete-emptydir-data")
        options = {"check": False, "timeout": seconds + 30}
        return stacks.cluster.kubectl("drain", NODE, *only, f"--timeout={seconds}s", **options)

    def is_protected(name):
        return stacks.pod(name)["metadata"]["annotations"].get(SAFE_TO_EVICT) == "false"

    try:
        with during_a_run(stacks) as name:
            eventually(lambda: is_protected(name), PATIENCE)
            assert "would violate the pod's disruption budget" in drain(name, 8).stderr
        assert drain(name, PATIENCE).returncode == 0
    finally:
        stacks.cluster.kubectl("uncordon", NODE)
    assert [run["state"] for run in stacks.ready(name)["history"]] == ["succeeded"]
    assert stacks.pod(name) is None


def test_a_stack_recovers_after_a_drain_that_does_not_ask(stacks):
    """Pulumi waits for its provider at the gate, so the kubelet kills it after the grace period."""
    with during_a_run(stacks) as name:
        only = (f"--pod-selector=pulumi.com/stack-name={name}", "--delete-emptydir-data")
        unasked = ("--disable-eviction", "--grace-period=5")
        try:
            stacks.cluster.kubectl("drain", NODE, *only, *unasked, timeout=PATIENCE)
        finally:
            stacks.cluster.kubectl("uncordon", NODE)
        assert failure_of(stacks, name).startswith("PodLost: ")
    assert_recovers(stacks, name)


def test_a_stack_on_a_lost_node_stalls_with_advice_and_recovers_when_the_node_is_back(stacks):
    """The kubelet and the pod are frozen. The managers on that node go on working."""
    frozen = "--full '^kubelet |flumi agent serve'"
    with during_a_run(stacks) as name:
        stacks.guest.run(f"pkill -STOP {frozen}")
        try:
            stacks.edit(name, timeout="1s")
            advice = stacks.reason(name, "PodUnreachable", f"node {NODE} does not report")
            assert f"kubectl delete pod {stacks.pod_name(name)}" in advice
            assert stacks.locks()
            stacks.edit(name, timeout=None)
        finally:
            stacks.guest.run(f"pkill -CONT {frozen}")
    eventually(lambda: node_is_ready(stacks.cluster), PATIENCE)
    assert_recovers(stacks, name)
