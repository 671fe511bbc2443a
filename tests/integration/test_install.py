"""The shipped manifests on the real API server."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.sandbox import Sandbox
from tests.support import install
from tests.support.cluster import Cluster
from tests.support.commands import ROOT
from tests.support.in_process import invoke
from tests.support.install import MANIFESTS, STRICTLY, helm, overlay, shipped_manager
from tests.support.projects import project
from tests.support.servers import http_server, reply
from tests.support.stacks import Stacks
from tests.support.tarballs import digest_of, tarball
from tests.support.waiting import eventually

EXAMPLES = ROOT / "examples"
TESTER_JOB = "/apis/batch/v1/namespaces/flumi-system/jobs/once"


def may(cluster, user, verb, resource, group="pulumi.com", **more):
    """Ask the API server whether the user has that right in flumi's namespace."""
    attributes = {"namespace": "flumi-system", "verb": verb, "group": group, "resource": resource}
    groups = ["system:authenticated"]
    if user.startswith("system:serviceaccount:"):
        groups += ["system:serviceaccounts", "system:serviceaccounts:flumi-system"]
    review = {"spec": {"user": user, "groups": groups, "resourceAttributes": attributes | more}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return cluster.call("POST", path, review)["status"]["allowed"]


def apply_examples(stacks, cleanup):
    namespace, cluster = stacks.namespace, stacks.cluster
    cluster.install_crd("source.toolkit.fluxcd.io", "GitRepository", "gitrepositories")
    for line in (EXAMPLES / "secrets.yaml").read_text().splitlines():
        if line.startswith("#   kubectl "):
            namespace.kubectl(*line.replace("...", "hunter2-hunter2").split()[2:])
    text = "\n---\n".join(example.read_text() for example in EXAMPLES.glob("*.yaml"))
    text = text.replace("/tmp/flumi-hello", str(stacks.folder))
    text = text.replace("git.example.com", f"127.0.0.1:{reserve_port(cleanup)}")
    namespace.kubectl("apply", "--validate=strict", "-f", "-", input=text)
    content = tarball({"infra/Pulumi.yaml": project(outputs={"a": 1})["Pulumi.yaml"]})
    server = cleanup.enter_context(http_server(lambda handler: reply(handler, 200, content)))
    artifact = {"url": f"{server}/artifact.tar.gz", "digest": digest_of(content)}
    status = json.dumps({"status": {"artifact": artifact}})
    namespace.kubectl(
        "patch", "gitrepository/platform", "--subresource=status", "--type=merge", "-p", status
    )


def start_tester(system, stacks):
    backend = {"name": "PULUMI_BACKEND_URL", "value": stacks.backend}
    job = {"spec": {"template": {"spec": {"containers": [{"name": "check", "env": [backend]}]}}}}
    patch = {"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": job}}
    patch["metadata"] = {"name": "flumi-tester", "namespace": "flumi-system"}
    folder = overlay(stacks.folder, "tester", patches=[{"patch": json.dumps(patch)}])
    install.with_kustomize(system.cluster, folder)
    system.kubectl("create", "job", "once", "--from=cronjob/flumi-tester")


@pytest.fixture(scope="class")
def plain(tools, tmp_path_factory):
    """A cluster with manifests/install, where the examples and the tester have finished running."""
    with ExitStack() as cleanup:
        cluster = Cluster(cleanup.enter_context(Sandbox(tools, manager=False)))
        system = install.with_kustomize(cluster)
        manager = shipped_manager(system, cleanup)
        stacks = Stacks(cluster.namespace(**install.RESTRICTED), tmp_path_factory.mktemp("plain"))
        apply_examples(stacks, cleanup)
        start_tester(system, stacks)
        statuses = {name: stacks.ready(name) for name in ("hello", "platform", "app", "database")}
        eventually(lambda: cluster.call("GET", TESTER_JOB)["status"].get("conditions"), seconds=90)
        yield SimpleNamespace(
            cluster=cluster,
            system=system,
            manager=manager,
            stacks=stacks,
            statuses=statuses,
            missing_rights=manager.logged("RBAC"),
        )


class TestThePlainInstall:
    def test_the_hello_example_writes_its_file(self, plain):
        assert (plain.stacks.folder / "greeting.txt").read_text() == "Hello, world!\n"

    def test_the_git_repository_example_deploys(self, plain):
        assert plain.statuses["platform"]["outputs"] == {"a": 1}

    def test_the_prerequisites_example_deploys(self, plain):
        assert plain.statuses["app"]["outputs"] == {"allowed": "10.0.0.0/16"}

    def test_the_secrets_example_shows_its_secret_only_in_a_secret(self, plain):
        outputs = plain.statuses["database"]["outputs"]
        assert outputs == {"host": "db.example.com", "url": "[secret]"}
        assert "app:hunter2-hunter2@" in plain.stacks.secret_data("database-outputs")["url"]

    def test_get_lists_the_stacks_of_all_namespaces(self, plain):
        rows = invoke("get", "stacks", "-A", "-l", "!pulumi.com/check", env=plain.stacks.env).stdout
        assert rows.count(f"\n{plain.stacks.namespace.name} ") == 6

    def test_artifacts_are_private(self, plain):
        path = f"programs/{plain.stacks.namespace.name}/hello/latest.tar.gz"
        assert plain.manager.get(path).status == 404

    def test_the_tester_passes(self, plain):
        report = plain.system.kubectl("logs", "job/once").stdout
        assert "ok: the backend has the stack flumi-check-" in report
        assert report.endswith("the backend no longer has it\nok: cleaned up\n")
        conditions = plain.cluster.call("GET", TESTER_JOB)["status"]["conditions"]
        assert conditions[0]["reason"] == "CompletionsReached"

    def test_pod_security_admits_the_managers_pod(self, plain):
        pod = install.shipped_pod(plain.system)  # Pod Security rejects pods, not Deployments.
        pod["metadata"]["name"] = "replica"
        assert plain.cluster.send("POST", f"{plain.system.core}/pods?dryRun=All", pod)[0] == 201

    def test_the_policy_for_flux_is_valid(self, plain):
        plain.cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": "flux-system"}})
        applied = plain.cluster.kubectl("apply", *STRICTLY, "-k", MANIFESTS / "install/flux-access")
        assert "networkpolicy" in applied.stdout

    def test_flux_may_read_the_labels_of_stacks_once_alerts_are_sent(self, plain):
        account = "system:serviceaccount:flux-system:notification-controller"
        assert not may(plain.cluster, account, "watch", "stacks")
        chart = install.rendered({"flux": {"sendAlerts": True}})
        for kind in ("ClusterRole", "ClusterRoleBinding"):
            manifest = json.dumps(chart[kind, "flumi-flux-alerts"])
            plain.cluster.kubectl("apply", *STRICTLY, "-f", "-", input=manifest)
        eventually(lambda: may(plain.cluster, account, "watch", "stacks"))
        assert not may(plain.cluster, account, "patch", "stacks")

    def test_the_view_and_edit_roles_cover_flumis_kinds(self, plain):
        for role in ("view", "edit"):
            flags = (f"--clusterrole={role}", f"--user={role}")
            plain.system.kubectl("create", "rolebinding", role, *flags)
        eventually(lambda: may(plain.cluster, "view", "list", "stacks"))
        eventually(lambda: may(plain.cluster, "edit", "create", "programs"))
        assert not may(plain.cluster, "view", "patch", "stacks")
        assert not may(plain.cluster, "edit", "patch", "stacks", subresource="status")

    def test_the_manager_has_the_rights_it_needs_and_cannot_read_secrets(self, plain):
        account = "system:serviceaccount:flumi-system:flumi"
        assert not plain.missing_rights
        assert not may(plain.cluster, account, "get", "secrets", "", name="pulumi-access-token")

    def test_removing_the_manager_deletes_no_stack_or_resource(self, plain, cleanup):
        cleanup.callback(install.with_kustomize, plain.cluster)
        plain.cluster.kubectl("delete", "-k", MANIFESTS / "install/manager")
        assert "deletionTimestamp" not in plain.stacks.get("hello")["metadata"]
        assert (plain.stacks.folder / "greeting.txt").exists()


@pytest.mark.long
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
