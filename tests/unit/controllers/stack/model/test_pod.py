"""What a Stack says of a pod that has ended, or whose node is lost."""

from dataclasses import replace

import pytest

from controllers.api.workspace_pods import BOOTSTRAP, MAIN
from controllers.stack.model.pod import Pod

LOST = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}


def pod_with(**status):
    metadata = {"namespace": "a", "name": "b", "uid": "c", "resourceVersion": "1"}
    metadata["creationTimestamp"] = "2026-01-01T00:00:00Z"
    return Pod.from_object({"metadata": metadata, "status": status})


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("starting\nno space left on device\n", ": no space left on device"),
        ("-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n", ""),
        ('{"level": "info", "msg": "serving"}\n', ""),
        ("", ""),
    ],
)
def test_only_a_line_that_may_explain_the_end_is_quoted(message, words):
    end = {"exitCode": 137, "reason": "Error", "message": message}
    states = [{"name": BOOTSTRAP, "state": {"terminated": end}}]
    ending = f"container {BOOTSTRAP} ended with status 137 (Error){words}"
    assert pod_with(phase="Failed", initContainerStatuses=states).ending == ending


@pytest.mark.parametrize(
    ("phase", "state", "has_ended", "is_dead"),
    [
        ("Failed", LOST, True, True),
        ("Running", LOST, False, False),
        ("Failed", {"running": {}}, True, False),
    ],
    ids=["evicted", "the kubelet is still checking", "failed by the control plane"],
)
def test_an_agent_is_dead_only_when_its_kubelet_is_sure(phase, state, has_ended, is_dead):
    pod = pod_with(
        phase=phase, podIP="10.0.0.1", containerStatuses=[{"name": MAIN, "state": state}]
    )
    assert (bool(pod.ending), pod.agent_is_dead) == (has_ended, is_dead)
    assert pod.address == ("" if is_dead else "10.0.0.1")


@pytest.mark.parametrize(("phase", "is_dead"), [("Failed", True), ("Running", False)])
def test_a_kubelet_first_reports_an_evicted_container_as_waiting(phase, is_dead):
    state = {"name": MAIN, "state": {"waiting": {"reason": "PodInitializing"}}, "lastState": LOST}
    assert pod_with(phase=phase, containerStatuses=[state]).agent_is_dead == is_dead


@pytest.mark.parametrize(
    ("ready", "is_silent"),
    [
        ({"status": "False"}, True),
        ({"status": "False", "reason": "ReadinessGatesNotReady"}, False),
        ({"status": "True"}, False),
    ],
)
def test_a_pod_that_is_being_deleted_on_a_silent_node_frees_its_slot(ready, is_silent):
    conditions = [{"type": "Ready", **ready}, {"type": "ContainersReady", "status": "True"}]
    pod = replace(pod_with(conditions=conditions), has_owner=True)
    assert (pod.node_is_silent, pod.holds_slot) == (is_silent, True)
    assert replace(pod, deleting=True).holds_slot != is_silent


@pytest.mark.parametrize(
    ("status", "was_disrupted"),
    [
        ({"reason": "Evicted"}, True),
        ({"conditions": [{"type": "DisruptionTarget", "status": "True"}]}, True),
        ({"reason": "DeadlineExceeded"}, False),
    ],
)
def test_an_end_that_the_cluster_caused_is_told_apart(status, was_disrupted):
    assert pod_with(phase="Failed", **status).was_disrupted == was_disrupted


def test_a_lost_container_on_a_deleted_node_is_not_known_to_be_dead():
    collected = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByPodGC"}
    states = [{"name": MAIN, "state": LOST}]
    pod = pod_with(phase="Failed", conditions=[collected], containerStatuses=states)
    assert (bool(pod.ending), pod.agent_is_dead) == (True, False)


def test_a_pod_that_is_evicted_from_a_lost_node_before_it_starts_frees_its_slot():
    conditions = [{"type": "DisruptionTarget", "status": "True"}]
    pod = replace(pod_with(phase="Pending", conditions=conditions), has_owner=True)
    assert (pod.holds_slot, replace(pod, deleting=True).holds_slot) == (True, False)
