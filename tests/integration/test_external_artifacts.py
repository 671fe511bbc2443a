from tests.support.cluster import condition
from tests.support.manager import Manager
from tests.support.waiting import eventually

GROUP = "source.toolkit.fluxcd.io"


def test_each_program_owns_an_external_artifact(own_cluster, cleanup):
    cluster, namespace = own_cluster, own_cluster.namespace()
    manager = Manager(cluster.sandbox, cleanup, "--publish-external-artifacts").ready()
    path = f"/apis/{GROUP}/v1/namespaces/{namespace.name}/externalartifacts"

    def mirror(name):
        items = cluster.call("GET", path)["items"]
        return next((item for item in items if item["metadata"]["name"] == name), {})

    def follows(name):
        wanted = namespace.settled(name)["status"].get("artifact")
        eventually(lambda: mirror(name).get("status", {"artifact": 0}).get("artifact") == wanted)
        return mirror(name)

    name, _ = namespace.publish()
    eventually(lambda: manager.logged(f"does not serve externalartifacts.{GROUP}"))
    cluster.install_crd(GROUP, "ExternalArtifact", "externalartifacts")
    created = follows(name)
    source = {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": name}
    uid = namespace.get(name)["metadata"]["uid"]
    assert created["spec"] == {"sourceRef": source | {"namespace": namespace.name}}
    assert created["metadata"]["ownerReferences"] == [source | {"uid": uid, "controller": True}]
    assert condition(created, "Ready")["status"] == "True"

    namespace.edit(name, "2")
    assert follows(name)["status"]["artifact"]["revision"].startswith("2@")
    cluster.call("PATCH", f"{path}/{name}/status", {"status": {"artifact": {"url": "wrong"}}})
    follows(name)
    cluster.call("DELETE", f"{path}/{name}")
    follows(name)
    cluster.call("PATCH", f"{path}/{name}", {"metadata": {"ownerReferences": None}})
    eventually(lambda: mirror(name)["metadata"].get("ownerReferences"))

    namespace.patch(name, program={"resouces": {}})
    ready = condition(follows(name), "Ready")
    assert (ready["status"], "resouces" in ready["message"]) == ("False", True)

    theirs = {
        "apiVersion": f"{GROUP}/v1",
        "kind": "ExternalArtifact",
        "metadata": {"name": "taken"},
    }
    theirs = cluster.call("POST", path, theirs)
    namespace.create("taken", program={})
    eventually(lambda: namespace.events("taken", "ExternalArtifactConflict"))
    assert mirror("taken") == theirs

    # A new garbage collector sees the new kind at once; the old one would in 30 seconds.
    cluster.sandbox.processes["kube-controller-manager"].kill()
    cluster.plane.start_controller_manager()
    namespace.delete(name)
    eventually(lambda: not mirror(name))
    assert not manager.logged("Traceback")
