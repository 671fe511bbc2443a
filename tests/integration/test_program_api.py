"""What the API server accepts, and what the controller makes of it."""

import gzip
import json
import random

import pytest
import yaml

from tests.support.cluster import condition, unique
from tests.support.commands import ROOT
from tests.support.in_process import invoke
from tests.support.manager import request
from tests.support.tarballs import digest_of, files_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("manager")

REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"


def project_at(artifact):
    return yaml.load(files_in(request(artifact["url"]).body)["Pulumi.yaml"], yaml.CSafeLoader)


def test_the_status_describes_the_served_bytes(served, manager):
    name, artifact = served.publish()
    answer = request(artifact["url"])
    path = f"programs/{served.name}/{name}/{answer.digest.removeprefix('sha256:')}.tar.gz"
    assert artifact == {
        "path": path,
        "url": f"{manager.url}/{path}",
        "digest": answer.digest,
        "size": len(answer.body),
        "revision": f"1@{digest_of(gzip.decompress(answer.body))}",
        "lastUpdateTime": artifact["lastUpdateTime"],
    }
    assert project_at(artifact) == {"name": name, "runtime": "yaml", "outputs": {"a": "1"}}


def test_kubectl_shows_ready_status_and_url(served):
    name, artifact = served.publish()
    header, row = served.kubectl("get", "programs", name).stdout.splitlines()
    assert header.split() == ["NAME", "READY", "STATUS", "URL", "AGE"]
    assert row.split()[:4] == [name, "True", "serving", "revision"]
    assert artifact["url"] in row
    assert name in served.kubectl("get", "pulumi").stdout


@pytest.mark.parametrize("mode", ["--server-side=false", "--server-side=true"])
def test_the_whole_language_survives_strict_validation(served, mode, tmp_path):
    manifest = yaml.safe_load((ROOT / "tests/golden/program.yaml").read_text())
    name = manifest["metadata"]["name"] = unique("golden")
    del manifest["program"]["variables"]["nothing"]  # Client-side apply takes null for "remove".
    (tmp_path / "program.json").write_text(json.dumps(manifest))
    served.kubectl("apply", mode, "--validate=strict", "-f", tmp_path / "program.json")
    assert project_at(served.artifact(name)) == manifest["program"]


def test_render_gives_the_digest_that_is_advertised(served):
    golden = (ROOT / "tests/golden/program.yaml").read_text()
    numbers = f"1e3, 010, 1.0, 1e19, 1e21, -0.0, {2**63 + 1}, {2**64 - 1}, {2**63 - 1}"
    odd = f"program:\n  description:\n  variables:\n    on: [n, {numbers}]"
    for text in (golden, golden[: golden.index("program:\n")] + odd):
        text = text.replace("name: golden", f"name: {(name := unique('golden'))}")
        served.kubectl(
            "apply", "--server-side" if "nothing" in text else "-o=name", "-f", "-", input=text
        )
        header = invoke("render", "-", input=text).stdout.splitlines()[0]
        assert header == f"# Program default/{name} {served.artifact(name)['digest']}"


def test_every_form_that_upstream_allows_is_accepted(served):
    options = {"providers": {"aws": "${p}"}, "dependsOn": ["${p}"], "protect": False, "parent": {}}
    program = {
        "configuration": {"a": {"type": "List<Number>", "default": [1]}, "b": {}},
        "packages": {"p": "1.0.0"},
        "resources": {"r": {"type": "t", "properties": {}, "get": {"id": "i"}, "options": options}},
    }
    name, artifact = served.publish(program)
    assert project_at(artifact) == {"name": name, "runtime": "yaml", **program}


def test_kubectl_explain_describes_the_language(served):
    def explained():
        return served.kubectl("explain", "program.program.resources.options", check=False).stdout

    assert "only removes it from Pulumi's state" in " ".join(eventually(explained).split())


def test_a_resource_without_a_type_is_refused_at_once(served):
    manifest = served.manifest("untyped", program={"resources": {"r": {"properties": {}}}})
    status, answer = served.cluster.send("POST", served.programs, manifest)
    assert (status, b"program.resources.r.type: Required" in answer) == (422, True)


def test_a_program_created_again_with_other_content_has_another_revision(served):
    name, first = served.publish()
    served.delete(name)
    served.create(name, program={"outputs": {"a": "2"}})
    second = served.artifact(name)
    assert second["revision"].startswith("1@")
    assert second["revision"] != first["revision"]


@pytest.mark.parametrize(
    ("body", "reason", "words"),
    [
        ({"program": {"resouces": {}}}, "InvalidProgram", 'did you mean "resources"'),
        ({"resources": {}}, "InvalidProgram", "move it under program"),
        ({"program": None}, "InvalidProgram", "program is missing"),
        ({"program": {"name": "a b"}}, "InvalidProjectName", '"a b"'),
        ({"files": {"../a": ""}}, "InvalidPath", '"../a"'),
        (
            {"program": {"resources": {"r": {"type": "t", "options": {"protcet": True}}}}},
            "InvalidProgram",
            'did you mean "protect"',
        ),
    ],
)
def test_a_mistake_stalls_until_it_is_mended(served, manager, body, reason, words):
    name, _ = served.publish()
    served.patch(name, **body)
    stalled = condition(served.settled(name), "Stalled")
    assert stalled["reason"] == reason
    assert words in stalled["message"]
    for route in ("2", "latest.tar.gz", "Pulumi.yaml"):
        answer = manager.get(f"programs/{served.name}/{name}/{route}")
        assert (answer.status, f"is stalled: {stalled['message']}" in answer.text) == (404, True)
    (event,) = eventually(lambda: served.events(name, reason))
    assert (event["type"], event["message"]) == ("Warning", stalled["message"])

    version = served.get(name)["metadata"]["resourceVersion"]
    mended = served.manifest(name, program={})
    mended["metadata"]["resourceVersion"] = version
    served.cluster.call("PUT", f"{served.programs}/{name}", mended)
    assert request(served.artifact(name)["url"]).status == 200


def test_a_resource_without_a_value_stalls(served):
    name = served.create(program={"resources": {"web": None}})
    assert "web has no value" in condition(served.settled(name), "Stalled")["message"]


def test_a_variable_without_a_value_is_kept(served):
    _, artifact = served.publish({"variables": {"a": None}})
    assert project_at(artifact)["variables"] == {"a": None}


def test_an_unknown_option_passes_with_a_warning_event(served):
    resources = {"r": {"type": "t", "options": {"hooks": {"a": 1}}}}
    name, artifact = served.publish({"resources": resources})
    assert project_at(artifact)["resources"] == resources
    (event,) = eventually(lambda: served.events(name, "UnknownField"))
    assert (event["type"], '"hooks"' in event["message"]) == ("Warning", True)
    assert "published generation 1" in served.kubectl("describe", "program", name).stdout


def test_the_longest_name_works(served):
    name = served.create("a" * 235 + "." + "b" * 17, program={"name": "short"})
    assert request(served.artifact(name)["url"]).status == 200
    assert eventually(lambda: served.events(name, "NewArtifact"))


def test_a_requested_reconcile_is_acknowledged_and_changes_nothing_else(served):
    name, _ = served.publish()
    before = served.get(name)["status"]
    for token in ("now", "again"):
        served.patch(name, metadata={"annotations": {REQUESTED_AT: token}})
        expected = before | {"lastHandledReconcileAt": token}
        eventually(lambda: served.get(name)["status"] == expected)  # noqa: B023
    served.patch(name, metadata={"annotations": None})
    served.edit(name, "2")
    assert served.settled(name)["status"]["lastHandledReconcileAt"] == "again"


UPSTREAMS_STATUS = {
    "conditions": None,
    "artifact": {"revision": "1", "url": "http://old/1", "path": "1.tar.gz", "digest": "sha256:0"},
}


@pytest.mark.parametrize(
    "damage",
    [
        {"artifact": {"url": "http://wrong", "metadata": {"a": "b"}}},
        {"artifact": None},
        {"observedGeneration": 99},
        UPSTREAMS_STATUS,
    ],
)
def test_a_damaged_status_is_repaired_without_an_edit(served, damage):
    name, artifact = served.publish()
    served.patch(name, "status", status=damage)

    def repaired():
        status = served.get(name)["status"]
        same_time = {"lastUpdateTime": artifact["lastUpdateTime"]}
        return (
            status["observedGeneration"] == 1 and status.get("artifact", {}) | same_time == artifact
        )

    eventually(repaired)
    assert served.settled(name)["metadata"]["generation"] == 1


def test_a_program_near_the_api_servers_limit_is_published(served):
    noise = random.Random(1).randbytes(700_000).hex()
    name, artifact = served.publish({"variables": {"noise": noise}})
    assert project_at(artifact)["variables"]["noise"] == noise
    served.edit(name, "2")
    assert project_at(served.artifact(name))["outputs"] == {"a": "2"}


def test_deep_programs_stall_alone_in_a_watch_and_in_a_list(namespace, start_manager):
    def create_deep(name, depth):
        manifest = json.dumps(namespace.manifest(name, program={"variables": {"a": "HERE"}}))
        body = manifest.replace('"HERE"', "[" * depth + "]" * depth).encode()
        assert namespace.cluster.send("POST", namespace.programs, body)[0] == 201

    create_deep("listed", 5000)
    start_manager().ready()
    for depth in (150, 400, 5000):
        create_deep(f"watched-{depth}", depth)
    namespace.publish()
    namespace.kubectl("wait", "--for=condition=Stalled", "program/listed", "program/watched-5000")
    for name in ("watched-150", "watched-400"):
        assert "more than 100 levels" in condition(namespace.settled(name), "Stalled")["message"]
