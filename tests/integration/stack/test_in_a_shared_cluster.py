"""Quotas, the scheduler, drains and a service mesh, as far as the stand-in node has them."""

import json

import pytest

from flumi.sandbox.ports import reserve_port
from tests.support.cluster import condition, unique
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


def word_to_autoscalers(stacks, name):
    annotations = stacks.pod(name)["metadata"]["annotations"]
    return annotations[SAFE_TO_EVICT], annotations.get(DO_NOT_DISRUPT)


@pytest.mark.long
def test_a_stack_waits_for_its_quota_and_its_node_without_stalling(own_stacks, start_manager):
    stacks, pool = own_stacks, unique("pool")
    defaults = {"resources": {"limits": {"memory": "1Gi"}}, "nodeSelector": {pool: "yes"}}
    start_manager(WITH_STACKS, f"--workspace-defaults={json.dumps(defaults)}")
    quotas = f"{stacks.namespace.core}/resourcequotas"
    quota = {"metadata": {"name": "team"}, "spec": {"hard": {"limits.memory": "1Mi"}}}
    stacks.cluster.call("POST", quotas, quota)
    eventually(lambda: stacks.cluster.call("GET", f"{quotas}/team")["status"])
    name = stacks.create(stacks.namespace.create(program={}))
    stacks.reason(name, "StackProcessing", "exceeded quota: team")
    stacks.cluster.call("PATCH", f"{quotas}/team", {"spec": {"hard": {"limits.memory": "1Gi"}}})
    stacks.reason(name, "StackProcessing", "cannot start yet: Unschedulable")
    stacks.cluster.kubectl("label", "node", "sandbox", f"{pool}=yes")
    assert [run["state"] for run in stacks.ready(name)["history"]] == ["succeeded"]


def test_a_pod_with_a_stacks_limits_passes_a_quota_on_limits(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS)
    quotas, limits = f"{stacks.namespace.core}/resourcequotas", {"cpu": "1", "memory": "1Gi"}
    hard = {f"limits.{name}": value for name, value in limits.items()}
    stacks.cluster.call("POST", quotas, {"metadata": {"name": "team"}, "spec": {"hard": hard}})
    eventually(lambda: stacks.cluster.call("GET", f"{quotas}/team")["status"])
    program = stacks.namespace.create(program={})
    stacks.reason(stacks.create(program), "WorkspaceFailed", "must specify limits.cpu")
    name = stacks.create(program, workspaceTemplate={"spec": {"resources": {"limits": limits}}})
    assert eventually(lambda: stacks.pod(name))


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ({"image": "nowhere.invalid/a"}, "ErrImagePull"),
        ({"podTemplate": {"spec": {"nodeSelector": {"pool": "none"}}}}, "Unschedulable"),
    ],
)
def test_a_pod_that_cannot_start_yet_says_why_and_its_stack_can_be_deleted(stacks, template, words):
    name = stacks.create(stacks.namespace.create(program={}), workspaceTemplate={"spec": template})
    stacks.reason(name, "StackProcessing", words)
    assert condition(stacks.get(name), "Stalled") is None
    stacks.delete(name)
    stacks.gone(name)


def test_a_running_update_is_protected_from_eviction_and_an_idle_pod_is_not(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        eventually(lambda: word_to_autoscalers(stacks, name) == ("false", "true"))
        eventually(lambda: not stacks.may_evict(name))
    stacks.ready(name)
    eventually(lambda: word_to_autoscalers(stacks, name) == ("true", None))
    eventually(lambda: name not in stacks.namespace.kubectl("get", "pdb").stdout)
    eventually(lambda: stacks.may_evict(name))


def test_the_agent_downloads_what_an_init_container_without_a_network_could_not(stacks, cleanup):
    nobody = {"name": "SOURCE_CONTROLLER_LOCALHOST", "value": f"127.0.0.1:{reserve_port(cleanup)}"}
    template = {"podTemplate": {"spec": {"initContainers": [{"name": "fetch", "env": [nobody]}]}}}
    program = stacks.namespace.create(program={"outputs": {"a": 1}})
    name = stacks.create(program, workspaceTemplate={"spec": template})
    status = stacks.ready(name)
    assert (status["outputs"], len(status["history"])) == ({"a": 1}, 1)
    assert status["identity"]["project"] == program
    log = stacks.namespace.kubectl("logs", stacks.pod(name)["metadata"]["name"], "-c", "fetch")
    assert "leaving the download to the agent" in log.stdout
