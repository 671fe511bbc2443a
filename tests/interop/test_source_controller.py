"""flumi beside Flux's own source-controller, which is given as a binary with its CRDs."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.sandbox import Sandbox
from tests.support import install
from tests.support.cluster import Cluster, condition
from tests.support.commands import ROOT
from tests.support.git import GitHost
from tests.support.manager import request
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
        assert not manager.logged("RBAC") + manager.logged("Traceback")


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
