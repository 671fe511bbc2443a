"""Switching from pulumi-kubernetes-operator to flumi's chart, and uninstalling that."""

import json
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from flumi.sandbox.sandbox import Sandbox
from tests.support.cluster import Cluster, Namespace
from tests.support.install import CHART, MANIFESTS, helm, shipped_manager
from tests.support.manager import request
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

RELEASE = ("flumi", CHART, "--namespace=flumi-system")
LAST_UPDATE = {
    "name": "theirs",
    "type": "up",
    "state": "succeeded",
    "generation": 1,
    "failures": 0,
    "lastAttemptedCommit": "1",
    "lastSuccessfulCommit": "1",
}


def former_crds():
    """CRDs that, like the other operator's, prune the status fields that only flumi has."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    status = dict.fromkeys(("artifact", "lastUpdate", "outputs", "projectInfo"), anything)
    status |= {"conditions": {"type": "array", "items": anything}}
    status |= {"observedGeneration": {"type": "integer"}}
    for path in (MANIFESTS / "crds").glob("*.yaml"):
        if "stackruns" in path.name:
            continue
        crd = yaml.load(path.read_text(), yaml.CSafeLoader)
        del crd["metadata"]["annotations"]
        for version in crd["spec"]["versions"]:
            fields = {"spec": anything, "program": anything}
            fields["status"] = {"type": "object", "properties": status}
            version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": fields}}
        yield crd


def install_former_crds(cluster, folder):
    crds = list(former_crds())
    if folder:
        files = Path(folder).glob("pulumi.com_*.yaml")
        crds = [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]
    cluster.kubectl("delete", "crd/stackruns.pulumi.com")
    cluster.kubectl("replace", "-f", "-", input="".join(map(json.dumps, crds)))


def create_former_stack(stacks, program):
    """Create a Stack with the status that the other operator leaves after a successful update."""
    name = stacks.create(program, config={"a": "b"}, serviceAccountName="default")
    ready = {"type": "Ready", "status": "True", "reason": "ProcessingCompleted", "message": "done"}
    ready |= {"observedGeneration": 1, "lastTransitionTime": "2025-01-01T00:00:00Z"}
    status = {"observedGeneration": 1, "lastUpdate": LAST_UPDATE, "outputs": {"a": "b"}}
    status["conditions"] = [ready]
    stacks.cluster.call("PATCH", f"{stacks.path}/{name}/status", {"status": status})
    return name


@pytest.fixture(scope="module")
def seen(tools, tmp_path_factory, pytestconfig):
    """The state of one Stack after each step: install, upgrade of the CRDs, run and uninstall."""
    seen = SimpleNamespace()
    with ExitStack() as cleanup:
        cluster = Cluster(cleanup.enter_context(Sandbox(tools, manager=False)))
        install_former_crds(cluster, pytestconfig.getoption("peer_crds"))
        cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": "flumi-system"}})
        stacks = Stacks(Namespace(cluster, "flumi-system"), tmp_path_factory.mktemp("switch"))
        program = stacks.program()
        name = create_former_stack(stacks, program)

        def snapshot():
            return SimpleNamespace(
                stack=stacks.get(name),
                program=stacks.namespace.get(program),
                pod=stacks.pod(name),
                file=stacks.content(program),
                crds=cluster.call("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"),
            )

        helm(cluster, "install", *RELEASE, "--set=crds.install=false")
        manager = shipped_manager(stacks.namespace, cleanup)
        seen.stall_message = stacks.reason(name, "CrdOutdated")
        manager.stop()
        seen.installed = snapshot()

        take_over = ("--reset-values", "--take-ownership", "--force-conflicts")
        helm(cluster, "upgrade", *RELEASE, *take_over)
        seen.upgraded = snapshot()

        shipped_manager(stacks.namespace, cleanup)
        # The other operator's CRD has dropped the conditions, so this manager writes them again.
        eventually(lambda: "conditions" in stacks.namespace.get(program)["status"])
        stacks.ready(name, program)
        seen.download = request(stacks.namespace.artifact(program)["url"])
        seen.deployed = snapshot()

        helm(cluster, "uninstall", "flumi", "--namespace=flumi-system")
        seen.uninstalled = snapshot()
    return seen


def test_a_stack_stalls_untouched_while_the_other_operators_crd_is_installed(seen):
    assert 'unknown field "status.history"' in seen.stall_message
    assert (seen.installed.pod, seen.installed.file) == (None, None)
    assert seen.installed.stack["status"]["lastUpdate"] == LAST_UPDATE


def test_helm_takes_over_the_crds_without_changing_the_objects(seen):
    def stored(snapshot):
        objects = (snapshot.stack, snapshot.program)
        return [obj | {"metadata": obj["metadata"]["uid"]} for obj in objects]

    assert "identity" in json.dumps(seen.upgraded.crds)
    assert stored(seen.upgraded) == stored(seen.installed)


def test_the_stack_deploys_once_the_crds_are_flumis(seen):
    assert seen.deployed.file == "one"
    assert seen.download.status == 200


def test_helm_uninstall_deletes_no_stack_crd_or_resource(seen):
    assert "deletionTimestamp" not in seen.uninstalled.stack["metadata"]
    crds = seen.uninstalled.crds["items"]
    assert [crd["metadata"].get("deletionTimestamp") for crd in crds] == [None] * 6
    assert seen.uninstalled.file == "one"
