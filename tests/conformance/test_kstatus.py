"""What Flux's health checks, and Helm's --wait, make of our objects."""

import signal

from tests.conformance.go import each, go
from tests.support.cluster import condition
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually


def test_a_program(namespace, start_manager):
    def verdict():
        return go("kstatus", namespace.get(name))

    name = namespace.create(program={})
    assert verdict() == "InProgress"
    manager = start_manager()
    namespace.settled(name)
    assert verdict() == "Current"
    for change, outcome in (({"resuorces": {}}, "Failed"), ({"resuorces": None}, "Current")):
        manager.signal(signal.SIGSTOP)
        namespace.patch(name, program=change)
        assert verdict() == "InProgress"
        manager.signal(signal.SIGCONT)
        namespace.settled(name)
        assert verdict() == outcome


def test_a_stack(own_stacks, start_manager, cleanup):
    stacks, cluster = own_stacks, own_stacks.cluster

    def verdict():
        return go("kstatus", stacks.get(name))

    program, gate = stacks.waiting_program()
    name = stacks.create(program, suspend=True)
    assert verdict() == "InProgress"
    start_manager(WITH_STACKS)
    stacks.reason(name, "Suspended")
    assert verdict() == "InProgress"

    events = cleanup.enter_context(cluster.watch(stacks.path))
    stacks.edit(name, suspend=False)
    with gate.reached():
        assert verdict() == "InProgress"
    states = []
    for obj in events:
        states.append(obj)
        if condition(obj, "Ready")["status"] == "True":
            break
    assert each("kstatus", states) == ["InProgress"] * (len(states) - 1) + ["Current"]
    assert (stacks.folder / "second").exists()

    stacks.edit(name, timeout="soon")
    stacks.reason(name, "SpecInvalid")
    assert verdict() == "Failed"
    stacks.edit(name, timeout=None, retryMaxBackoffDurationSeconds=1)
    stacks.namespace.patch(program, program={"outputs": {"a": "${absent}"}})
    retrying = eventually(
        lambda: (obj := stacks.get(name))["status"]["lastUpdate"]["failures"] and obj, seconds=60
    )
    assert go("kstatus", retrying) == "InProgress"
    stacks.reason(name, "UpdateFailed")
    eventually(lambda: verdict() == "Failed")

    stacks.edit(name, suspend=True)
    stacks.delete(name)
    assert verdict() == "Terminating"
