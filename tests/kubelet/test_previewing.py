"""A StackPreview of a git branch is planned in a pod of its own, on a real kubelet."""

import json

from tests.kubelet.cluster import PATIENCE
from tests.kubelet.guest import GIT_ADDRESS, NODE
from tests.support.previews import create_preview, files_project, preview_pods, previews_of
from tests.support.waiting import eventually


def test_a_stack_preview_shows_a_branch_in_its_own_pod_and_changes_nothing(stacks, git_host):
    def commit(content):
        return repository.commit({"Pulumi.yaml": files_project("site", stacks.folder, a=content)})

    def running_pods():
        return [pod for pod in preview_pods(stacks) if pod["status"]["phase"] == "Running"]

    def result():
        status = previews_of(stacks)[0].get("status", {})
        return status.get("state") in ("Succeeded", "Failed") and status

    repository = git_host.repository()
    commit("one")
    repository.git("checkout", "-b", "feature")
    head = commit("two")
    source = {"projectRepo": repository.url.replace("127.0.0.1", GIT_ADDRESS), "branch": "main"}
    name = stacks.create(None, **source, pullRequests={"sameCredentials": True})
    deployed = stacks.ready(name)
    volume = stacks.checksums()

    create_preview(stacks, "feature", stack=name, revision="feature")
    (pod,) = eventually(running_pods, PATIENCE)
    assert pod["spec"]["nodeName"] == NODE
    assert pod["metadata"]["uid"] != deployed["lastUpdate"]["podUid"]
    status = eventually(result, PATIENCE)
    assert status["state"] == "Succeeded", status
    assert (status["commit"], status["plan"]["counts"]["update"]) == (head, 1)
    shown = stacks.flumi("plan", name, "--run", status["run"], "--output=json").stdout
    ((change,),) = (step["values"] for step in json.loads(shown)["steps"])
    assert (change["old"]["value"], change["new"]["value"]) == ("one", "two")

    eventually(lambda: not preview_pods(stacks), PATIENCE)
    assert (stacks.content("a"), stacks.checksums()) == ("one", volume)
    assert stacks.get(name)["status"] == deployed
