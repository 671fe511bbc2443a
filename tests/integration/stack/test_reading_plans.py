"""What a reviewer reads in a plan, and who may read it."""

import json
from contextlib import ExitStack

import pytest

from tests.support import install
from tests.support.cluster import unique
from tests.support.git import GitHost
from tests.support.projects import file_resource, project
from tests.support.stacks import stacks_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def test_a_plan_shows_options_and_outputs_and_the_stacks_that_read_them(stacks):
    def file(name, **options):
        return file_resource(stacks.folder / name, "a", **options)

    resources = {
        "db": file("db-1", deleteBeforeReplace=True),
        "logs": file("logs", retainOnDelete=True),
        "ledger": file("ledger", protect=True, retainOnDelete=True),
    }
    outputs = {"endpoint": "blue", "port": 1}
    program = stacks.namespace.create(program={"resources": resources, "outputs": outputs})
    name = stacks.create(program, approval="Destructive")
    stacks.ready(name)

    stacks.namespace.patch(program, program={"resources": {"ledger": {"options": None}}})
    plan = stacks.plan(name)
    assert plan["steps"][0]["properties"] == ["options.protect", "options.retainOnDelete"]

    reader, other = (
        stacks.create(program, suspend=True, configFrom={"a": {"stack": name, "output": output}})
        for output in outputs
    )
    edit = {"db": file("db-2", deleteBeforeReplace=True), "logs": None}
    stacks.namespace.patch(program, program={"resources": edit, "outputs": {"endpoint": "green"}})
    stacks.plan(name, other_than=plan["id"])
    shown = stacks.flumi("plan", name).stdout
    assert "File db (deleted before it is made again)\n" in shown
    assert 'db-2"  (forces replacement)\n' in shown
    assert "File logs (the old resource is only forgotten, and stays in place)\n" in shown
    assert "File ledger (loses its protection)\n     - options.protect: true\n" in shown
    assert '~ outputs.endpoint: "blue" => "green"\n' in shown
    assert (f"  {reader} reads endpoint\n" in shown, other in shown) == (True, False)


def test_a_plan_lists_its_commits_and_keeps_its_id_through_others(stacks, tmp_path, cleanup):
    def files(content):
        resources = {"file": file_resource(tmp_path / "made", content)}
        return {"app/Pulumi.yaml": project(name=program, resources=resources)["Pulumi.yaml"]}

    def plan_at(commit):
        stacks.edit(name, suspend=None)
        stacks.flumi("wait", name, f"--revision={commit}", status=2)
        return json.loads(stacks.flumi("plan", name, "-ojson").stdout)

    def poll():
        annotation = f"reconcile.fluxcd.io/requestedAt={unique('poll')}"
        stacks.namespace.kubectl("annotate", "--overwrite", "stack", name, annotation)

    program = unique("project")
    repository = GitHost(tmp_path / "git", cleanup).repository()
    deployed = repository.commit(files("one"))
    git = {"projectRepo": repository.url, "branch": "main", "repoDir": "app", "paths": []}
    name = stacks.create(approval="Always", **git)
    stacks.flumi("approve", name, plan_at(deployed)["id"])

    commits = [repository.commit(files(content)) for content in ("two", "three")]
    poll()
    plan = plan_at(commits[-1])
    assert plan["deployedRevision"] == deployed
    assert [commit["id"] for commit in plan["commits"]] == commits[::-1]

    unrelated = repository.commit({"README.md": "Approved."})
    poll()
    assert plan_at(unrelated)["id"] == plan["id"]
    stacks.flumi("approve", name, plan["id"])
    assert (tmp_path / "made").read_text() == "three"


def test_editors_and_approvers_read_values_and_viewers_do_not(own_cluster, tmp_path):
    def plan_as(role):
        account = unique(role)
        namespace.kubectl("create", "serviceaccount", account)
        subject = f"--serviceaccount={namespace.name}:{account}"
        namespace.kubectl("create", "rolebinding", account, f"--clusterrole={role}", subject)
        user = f"--as=system:serviceaccount:{namespace.name}:{account}"
        asking = ("auth", "can-i", "get", "stackruns.pulumi.com", user)
        eventually(lambda: namespace.kubectl(*asking, check=False).returncode == 0)
        kubeconfig = f"--kubeconfig={namespace.kubeconfig_of(account)}"
        return stacks.flumi("plan", name, kubeconfig).stdout

    def diffs():
        return own_cluster.call("GET", f"{stacks.path[:-1]}diffs")["items"]

    with ExitStack() as cleanup:
        namespace = install.with_kustomize(own_cluster)
        own_cluster.kubectl("apply", "-f", install.MANIFESTS / "approvers.yaml")
        install.shipped_manager(namespace, cleanup)
        stacks = cleanup.enter_context(stacks_in(namespace, tmp_path))
        name = stacks.create(stacks.program("the-value"), approval="Always")
        stacks.plan(name)
        assert "the-value" in plan_as("edit")
        assert "the-value" in plan_as("flumi-approver")
        viewed = plan_as("view")
        assert "create  localfile:index:File file\n" in viewed
        assert "you may not read StackDiffs" in viewed
        everything = namespace.kubectl("get", "stacks,stackruns,events", "-ojson").stdout
        assert "the-value" not in viewed + everything

        assert len(diffs()) == 1
        stacks.delete(name)
        eventually(lambda: not diffs())
