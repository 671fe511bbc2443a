"""StackRun objects on the real API server."""

import pytest

from tests.support import install
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def test_old_records_are_deleted_and_the_rest_go_with_their_stack(stacks):
    program, path = stacks.program(), f"{stacks.path[:-1]}runs"
    name = stacks.create(program, destroyOnFinalize=False)
    first = stacks.ready(name)["lastUpdate"]["name"]
    record = stacks.cluster.call("GET", f"{path}/{first}")
    metadata = {key: record["metadata"][key] for key in ("labels", "ownerReferences")}
    copies = [f"{first}-{number}" for number in range(22)]
    for copy in copies:
        stacks.cluster.call("POST", path, record | {"metadata": metadata | {"name": copy}})

    stacks.rewrite(program, "two")
    newest = stacks.ready(name, program)["lastUpdate"]["name"]
    eventually(lambda: [r["name"] for r in stacks.records(name)] == [newest, *copies[:2:-1]])
    stacks.delete(name)
    eventually(lambda: stacks.cluster.send("GET", f"{path}/{newest}")[0] == 404)


def test_a_stack_runs_without_the_crd_for_records(own_cluster, cleanup, tmp_path):
    own_cluster.kubectl("delete", "crd/stackruns.pulumi.com")
    stacks = Stacks(namespace := install.in_one_namespace(own_cluster), tmp_path)
    manager = install.shipped_manager(namespace, cleanup)
    name = stacks.create(program := stacks.program())
    stacks.ready(name)
    assert stacks.content(program) == "one"
    assert "cannot keep run records" in manager.log_text()
    assert "does not serve stackruns" in stacks.flumi("runs", name, status=1).stderr


def test_without_the_policy_a_name_is_unverified_and_a_destroys_record_expires(cluster, tmp_path):
    with install.managed_namespace(cluster, history={"destroyRecordRetention": "2s"}) as namespace:
        stacks = Stacks(namespace, tmp_path)
        name = stacks.create(stacks.program(), approval="Destructive")
        stacks.ready(name)
        stacks.delete(name)
        stacks.flumi("approve", name, stacks.plan(name)["id"])
        last = namespace.manager.logged("run ended")[-1]["record"]
        assert last["approvedBy"] == {"name": "admin", "verified": False}
        eventually(lambda: not cluster.call("GET", f"{stacks.path[:-1]}runs")["items"])
