"""A team's decisions, with the plain install, the approvers' policy and the real Pulumi."""

import json
import time
from contextlib import ExitStack
from subprocess import PIPE, Popen

import pytest

from flumi.sandbox.sandbox import Sandbox
from kube.objects import timestamp
from tests.support import install
from tests.support.cluster import Cluster, unique
from tests.support.commands import FLUMI
from tests.support.git import GitHost
from tests.support.projects import file_resource, project
from tests.support.stacks import stacks_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def team(tools):
    """A namespace in which the account `ann` is an approver."""
    with Sandbox(tools, manager=False) as sandbox, ExitStack() as cleanup:
        namespace = install.with_kustomize(Cluster(sandbox))
        namespace.kubectl("apply", "-f", install.MANIFESTS / "approvers.yaml")
        namespace.kubectl("create", "serviceaccount", "ann")
        role = ("--clusterrole=flumi-approver", f"--serviceaccount={namespace.name}:ann")
        namespace.kubectl("create", "rolebinding", "ann", *role)
        namespace.ann = f"system:serviceaccount:{namespace.name}:ann"
        namespace.as_ann = f"--kubeconfig={namespace.kubeconfig_of('ann')}"
        namespace.start_manager = lambda: install.shipped_manager(namespace, cleanup)
        namespace.manager = namespace.start_manager()
        yield namespace


@pytest.fixture
def stacks(team, tmp_path):
    with stacks_in(team, tmp_path) as stacks:
        yield stacks


def test_an_approver_is_named_until_after_the_stack_is_gone(team, stacks):
    name = stacks.create(program := stacks.program(), approval="Destructive")
    stacks.ready(name)
    stacks.delete(name)
    plan = stacks.plan(name)
    stacks.flumi("approve", name, plan["id"], "-m", "ticket 7", team.as_ann)
    assert stacks.content(program) is None

    signature = {"name": team.ann, "verified": True, "comment": "ticket 7"}
    eventually(lambda: "up" not in [record["type"] for record in stacks.records(name)])
    destroy, approved_plan, *_ = stacks.records(name)
    assert (destroy["type"], destroy["approvedBy"]) == ("destroy", signature)
    assert (approved_plan["type"], approved_plan["plan"]) == ("plan-destroy", plan["id"])
    assert team.ann in stacks.flumi("runs", name).stdout
    (line,) = (e for e in team.manager.logged(destroy["name"]) if e["event"] == "run ended")
    assert (line["record"]["approvedBy"], line["record"]["counts"]) == (signature, {"delete": 2})
    (event,) = eventually(lambda: team.events(name, "StackDestroyed"))
    assert f'approved by {team.ann}: "ticket 7"' in event["message"]


def test_a_rejected_plan_never_runs_and_the_stack_behind_it_goes_on(team, stacks):
    first = stacks.program(outputs={"word": "old"})
    name = stacks.create(first)
    stacks.ready(name)
    stacks.edit(name, approval="Always")
    team.patch(first, program={"outputs": {"word": "new"}})
    plan = stacks.plan(name)
    second = stacks.program("${word}", config={"word": {"type": "string"}})
    behind = stacks.create(second, configFrom={"word": {"stack": name, "output": "word"}})
    stacks.reason(behind, "PrerequisiteNotSatisfied", "waits for approval")

    stacks.flumi("reject", name, plan["id"], "-m", "not today", team.as_ann)
    stacks.ready(behind)
    assert stacks.content(second) == "old"
    assert f'rejected by {team.ann}: "not today"' in stacks.flumi("wait", name, status=1).stderr
    assert stacks.states_shown(name) == ["Rejected", "Rejected"]
    assert "was rejected" in stacks.flumi("approve", name, plan["id"], status=1).stderr
    assert "It never runs, because it is rejected" in stacks.flumi("plan", name).stdout
    assert team.manager.logged("plan rejected")
    stacks.request(name)
    assert stacks.plan(name)["id"] != plan["id"]


def test_a_rollback_asks_and_stays_until_a_commit_changes_the_project(team, stacks, cleanup):
    repository = GitHost(stacks.folder / "git", cleanup).repository()
    project_name = unique("project")

    def release(text):
        resources = {"file": file_resource(stacks.folder / "made", text)}
        files = project(name=project_name, resources=resources)
        return repository.commit({"app/Pulumi.yaml": files["Pulumi.yaml"]})

    good = release("good")
    name = stacks.create(projectRepo=repository.url, repoDir="app", branch="main", paths=[])
    good_run = stacks.ready(name)["lastUpdate"]["name"]
    bad = release("bad")
    stacks.flumi("wait", name)

    declined = stacks.flumi("rollback", name, "--to", good_run, team.as_ann, input="n\n", status=1)
    assert '"bad" => "good"' in declined.stdout
    assert "has no plan" in stacks.flumi("rollback", name, "--to", "1" * 40, status=1).stderr
    assert "proposedRollback" not in stacks.ready(name)
    assert (stacks.content("made"), stacks.pulumi_runs()) == ("bad", 2)
    stacks.flumi("rollback", name, "--to", good[:12], "-m", "it leaks", team.as_ann, input="y\n")
    assert stacks.content("made") == "good"
    assert stacks.records(name)[0]["rolledBackBy"]["comment"] == "it leaks"
    assert "is the newest commit" in stacks.flumi("rollback", name, "--to", bad, status=1).stderr
    stacks.annotate(name, rollback=f"{good} again")
    stacks.plan(name)
    assert "has not run yet" in stacks.flumi("rollback", name, "--to", good, status=1).stderr
    assert "rolled back from" in stacks.flumi("rollback", name, "--end").stdout
    assert "is rolled back" in stacks.flumi("wait", name, "--revision", bad, status=1).stderr

    team.manager.stop()
    team.manager = team.start_manager()
    repository.commit({"README": "This is no part of the project."})
    assert "rolled back from" in stacks.flumi("reconcile", name).stdout
    assert stacks.content("made") == "good"
    release("fixed")
    assert "rolled back" not in stacks.flumi("wait", name).stdout
    assert stacks.content("made") == "fixed"

    stacks.flumi("rollback", name, "--to", good, "--yes", team.as_ann)
    stacks.flumi("rollback", name, "--end", team.as_ann)
    assert (stacks.content("made"), stacks.pulumi_runs()) == ("fixed", 7)


def test_a_rollback_fails_if_a_commit_overtakes_its_question(stacks, cleanup):
    repository = GitHost(stacks.folder / "git", cleanup).repository()
    first = repository.commit(project(name=unique("project"), outputs={"word": "one"}))
    repository.commit({"README": "two"})
    name = stacks.create(projectRepo=repository.url, branch="main")
    stacks.ready(name)
    command = [FLUMI, "-n", stacks.namespace.name, "rollback", name, "--to", first]
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    with Popen(command, env=stacks.env, text=True, **pipes) as asking:
        assert "no changes" in asking.stdout.readline()
        repository.commit({"README": "three"})
        stacks.flumi("wait", name)
        _, stderr = asking.communicate("y\n", timeout=60)
    assert (asking.returncode, "has replaced the rollback" in stderr) == (1, True)


def test_a_rollback_of_a_program_is_refused_with_the_way_to_revert(stacks):
    name = stacks.as_if_deployed(stacks.program())
    refusal = stacks.flumi("rollback", name, "--to", "up-0", status=1).stderr
    assert "Apply its earlier manifest" in refusal
    stacks.annotate(name, rollback="1" * 40)
    stacks.reason(name, "RollbackRefused")
    assert "deployed revision" in stacks.flumi("rollback", name, "--end").stdout


def test_a_freeze_is_overridden_once_and_a_window_opens_by_itself(team, stacks):
    name = stacks.create(program := stacks.program())
    team.kubectl("label", "stack", name, "tier=prod")
    stacks.ready(name)
    spec = {"selector": {"matchLabels": {"tier": "prod"}}, "reason": "year end"}
    freeze = {"apiVersion": "pulumi.com/v1", "kind": "Freeze", "metadata": {"name": "holidays"}}
    team.kubectl("apply", "-f", "-", input=json.dumps(freeze | {"spec": spec}))
    stacks.rewrite(program, "hotfix")
    assert "Freeze/holidays denies it (year end)" in stacks.flumi("wait", name, status=2).stdout
    assert '"one" => "hotfix"' in stacks.flumi("plan", name).stdout
    stacks.flumi("drift", name)

    plan_id = stacks.get(name)["status"]["plan"]["id"]
    stacks.flumi("approve", name, plan_id, "--override-window", team.as_ann)
    assert stacks.content(program) == "hotfix"
    assert stacks.records(name)[0]["overriddenWindow"] == "Freeze/holidays"
    stacks.rewrite(program, "later")
    stacks.flumi("wait", name, status=2)

    opening = timestamp(time.time() + 5)
    stacks.edit(name, windows=[{"name": "soon", "type": "Allow", "start": opening}])
    team.kubectl("delete", "freeze", "holidays")
    stacks.ready(name, program)
    assert stacks.content(program) == "later"
    assert stacks.records(name)[0]["startTime"] >= opening
