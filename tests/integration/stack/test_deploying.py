"""A Stack deploys its source, and follows each change of it."""

import json
from types import SimpleNamespace

import pytest

from tests.support.cluster import unique
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS

LONGEST_NAME = "a" * 70 + "." + "b" * 182


@pytest.fixture(scope="module")
def deployed(shared_stacks):
    """A Stack with a warm pod, and what it had done after its first run."""
    stacks, program = shared_stacks, shared_stacks.program(outputs={"size": "${file.size}"})
    name = stacks.create(program, unique("a") + LONGEST_NAME[10:])
    stacks.namespace.kubectl("wait", "--for=condition=Ready", f"stack/{name}", "--timeout=90s")
    first = {"status": stacks.ready(name), "content": stacks.content(program)}
    return SimpleNamespace(stacks=stacks, program=program, name=name, **first)


def pod_uid(deployed):
    return deployed.stacks.pod(deployed.name)["metadata"]["uid"]


def test_a_new_stack_creates_its_resources_and_reports_its_outputs(deployed):
    assert (deployed.content, deployed.status["outputs"]) == ("one", {"size": 3})
    assert [past["changes"] for past in deployed.status["history"]] == [{"create": 2}]


def test_a_new_stack_records_its_identity(deployed):
    identity = {"project": deployed.program, "runtime": "yaml", "stack": "dev"}
    identity["backend"] = deployed.stacks.backend
    assert identity.items() <= deployed.status["identity"].items()


def test_a_ready_stack_shows_in_the_metrics(deployed):
    metric, name = deployed.stacks.namespace.manager.metric, deployed.name
    runs = len(deployed.stacks.ready(name)["history"])
    assert metric("stacks_failing", name=name) == metric("stacks_reconciling", name=name) == 0
    assert metric("stacks_active") >= 1
    assert metric("flumi_stack_run_duration_seconds_count", type="up") >= runs


def test_a_new_revision_is_deployed_in_the_warm_pod(deployed):
    stacks, pod = deployed.stacks, pod_uid(deployed)
    stacks.rewrite(deployed.program, "three")
    status = stacks.ready(deployed.name, deployed.program)
    assert (stacks.content(deployed.program), status["outputs"]) == ("three", {"size": 5})
    assert status["history"][0]["changes"] == {"same": 1, "update": 1}
    assert pod_uid(deployed) == pod


def test_an_edit_runs_in_the_warm_pod_with_the_templates_message(deployed):
    stacks, pod, template = deployed.stacks, pod_uid(deployed), {"spec": {"message": "by me"}}
    stacks.edit(deployed.name, config={"unused": 1}, updateTemplate=template)
    stacks.ready(deployed.name)
    history = max(stacks.folder.glob("state/.pulumi/history/*/dev/*.history.json"))
    assert json.loads(history.read_text())["message"].startswith("by me [flumi stack=")
    assert pod_uid(deployed) == pod


def test_a_reconciliation_request_runs_once_in_a_fresh_pod(deployed):
    stacks, pod = deployed.stacks, pod_uid(deployed)
    runs = len(stacks.ready(deployed.name)["history"])
    stacks.request(deployed.name)
    assert len(stacks.ready(deployed.name)["history"]) == runs + 1
    assert pod_uid(deployed) != pod


def test_a_preview_changes_nothing_and_an_update_keeps_to_its_targets(stacks):
    program, other = stacks.program(), stacks.folder / "other"
    stacks.namespace.patch(program, program={"resources": {"other": file_resource(other, "")}})
    target = f"urn:pulumi:dev::{program}::localfile:index:File::file"
    name = stacks.create(program, preview=True, targets=[target])
    assert stacks.ready(name)["history"][0]["changes"]["create"] == 2
    assert stacks.content(program) is None
    stacks.edit(name, preview=False)
    stacks.ready(name)
    assert (stacks.content(program), other.exists()) == ("one", False)


def test_a_failure_shows_its_cause_in_the_conditions_and_the_metrics(stacks):
    resources = {"file": file_resource("/dev/null", "")}
    name = stacks.create(stacks.namespace.create(program={"resources": resources}))
    stacks.reason(name, "RetryingAfterFailure", "file: File exists: /dev/null")
    assert stacks.namespace.manager.metric("stacks_failing", name=name) == 1


@pytest.mark.long
def test_each_revision_of_a_flux_source_is_deployed_though_its_crd_came_later(
    own_stacks, start_manager, serve_artifact
):
    stacks, cluster, group = own_stacks, own_stacks.cluster, f"{unique('source')}.example.com"
    start_manager(WITH_STACKS)
    reference = {"apiVersion": f"{group}/v1beta2", "kind": "Repository", "name": "repo"}
    name = stacks.create(fluxSource={"sourceRef": reference, "dir": "infra"})
    stacks.reason(name, "SourceUnavailable", "install its CRD")
    cluster.install_crd(group, "Repository", "repositories")
    stacks.reason(name, "SourceUnavailable", "Repository repo not found")
    path = f"/apis/{group}/v1/namespaces/{stacks.namespace.name}/repositories"
    source = {"apiVersion": f"{group}/v1", "kind": "Repository", "metadata": {"name": "repo"}}
    cluster.call("POST", path, source)
    for commit in ("one", "two"):
        files = project(resources={"file": file_resource(stacks.folder / "made", commit)})
        url, digest = serve_artifact({"infra/Pulumi.yaml": files["Pulumi.yaml"]})
        artifact = {"url": url, "digest": digest, "revision": f"main@sha1:{commit}"}
        cluster.call("PATCH", f"{path}/repo/status", {"status": {"artifact": artifact}})
        stacks.reason(name, "ProcessingCompleted", f"deployed revision main@sha1:{commit}")
        assert stacks.content("made") == commit
