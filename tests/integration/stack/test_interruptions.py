"""No kill of a manager, a pod or Pulumi strands a run or removes a lock that may be live."""

import json
import signal
from pathlib import Path

import pytest

from tests.support.commands import pulumi_up_of
from tests.support.projects import locks
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually


def states_in(status):
    return [past["state"] for past in status["history"]]


def wait_for_interrupt(stacks, name):
    (log,) = stacks.cluster.sandbox.logs.glob(f"pod_*{name}*_pulumi.log")
    eventually(lambda: "Interrupting Pulumi" in log.read_text())


def test_a_run_that_ends_while_no_manager_is_up_is_recorded_once(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        status = stacks.in_flight(name)
        assert status["identity"]["stack"] == "dev"
        first.signal(signal.SIGKILL)
    eventually(lambda: (stacks.folder / "second").exists())
    start_manager(WITH_STACKS)
    (past,) = stacks.ready(name)["history"]
    assert (past["name"], past["changes"]) == (status["currentUpdate"]["name"], {"create": 3})
    assert stacks.pulumi_runs() == 1


@pytest.mark.long
def test_a_new_manager_follows_a_run_and_then_runs_the_edits_as_one(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        pod = stacks.pod(name)["metadata"]["uid"]
        first.stop()
        start_manager(WITH_STACKS)
        for number in (1, 2, 3):
            stacks.edit(name, config={"edit": number}, envs=["more"] if number < 3 else None)
            stacks.in_flight(name)
        assert stacks.pod(name)["metadata"]["uid"] == pod
    assert states_in(stacks.ready(name)) == ["succeeded"] * 2
    assert stacks.pulumi_runs() == 2


def test_a_killed_pod_is_reported_and_the_next_run_clears_its_lock(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        stacks.in_flight(name)
        stacks.kill_pod(name)
        assert "status 137" in stacks.reason(name, "RetryingAfterFailure", "next attempt at")
        assert locks(stacks.env)
    stacks.request(name)
    status = stacks.ready(name)
    assert states_in(status) == ["succeeded", "failed"]
    assert (stacks.folder / "second").exists()
    assert "deadLockHolder" not in status
    assert status["pendingOperations"][0].endswith("::gate, interrupted while reading")
    assert eventually(lambda: stacks.namespace.events(name, "PendingOperations"))


@pytest.mark.long
def test_a_stack_that_takes_over_clears_the_lock_of_the_old_stacks_killed_pod(stacks):
    program, gate = stacks.waiting_program()
    old = stacks.create(program, destroyOnFinalize=False)
    with gate.reached():
        stacks.in_flight(old)
        stacks.delete(old)
        stacks.kill_pod(old)
        stacks.gone(old)
        assert locks(stacks.env)
    new = stacks.create(program, "new", annotations={"pulumi.com/take-over-from": old})
    assert states_in(stacks.ready(new)) == ["succeeded"]


@pytest.mark.long
def test_a_killed_pulumi_is_recorded_as_dead_even_in_a_run_that_cleared_a_lock(stacks):
    """Clearing a lock starts Pulumi a second time, so the run's holder is the second process."""
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    holders = []
    for _ in range(2):
        with gate.reached():
            holders.append(stacks.in_flight(name)["currentUpdate"]["lockHolder"])
            pulumi = pulumi_up_of(stacks.agent_process(name).pid)
            assert holders[-1].endswith(f"(pid {pulumi.pid})")
            stacks.edit(name, suspend=True)
            pulumi.kill()
            status = stacks.when(name, lambda obj: "currentUpdate" not in obj["status"])
        assert "killed by signal 9" in status["lastUpdate"]["message"]
        gate.close_again()
        stacks.edit(name, suspend=len(holders) == 2)
    assert status["deadLockHolder"].splitlines() == holders


@pytest.mark.long
def test_a_lock_is_cleared_though_no_manager_heard_who_holds_it(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        stacks.in_flight(name)
        first.process.kill()
        # It is as if the manager had died a moment sooner, and another run had died before.
        stacks.set_status(
            name, currentUpdate={"lockHolder": None}, deadLockHolder="earlier (pid 1)"
        )
        (lock,) = locks(stacks.env)
        earlier = json.loads(lock.read_text()) | {"hostname": "earlier", "pid": 1}
        lock.with_name("earlier.json").write_text(json.dumps(earlier))
        stacks.kill_pod(name)
    start_manager(WITH_STACKS)
    assert states_in(stacks.ready(name)) == ["succeeded", "failed"]
    assert not locks(stacks.env)


@pytest.mark.long
def test_anothers_lock_is_never_cleared_even_beside_our_own(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        stacks.in_flight(name)
        (ours,) = locks(stacks.env)
        theirs = ours.with_name("theirs.json")
        theirs.write_text(json.dumps(json.loads(ours.read_text()) | {"pid": 1}))
        stacks.kill_pod(name)
    stacks.reason(name, "UpdateConflict", "(pid 1)")
    assert set(locks(stacks.env)) == {ours, theirs}
    theirs.unlink()
    stacks.ready(name)


@pytest.mark.long
def test_the_lock_of_a_force_deleted_pod_is_left_alone(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        holder = stacks.in_flight(name)["currentUpdate"]["lockHolder"]
        # This holds even if an earlier run, which did die, had the same pid.
        stacks.set_status(name, deadLockHolder=holder)
        pod = stacks.pod(name)["metadata"]["name"]
        stacks.cluster.call("DELETE", f"{stacks.namespace.core}/pods/{pod}?gracePeriodSeconds=0")
        stacks.reason(name, "UpdateConflict", holder)
    assert len(locks(stacks.env)) == 1


def test_pulumi_is_known_to_be_dead_when_its_kubelet_evicts_the_pod(stacks):
    program, gate = stacks.waiting_program()
    limited = {"spec": {"resources": {"limits": {"ephemeral-storage": "1Mi"}}}}
    name = stacks.create(program, workspaceTemplate=limited)
    with gate.reached():
        holder = stacks.in_flight(name)["currentUpdate"]["lockHolder"]
        Path(stacks.agent_process(name).cwd(), "large").write_bytes(bytes(2**21))
        assert "Evicted" in stacks.reason(name, "RetryingAfterFailure")
    assert stacks.get(name)["status"]["deadLockHolder"] == holder


def test_an_eviction_lets_pulumi_save_its_state(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        stacks.in_flight(name)
        pod = stacks.pod(name)["metadata"]["name"]
        stacks.cluster.call("DELETE", f"{stacks.namespace.core}/pods/{pod}")
        wait_for_interrupt(stacks, name)
    stacks.reason(name, "RetryingAfterFailure", "Pulumi stopped and saved its state")
    assert not locks(stacks.env)


def test_a_timeout_lets_pulumi_save_its_state(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, timeout="1h")
    with gate.reached():
        stacks.edit(name, timeout="1s", suspend=True)
        wait_for_interrupt(stacks, name)
    last = stacks.when(name, lambda obj: obj["status"].get("lastUpdate"))["lastUpdate"]
    assert (last["reason"], "after the timeout of 1s" in last["message"]) == ("Timeout", True)
    assert not locks(stacks.env)


def test_a_timeout_ends_a_provider_that_hangs(stacks):
    program, gate = stacks.waiting_program()
    grace = {"FLUMI_INTERRUPT_GRACE_SECONDS": {"type": "Literal", "literal": {"value": "1"}}}
    name = stacks.create(program, envRefs=grace)
    with gate.reached():
        holder = stacks.in_flight(name)["currentUpdate"]["lockHolder"]
        stacks.edit(name, timeout="1s", suspend=True)
        status = stacks.when(name, lambda obj: obj["status"].get("lastUpdate"))
    last = status["lastUpdate"]
    assert (last["reason"], "so it was killed" in last["message"]) == ("Timeout", True)
    assert status["pendingOperations"][0].endswith("::gate, interrupted while reading")
    assert status["deadLockHolder"] == holder
