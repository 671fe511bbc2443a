"""After a run or a check was killed, the recovery guide's steps lead to one of each resource."""

import json
import shlex
import sys

import psutil
import pytest

from tests.support.agent import write_program
from tests.support.commands import ROOT
from tests.support.projects import Gate, file_resource, locks
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture
def hanging(stacks):
    """Return a Stack whose one create hangs after it has made its file, and that create's gate."""
    command = shlex.join([sys.executable, str(ROOT / "tests/support/hanging_provider.py")])
    plugin = stacks.folder / "plugin"
    write_program(plugin / "pulumi-resource-localfile", f"#!/bin/sh\nexec {command}\n")
    program = {
        "plugins": {"providers": [{"name": "localfile", "path": str(plugin)}]},
        "resources": {"db": file_resource(stacks.folder / "db", "one")},
    }
    gate = Gate(stacks.folder / "gate")
    return stacks.create(stacks.namespace.create(program=program)), gate


def test_a_lost_create_is_listed_while_suspended_and_not_repeated_unasked(stacks, hanging):
    name, gate = hanging
    with gate.reached():
        stacks.in_flight(name)
        stacks.flumi("suspend", name)
        pod = stacks.pod(name)["metadata"]["name"]
        stacks.namespace.kubectl("delete", "pod", pod, "--grace-period=1")
    stacks.reason(name, "Suspended", "::db, interrupted while creating")
    (pending,) = stacks.get(name)["status"]["pendingOperations"]
    assert pending.endswith("::db, interrupted while creating")

    stacks.flumi("resume", name, status=1)
    message = stacks.reason(name, "UnfinishedCreate")
    assert (stacks.content("db"), stacks.pulumi_runs()) == ("one", 0)

    (stacks.folder / "db").unlink()
    stacks.follow_advice(message, "repeat-creates")
    stacks.ready(name)
    assert stacks.content("db") == "one"

    stacks.flumi("pulumi", name, "--", "refresh", "--yes", "--clear-pending-creates")
    stacks.when(name, lambda obj: not obj["status"].keys() & {"pendingOperations", "hold"})


def test_a_forced_cancel_ends_a_provider_that_hangs_and_names_its_step(stacks, hanging):
    name, gate = hanging
    with gate.reached():
        stacks.in_flight(name)
        stacks.flumi("cancel", name, "--no-wait")
        stacks.reason(name, "StackProcessing", "is being interrupted")
        said = stacks.flumi("cancel", name, "--force").stdout
    assert "killed on request" in said
    assert "::db, interrupted while creating" in said

    creates = stacks.when(name, lambda obj: obj["status"].get("unfinishedCreates"))
    (stacks.folder / "db").unlink()
    stacks.annotate(name, repeat_creates=creates["unfinishedCreates"]["id"])
    stacks.flumi("reconcile", name)
    assert stacks.content("db") == "one"


def test_drift_checks_recover_from_a_pod_that_was_deleted_by_force(stacks, pytestconfig):
    # Unlike 3.125, Pulumi 3.277 takes no lock for a check.
    takes_lock = not pytestconfig.getoption("pulumi")
    program = stacks.program()
    name = stacks.create(program)
    deployed = stacks.ready(name)
    (stacks.folder / program).unlink()
    gate = Gate(stacks.folder / program)
    stacks.annotate(name, drift_request="now")
    with gate.reached():
        stacks.in_flight(name)
        pod = stacks.pod(name)["metadata"]["name"]
        stacks.cluster.call("DELETE", f"{stacks.namespace.core}/pods/{pod}?gracePeriodSeconds=0")
        stacks.reason(name, "CheckFailed", "the pod was deleted")
        holders = [json.loads(lock.read_text())["pid"] for lock in locks(stacks.env)]
        assert len(holders) == (1 if takes_lock else 0)
        eventually(lambda: not any(map(psutil.pid_exists, holders)))
    (stacks.folder / program).write_text("one")

    command = ("unlock", name, "--yes") if takes_lock else ("drift", name)
    assert "no drift" in stacks.flumi(*command).stdout
    assert (locks(stacks.env), stacks.ready(name)["history"]) == ([], deployed["history"])
