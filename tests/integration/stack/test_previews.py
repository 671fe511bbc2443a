"""`flumi preview` plans another revision in a pod of its own, and its plan can be approved."""

import json
from functools import cache
from subprocess import PIPE, Popen

import pytest

from tests.support.cluster import unique
from tests.support.commands import FLUMI
from tests.support.git import GitHost
from tests.support.previews import (
    deployed,
    files_project,
    poll_now,
    preview,
    preview_pods,
    previews_of,
    state_files,
)
from tests.support.projects import file_resource
from tests.support.waiting import eventually

SAME = {"pullRequests": {"sameCredentials": True}}


def steps_of(plan):
    return [(step["op"], step["urn"].rpartition("::")[2]) for step in plan["steps"]]


@pytest.mark.long
def test_a_branch_is_previewed_as_merged_and_its_early_approval_lets_the_merge_run(
    stacks, tmp_path, cleanup
):
    repository = GitHost(tmp_path / "git", cleanup).repository()
    project = unique("project")

    def commit(**contents):
        return repository.commit({"Pulumi.yaml": files_project(project, tmp_path, **contents)})

    commit(a="one", z="one")
    repository.git("checkout", "-b", "feature")
    head = commit(a="two", z="one")
    repository.git("checkout", "main")
    base = commit(a="one", z="one", zz="only on main")
    name = stacks.create(projectRepo=repository.url, branch="main")
    stacks.ready(name)
    stacks.edit(name, approval="Always", **SAME)
    status = stacks.when(name, lambda obj: obj["status"]["state"] == "Ready")
    state = state_files(stacks)
    own_pod = stacks.pod(name)["metadata"]["uid"]

    plan = preview(stacks, name, "--revision=feature")
    assert steps_of(plan) == [("update", "a")]
    (change,) = plan["steps"][0]["values"]
    assert (change["old"]["value"], change["new"]["value"]) == ("one", "two")
    assert (plan["revision"], plan["previewed"]["baseCommit"]) == (head, base)
    assert (stacks.get(name)["status"], state_files(stacks)) == (status, state)
    assert (stacks.content("a"), stacks.pod(name)["metadata"]["uid"]) == ("one", own_pod)
    assert previews_of(stacks) == []
    eventually(lambda: not preview_pods(stacks))
    assert plan["run"] not in [record["name"] for record in stacks.records(name)]

    assert "runs after the merge" in stacks.flumi("approve", name, plan["id"]).stdout
    repository.git("merge", "--squash", "feature")
    merge = repository.commit({})
    poll_now(stacks, name)
    deployed(stacks, name, merge)
    assert (stacks.content("a"), stacks.records(name)[0]["approval"]) == ("two", plan["id"])
    assert stacks.namespace.events(name, "AwaitingApproval") == []


@pytest.mark.long
def test_an_edited_program_is_previewed_with_other_credentials(stacks, tmp_path):
    own, other = unique("own"), unique("other")
    stacks.secret(own, WHO="the Stack itself")
    stacks.secret(other, WHO="only a preview")
    stacks.namespace.kubectl("create", "serviceaccount", account := unique("previews"))
    program = stacks.program()
    name = stacks.create(program, envSecrets=[own], pullRequests={"serviceAccountName": account})
    stacks.ready(name)
    resources = {"file": file_resource(tmp_path / program, "two")}
    edited = stacks.namespace.manifest(program, program={"resources": resources})
    path = tmp_path / "edited.yaml"
    path.write_bytes(f"\ufeff# An edit.\r\n---\r\n{json.dumps(edited)}\r\n".encode())

    refused = stacks.flumi("preview", name, "-f", path, status=1).stdout
    assert f"the Stack uses the Secret {own}, so spec.pullRequests.secrets has to say" in refused

    stacks.edit(name, approval="Always", pullRequests={"secrets": {own: other}})
    stacks.ready(name)
    command = [FLUMI, "preview", name, "-n", stacks.namespace.name, "-f", path, "-o", "json"]
    with Popen(command, env=stacks.env, stdout=PIPE) as previewing:
        (pod,) = eventually(lambda: preview_pods(stacks))
        plan = json.load(previewing.stdout)
    assert pod["spec"]["serviceAccountName"] == account
    assert pod["spec"]["containers"][0]["envFrom"] == [{"secretRef": {"name": other}}]
    assert steps_of(plan) == [("update", "file")]

    stacks.flumi("approve", name, plan["id"])
    stacks.rewrite(program, "three")
    stacks.plan(name)
    shown = stacks.flumi("plan", name).stdout
    assert f"It is not plan {plan['id']}, which was approved before a merge." in shown
    assert '"two" => "three"' in shown
    assert stacks.content(program) == "one"


@pytest.mark.long
def test_flux_fetches_the_revision_for_a_stack_with_a_git_repository(
    stacks, tmp_path, serve_artifact
):
    """The test stands in for source-controller, which `make interop` runs."""
    project = unique("project")
    path = install_git_repositories(stacks)

    @cache
    def artifact_with(content):
        return serve_artifact({"Pulumi.yaml": files_project(project, tmp_path, a=content)})

    def publish(source, content):
        url, digest = artifact_with(content)
        artifact = {"url": url, "digest": digest, "revision": unique("revision")}
        stacks.cluster.call("PATCH", f"{path}/{source}/status", {"status": {"artifact": artifact}})
        return artifact["revision"]

    def copies():
        listed = stacks.cluster.call("GET", path)["items"]
        return [each for each in listed if each["metadata"]["name"] != "original"]

    kind = {"apiVersion": "/".join(path.split("/")[2:4]), "kind": "GitRepository"}
    spec = {"url": "https://git.invalid/a", "ref": {"branch": "main"}, "ignore": "*.md"}
    stacks.cluster.call("POST", path, kind | {"metadata": {"name": "original"}, "spec": spec})
    publish("original", "one")
    name = stacks.create(fluxSource={"sourceRef": kind | {"name": "original"}})
    stacks.ready(name)
    stacks.edit(name, approval="Always", **SAME)
    stacks.ready(name)

    command = [FLUMI, "preview", name, "-n", stacks.namespace.name, "--revision=feature"]
    with Popen(command, env=stacks.env, stdout=PIPE, text=True) as previewing:
        (copy,) = eventually(copies)
        publish(copy["metadata"]["name"], "two")
        shown = previewing.stdout.read()
    assert copy["spec"] == spec | {"ref": {"branch": "feature"}}
    assert '"one" => "two"' in shown
    assert "The revision may be behind its base" in shown
    assert (copies(), previews_of(stacks)) == ([], [])

    stacks.flumi(*shown.rpartition("before the merge: flumi ")[2].split())
    deployed(stacks, name, publish("original", "two"))
    assert stacks.content("a") == "two"


def install_git_repositories(stacks):
    """Install a kind of that name which the manager may watch, and return its path."""
    group = f"{unique('source')}.example.com"
    stacks.cluster.install_crd(group, "GitRepository", "gitrepositories")
    rule = {"apiGroups": [group], "resources": ["gitrepositories"], "verbs": ["list", "watch"]}
    stacks.namespace.grant(stacks.namespace.manager_account, [rule], cluster_wide=True)
    return f"/apis/{group}/v1/namespaces/{stacks.namespace.name}/gitrepositories"


def test_a_stack_that_has_not_opted_in_is_not_previewed(stacks, tmp_path):
    name = stacks.as_if_deployed(program := stacks.program())
    edited = json.dumps(stacks.namespace.get(program))
    refused = stacks.flumi("preview", name, "-f", "-", input=edited, status=1).stderr
    assert "Set spec.pullRequests.serviceAccountName, or spec.pullRequests.sameCred" in refused
    assert (previews_of(stacks), preview_pods(stacks)) == ([], [])

    stacks.edit(name, **SAME)
    assert stacks.ready(name)["lastUpdate"]["name"] == "up-0"  # Opting in starts no run.
    refused = stacks.flumi("preview", name, "--revision=main", status=1).stderr
    assert "the Stack deploys a Program" in refused
