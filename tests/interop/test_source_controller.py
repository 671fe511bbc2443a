"""flumi beside Flux's own source-controller, which is given as a binary with its CRDs."""

import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.sandbox import Sandbox
from tests.support import install
from tests.support.cluster import Cluster, condition, unique
from tests.support.commands import ROOT
from tests.support.git import GitHost
from tests.support.manager import request
from tests.support.previews import deployed, files_project, preview, preview_pods, previews_of
from tests.support.projects import file_resource, project
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

SOURCES = "/apis/source.toolkit.fluxcd.io/v1/namespaces"


@pytest.fixture(scope="module")
def namespace(tools, pytestconfig):
    """With source-controller, and a manager that has only the chart's rights."""
    binary, crds = map(pytestconfig.getoption, ("source_controller", "flux_crds"))
    assert binary, "use make interop SOURCE_CONTROLLER=BINARY FLUX_CRDS=DIR"
    assert crds, "FLUX_CRDS must name the folder with source-controller's CRDs"
    with ExitStack() as cleanup:
        sandbox = cleanup.enter_context(Sandbox(tools, manager=False))
        cluster = Cluster(sandbox)
        cluster.kubectl("create", "-f", crds)
        cluster.kubectl("wait", "--for=condition=Established", "-f", crds)
        address = f"127.0.0.1:{reserve_port(cleanup)}"
        (storage := sandbox.folder / "flux").mkdir()
        command = [Path(binary).absolute(), f"--storage-path={storage}", "--metrics-addr=0"]
        command += [f"--storage-addr={address}", f"--storage-adv-addr={address}", "--health-addr=0"]
        log = sandbox.logs / "source-controller.log"
        flux = Process("source-controller", command, log, env=sandbox.environment)
        cleanup.callback(flux.kill)
        flux.wait_until(lambda: "Starting workers" in log.read_text())
        namespace = install.in_one_namespace(cluster, externalArtifacts=True)
        manager = install.shipped_manager(namespace, cleanup)
        yield namespace
        # An install with no cluster-wide objects may not list Freezes, and logs that.
        refused = [e for e in manager.logged("RBAC") if e.get("resource") != "freezes.pulumi.com"]
        assert not refused + manager.logged("Traceback")


def test_commits_are_deployed_one_after_another(namespace, cleanup, tmp_path):
    stacks, host = Stacks(namespace, tmp_path), GitHost(tmp_path / "git", cleanup)
    repository = host.repository("platform/infrastructure.git")

    def commit(text):
        resources = {"file": file_resource(tmp_path / "made", {"fn::readFile": "./text"})}
        files = project(resources=resources) | {"text": text}
        return f"main@sha1:{repository.commit({f'infra/{k}': v for k, v in files.items()})}"

    revision = commit("first")
    example = (ROOT / "examples/git-repository.yaml").read_text()
    example = example.replace("https://git.example.com", host.url).replace(
        "interval: 1m", "interval: 2s"
    )
    namespace.kubectl("apply", "--validate=strict", "-f", "-", input=example)
    stacks.reason("platform", "ProcessingCompleted", revision)
    assert stacks.content("made") == "first"
    stacks.reason("platform", "ProcessingCompleted", commit("second"))
    assert stacks.content("made") == "second"
    assert [past["state"] for past in stacks.ready("platform")["history"]] == ["succeeded"] * 2


def test_revisions_are_previewed_and_an_early_approval_lets_the_merge_run(
    namespace, cleanup, tmp_path
):
    stacks, cluster = Stacks(namespace, tmp_path), namespace.cluster
    repository = GitHost(tmp_path / "git", cleanup).repository()
    path, source = f"{SOURCES}/{namespace.name}/gitrepositories", unique("source")

    def commit(content):
        return repository.commit({"Pulumi.yaml": files_project("previewed", tmp_path, a=content)})

    def sources():
        return {each["metadata"]["name"] for each in cluster.call("GET", path)["items"]}

    def assert_nothing_is_left():
        assert previews_of(stacks) == []
        eventually(lambda: sources() == originals)  # Flux's finalizer holds a copy for a moment.
        eventually(lambda: not preview_pods(stacks))

    def planned(revision, flux_revision, content):
        plan = preview(stacks, name, f"--revision={revision}")
        (step,) = plan["steps"]
        (change,) = step["values"]
        assert (change["old"]["value"], change["new"]["value"]) == ("one", content)
        assert (plan["revision"], stacks.content("a")) == (flux_revision, "one")
        assert_nothing_is_left()
        return plan

    commit("one")
    repository.git("checkout", "-b", "feature")
    untagged, tagged = commit("by hash"), commit("by tag")
    repository.git("tag", "--annotate", "--message=A release", "v1")
    head = commit("by branch")
    repository.git("checkout", "main")
    kind = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository"}
    spec = {"url": repository.url, "ref": {"branch": "main"}, "interval": "2s"}
    cluster.call("POST", path, kind | {"metadata": {"name": source}, "spec": spec})
    originals = sources()
    name = stacks.create(fluxSource={"sourceRef": kind | {"name": source}})
    stacks.ready(name)
    stacks.edit(name, approval="Always", pullRequests={"sameCredentials": True})
    stacks.ready(name)

    plan = planned("feature", f"feature@sha1:{head}", "by branch")
    planned(untagged, f"sha1:{untagged}", "by hash")
    planned("refs/tags/v1", f"refs/tags/v1@sha1:{tagged}", "by tag")

    started = time.monotonic()
    refused = stacks.flumi("preview", name, "--revision=missing", status=1).stderr
    assert time.monotonic() - started < 15
    assert "Flux cannot fetch it" in refused
    assert 'couldn\'t find remote ref "refs/heads/missing"' in refused
    assert_nothing_is_left()

    assert "runs after the merge" in stacks.flumi("approve", name, plan["id"]).stdout
    repository.git("merge", "--squash", "feature")
    deployed(stacks, name, f"main@sha1:{repository.commit({})}")
    assert (stacks.content("a"), stacks.records(name)[0]["approval"]) == ("by branch", plan["id"])
    assert namespace.events(name, "AwaitingApproval") == []


def test_our_external_artifact_passes_the_real_crd(namespace, tmp_path):
    stacks, cluster = Stacks(namespace, tmp_path), namespace.cluster
    program = stacks.program()
    path = f"{SOURCES}/{namespace.name}/externalartifacts/{program}"

    def mirror(ready):
        eventually(lambda: cluster.send("GET", path)[0] == 200)
        eventually(
            lambda: (condition(cluster.call("GET", path), "Ready") or {}).get("status") == ready
        )
        return cluster.call("GET", path)

    artifact = mirror("True")["status"]["artifact"]
    assert artifact == namespace.artifact(program)  # So the CRD has pruned nothing.
    assert request(artifact["url"]).digest == artifact["digest"]
    reference = {
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "kind": "ExternalArtifact",
        "name": program,
    }
    stacks.ready(stacks.create(fluxSource={"sourceRef": reference}))
    assert stacks.content(program) == "one"
    namespace.patch(program, program={"resuorces": {}})
    assert "artifact" not in mirror("False")["status"]


def test_the_add_ons_repository_passes_the_real_crd(namespace):
    file = install.MANIFESTS / "flux/helm-repository.yaml"
    assert (
        "created"
        in namespace.kubectl("create", "--dry-run=server", "--validate=strict", "-f", file).stdout
    )
