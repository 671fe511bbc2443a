"""The ExternalArtifact that mirrors each Program, with --publish-external-artifacts."""

from contextlib import ExitStack

import pytest

from tests.support.cluster import condition
from tests.support.manager import Manager
from tests.support.waiting import eventually

GROUP = "source.toolkit.fluxcd.io"


class Mirrors:
    """The ExternalArtifacts of one namespace."""

    def __init__(self, namespace):
        self.namespace, self.cluster = namespace, namespace.cluster
        self.path = f"/apis/{GROUP}/v1/namespaces/{namespace.name}/externalartifacts"

    def get(self, name):
        items = self.cluster.call("GET", self.path)["items"]
        return next((item for item in items if item["metadata"]["name"] == name), {})

    def once_current(self, name):
        """Wait until the mirror has its Program's artifact, and return the mirror."""
        wanted = self.namespace.settled(name)["status"].get("artifact")
        eventually(lambda: self.get(name).get("status", {"artifact": 0}).get("artifact") == wanted)
        return self.get(name)


@pytest.fixture(scope="module")
def mirrors(cluster):
    """The manager starts, and publishes the Program "early", before the CRD is installed."""
    crd = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/externalartifacts.{GROUP}"
    cluster.send("DELETE", crd)  # This fixture may have run before on the shared cluster.
    eventually(lambda: cluster.send("GET", crd)[0] == 404)
    namespace = cluster.namespace()
    with ExitStack() as cleanup:
        flags = (f"--namespace={namespace.name}", "--publish-external-artifacts")
        manager = Manager(cluster.sandbox, cleanup, *flags).ready()
        namespace.artifact(namespace.create("early", program={}))
        eventually(lambda: manager.logged(f"does not serve externalartifacts.{GROUP}"))
        cluster.install_crd(GROUP, "ExternalArtifact", "externalartifacts")
        yield Mirrors(namespace)
        assert not manager.logged("Traceback")


@pytest.fixture
def name(mirrors):
    """The name of a new Program that has its mirror."""
    name, _ = mirrors.namespace.publish()
    mirrors.once_current(name)
    return name


def test_a_program_published_before_the_crd_was_installed_gets_a_mirror(mirrors):
    assert condition(mirrors.once_current("early"), "Ready")["status"] == "True"


def test_the_program_is_the_mirrors_source_and_owner(mirrors, name):
    mirror, uid = mirrors.get(name), mirrors.namespace.get(name)["metadata"]["uid"]
    source = {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": name}
    assert mirror["spec"] == {"sourceRef": source | {"namespace": mirrors.namespace.name}}
    assert mirror["metadata"]["ownerReferences"] == [source | {"uid": uid, "controller": True}]


def test_the_mirror_follows_an_edit(mirrors, name):
    mirrors.namespace.edit(name, "2")
    assert mirrors.once_current(name)["status"]["artifact"]["revision"].startswith("2@")


def test_a_damaged_status_is_repaired(mirrors, name):
    damage = {"status": {"artifact": {"url": "wrong"}}}
    mirrors.cluster.call("PATCH", f"{mirrors.path}/{name}/status", damage)
    assert mirrors.once_current(name)["status"]["artifact"]["url"] != "wrong"


def test_a_deleted_mirror_is_created_again(mirrors, name):
    uid = mirrors.get(name)["metadata"]["uid"]
    mirrors.cluster.call("DELETE", f"{mirrors.path}/{name}")
    assert mirrors.once_current(name)["metadata"]["uid"] != uid


def test_a_mirror_that_lost_its_owner_is_adopted(mirrors, name):
    mirrors.cluster.call("PATCH", f"{mirrors.path}/{name}", {"metadata": {"ownerReferences": None}})
    assert eventually(lambda: mirrors.get(name)["metadata"].get("ownerReferences"))


def test_the_mirror_of_a_stalled_program_is_not_ready(mirrors, name):
    mirrors.namespace.patch(name, program={"resouces": {}})
    ready = condition(mirrors.once_current(name), "Ready")
    assert ready["status"] == "False"
    assert "resouces" in ready["message"]


def test_someone_elses_external_artifact_is_left_alone(mirrors):
    kind = {"apiVersion": f"{GROUP}/v1", "kind": "ExternalArtifact"}
    theirs = mirrors.cluster.call("POST", mirrors.path, kind | {"metadata": {"name": "taken"}})
    mirrors.namespace.create("taken", program={})
    eventually(lambda: mirrors.namespace.events("taken", "ExternalArtifactConflict"))
    assert mirrors.get("taken") == theirs


def test_the_mirror_is_deleted_with_its_program(mirrors, name):
    # A new garbage collector sees the new kind at once. The old one would take 30 seconds.
    mirrors.cluster.sandbox.processes["kube-controller-manager"].kill()
    mirrors.cluster.plane.start_controller_manager()
    mirrors.namespace.delete(name)
    assert eventually(lambda: not mirrors.get(name))
