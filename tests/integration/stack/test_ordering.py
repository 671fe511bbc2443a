"""Stacks wait for their prerequisites, and for a free workspace."""

import pytest

from tests.support.cluster import unique
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually


@pytest.mark.long
def test_a_prerequisite_runs_first_and_is_destroyed_last(stacks):
    base, first = stacks.program(), unique("first")
    top = stacks.program(
        "on ${base}", variables={"base": {"fn::readFile": str(stacks.folder / base)}}
    )
    second = stacks.create(top, prerequisites=[{"name": first}])
    stacks.reason(second, "PrerequisiteNotSatisfied", "does not exist")
    stacks.create(base, first)
    assert len(stacks.ready(second)["history"]) == 1
    assert stacks.content(top) == "on one"

    stacks.namespace.kubectl("delete", "stack", first, second, "--timeout=90s")
    assert (stacks.content(base), stacks.content(top)) == (None, None)
    assert stacks.namespace.manager.destroyed_stacks()[-2:] == [second, first]


@pytest.mark.parametrize("annotations", [None, {"team": "a"}])
def test_a_prerequisite_whose_success_is_too_old_is_asked_to_run(stacks, annotations):
    program = stacks.program()
    first = stacks.as_if_deployed(program, serviceAccountName="absent")  # So no pod starts.
    stacks.cluster.call(
        "PATCH", f"{stacks.path}/{first}", {"metadata": {"annotations": annotations}}
    )
    fresh = {"name": first, "requirement": {"succeededWithinDuration": "1h"}}
    stacks.create(program, stack="second", prerequisites=[fresh])
    stacks.when(first, lambda obj: obj["status"].get("observedReconcileRequest"))
    request = {"pulumi.com/reconciliation-request": "after-up-0"}
    assert stacks.get(first)["metadata"]["annotations"] == (annotations or {}) | request


@pytest.mark.long
def test_a_stack_waits_for_the_only_workspace_and_its_idle_pod_goes(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS, "--max-workspaces=1", "--workspace-idle-timeout=1s")
    program, gate = stacks.waiting_program()
    holder = stacks.create(program, workspaceReclaimPolicy="Retain")
    with gate.reached():
        waiter = stacks.create(stacks.namespace.create(program={}))
        stacks.reason(waiter, "StackProcessing", "waiting for one of the 1 workspaces")
        assert stacks.pod(waiter) is None
    assert len(stacks.ready(holder)["history"]) == 1
    stacks.ready(waiter)
    eventually(lambda: not stacks.pod(waiter))
