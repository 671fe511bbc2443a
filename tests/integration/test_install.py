"""The shipped manifests on the real API server."""

import json
from pathlib import Path

import yaml

from tests.support import install
from tests.support.cluster import Namespace
from tests.support.commands import ROOT, flumi
from tests.support.install import CHART, MANIFESTS, STRICTLY, helm, overlay, shipped_manager
from tests.support.manager import request
from tests.support.projects import project
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

EXAMPLES = ROOT / "examples"


def may(cluster, user, verb, resource, *flags):
    answer = cluster.kubectl("auth", "can-i", verb, resource, f"--as={user}", *flags, check=False)
    return answer.stdout.startswith("yes")


def apply_examples(stacks, serve_artifact):
    namespace, cluster = stacks.namespace, stacks.cluster
    cluster.install_crd("source.toolkit.fluxcd.io", "GitRepository", "gitrepositories")
    for line in (EXAMPLES / "secrets.yaml").read_text().splitlines():
        if line.startswith("#   kubectl "):
            namespace.kubectl(*line.replace("...", "hunter2-hunter2").split()[2:])
    for example in EXAMPLES.iterdir():
        text = example.read_text().replace("/tmp/flumi-hello", str(stacks.folder))
        namespace.kubectl("apply", "--validate=strict", "-f", "-", input=text)
    url, digest = serve_artifact({"infra/Pulumi.yaml": project(outputs={"a": 1})["Pulumi.yaml"]})
    status = json.dumps({"status": {"artifact": {"url": url, "digest": digest}}})
    namespace.kubectl(
        "patch", "gitrepository/platform", "--subresource=status", "--type=merge", "-p", status
    )


def test_the_plain_install_deploys_the_examples_and_passes_the_tester(
    own_cluster, cleanup, tmp_path, serve_artifact
):
    cluster, system = own_cluster, install.with_kustomize(own_cluster)
    cluster.kubectl("create", "namespace", "flux-system")
    cluster.kubectl("apply", *STRICTLY, "-k", MANIFESTS / "install/flux-access")
    pod = install.shipped_pod(system)
    pod["metadata"]["name"] = "replica"
    cluster.call("POST", f"{system.core}/pods?dryRun=All", pod)  # Pod Security judges only pods.
    manager = shipped_manager(system, cleanup)
    stacks = Stacks(cluster.namespace(**install.RESTRICTED), tmp_path)
    apply_examples(stacks, serve_artifact)
    backend = {"name": "PULUMI_BACKEND_URL", "value": stacks.backend}
    job = {"spec": {"template": {"spec": {"containers": [{"name": "check", "env": [backend]}]}}}}
    patch = {"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": job}}
    patch["metadata"] = {"name": "flumi-tester", "namespace": "flumi-system"}
    install.with_kustomize(
        cluster, overlay(tmp_path, "tester", patches=[{"patch": json.dumps(patch)}])
    )
    system.kubectl("create", "job", "once", "--from=cronjob/flumi-tester")

    stacks.ready("hello")
    assert (tmp_path / "greeting.txt").read_text() == "Hello, world!\n"
    assert stacks.ready("platform")["outputs"] == {"a": 1}
    assert stacks.ready("app")["outputs"] == {"allowed": "10.0.0.0/16"}
    assert stacks.ready("database")["outputs"] == {"host": "db.example.com", "url": "[secret]"}
    assert "app:hunter2-hunter2@" in stacks.secret_data("database-outputs")["url"]
    assert manager.get(f"programs/{stacks.namespace.name}/hello/latest.tar.gz").status == 404
    rows = flumi("get", "stacks", "-A", "-l", "!pulumi.com/check", env=stacks.env).stdout
    assert rows.count(f"\n{stacks.namespace.name} ") == 5

    path = "/apis/batch/v1/namespaces/flumi-system/jobs/once"
    eventually(lambda: cluster.call("GET", path)["status"].get("conditions"), seconds=90)
    report = system.kubectl("logs", "job/once").stdout
    assert "ok: the backend has the stack flumi-check-" in report
    assert report.endswith("the backend no longer has it\nok: cleaned up\n")
    assert cluster.call("GET", path)["status"]["conditions"][0]["reason"] == "CompletionsReached"

    for role in ("view", "edit"):
        system.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
    here, account = "-n=flumi-system", "system:serviceaccount:flumi-system:flumi"
    assert may(cluster, "view", "list", "stacks", here)
    assert not may(cluster, "view", "patch", "stacks", here)
    assert may(cluster, "edit", "create", "programs", here)
    assert not may(cluster, "edit", "patch", "stacks", "--subresource=status", here)
    assert not may(cluster, account, "get", "secrets/pulumi-access-token", here)
    assert not manager.logged("RBAC")

    cluster.kubectl("delete", "-k", MANIFESTS / "install/manager")
    assert "deletionTimestamp" not in stacks.get("hello")["metadata"]
    assert (tmp_path / "greeting.txt").exists()


def test_helm_test_passes_in_one_namespace(stack_namespace, cluster, request):
    if request.config.getoption("install") == "cluster":
        stack_namespace = install.in_one_namespace(cluster)
        shipped_manager(stack_namespace, request.getfixturevalue("cleanup"))
    done = helm(cluster, "test", "flumi", "--namespace", stack_namespace.name, "--logs")
    assert "ok: the backend has the stack flumi-check-" in done.stdout
    stack_namespace.kubectl("delete", "pod", "flumi-test")


def test_the_program_controller_alone(cluster, cleanup):
    namespace = install.in_one_namespace(cluster, stacks=False)
    manager = shipped_manager(namespace, cleanup)
    done = helm(cluster, "test", "flumi", "--namespace", namespace.name, "--logs")
    assert "ok: its URL serves the advertised digest" in done.stdout
    assert not manager.logged("RBAC")


def former_crds():
    """Like the other operator's where it matters: they prune every status field but theirs."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    status = dict.fromkeys(("artifact", "lastUpdate", "outputs", "projectInfo"), anything)
    status |= {"conditions": {"type": "array", "items": anything}}
    status |= {"observedGeneration": {"type": "integer"}}
    for path in (MANIFESTS / "crds").glob("*.yaml"):
        crd = yaml.load(path.read_text(), yaml.CSafeLoader)
        del crd["metadata"]["annotations"]
        for version in crd["spec"]["versions"]:
            fields = {"spec": anything, "program": anything}
            fields["status"] = {"type": "object", "properties": status}
            version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": fields}}
        yield crd


def test_objects_survive_the_switch_from_the_other_operator_and_an_uninstall(
    own_cluster, cleanup, tmp_path, pytestconfig
):
    cluster = own_cluster
    crds = list(former_crds())
    if folder := pytestconfig.getoption("peer_crds"):
        files = Path(folder).glob("pulumi.com_*.yaml")
        crds = [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]
    cluster.kubectl("replace", "-f", "-", input="".join(map(json.dumps, crds)))
    cluster.kubectl("create", "namespace", "flumi-system")
    stacks = Stacks(Namespace(cluster, "flumi-system"), tmp_path)
    program = stacks.program()
    name = stacks.create(program, config={"a": "b"}, serviceAccountName="default")
    last = {"state": "succeeded", "generation": 1, "lastSuccessfulCommit": "1"}
    last |= {"lastAttemptedCommit": "1", "name": "theirs", "type": "up", "failures": 0}
    theirs = {"observedGeneration": 1, "lastUpdate": last, "outputs": {"a": "b"}}
    ready = {"type": "Ready", "status": "True", "reason": "ProcessingCompleted", "message": "done"}
    ready |= {"observedGeneration": 1, "lastTransitionTime": "2025-01-01T00:00:00Z"}
    theirs["conditions"] = [ready]
    cluster.call("PATCH", f"{stacks.path}/{name}/status", {"status": theirs})

    release = ("flumi", CHART, "--namespace=flumi-system")
    helm(cluster, "install", *release, "--set=crds.install=false")
    manager = shipped_manager(stacks.namespace, cleanup)
    stacks.reason(name, "CrdOutdated", 'unknown field "status.history"')
    manager.stop()
    assert (stacks.pod(name), stacks.content(program)) == (None, None)

    def stored():
        objects = (stacks.get(name), stacks.namespace.get(program))
        return [obj | {"metadata": obj["metadata"]["uid"]} for obj in objects]

    before = stored()
    assert before[0]["status"]["lastUpdate"] == last
    helm(cluster, "upgrade", *release, "--reset-values", "--take-ownership", "--force-conflicts")
    assert "identity" in cluster.kubectl("get", "crd", "stacks.pulumi.com", "-o=json").stdout
    assert stored() == before
    manager = shipped_manager(stacks.namespace, cleanup)
    stacks.ready(name, program)
    assert stacks.content(program) == "one"
    assert request(stacks.namespace.artifact(program)["url"]).status == 200

    helm(cluster, "uninstall", "flumi", "--namespace=flumi-system")
    assert "deletionTimestamp" not in stacks.get(name)["metadata"]
    assert "deletionTimestamp" not in cluster.kubectl("get", "crds", "-o=json").stdout
    assert stacks.content(program) == "one"
