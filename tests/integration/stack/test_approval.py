"""Plans and their approval, with the real Pulumi."""

import json

import pytest

from controllers.stack.run.records import MAX_RECORD_BYTES
from tests.support.commands import run
from tests.support.projects import file_resource
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def move_file(stacks, program, to):
    properties = {"path": str(stacks.folder / to)}
    stacks.namespace.patch(program, program={"resources": {"file": {"properties": properties}}})


def test_a_replacement_waits_for_the_approval_of_exactly_its_plan(stacks):
    program = stacks.program()
    name = stacks.create(program, approval="Destructive")
    stacks.flumi("wait", name)
    assert stacks.content(program) == "one"

    move_file(stacks, program, "first")
    assert "1 to replace" in stacks.flumi("wait", name, status=2).stdout
    first = stacks.plan(name)
    shown = stacks.flumi("plan", name).stdout
    assert "+- replace localfile:index:File file\n     ~ path: " in shown
    assert f"flumi approve {name} {first['id']}" in shown
    assert stacks.states_shown(name) == ["AwaitingApproval", "AwaitingApproval"]
    assert eventually(lambda: stacks.namespace.events(name, "AwaitingApproval"))

    move_file(stacks, program, "second")
    second = stacks.plan(name, other_than=first["id"])
    assert second["id"] in stacks.flumi("approve", name, first["id"], status=1).stderr
    stacks.annotate(name, approved_plan=first["id"])
    stacks.reason(name, "AwaitingApproval", "was for another plan")
    assert (stacks.content(program), stacks.pulumi_runs()) == ("one", 1)

    # The plan outlasts the pod in which it was made.
    stacks.remove_pod(name)
    assert "1 replace" in stacks.flumi("approve", name, second["id"]).stdout
    assert [stacks.content(file) for file in (program, "first", "second")] == [None, None, "one"]
    newest = stacks.records(name)[0]
    assert (newest["type"], newest["approval"]) == ("up", second["id"])
    assert "plan" not in stacks.ready(name)


def test_a_change_to_the_state_voids_an_approval_of_a_destroy(stacks):
    program = stacks.program()
    name = stacks.create(program, approval="Destructive")
    stacks.ready(name)
    stacks.delete(name)
    first = stacks.plan(name)
    assert (first["type"], first["counts"]) == ("destroy", {"delete": 2})

    # Someone takes the file out of the state by hand.
    urn = next(step["urn"] for step in first["steps"] if step["urn"].endswith("::file"))
    stack = f"--stack=organization/{program}/dev"
    run("pulumi", "state", "delete", "--yes", stack, urn, env=stacks.env, cwd=stacks.folder)
    stacks.flumi("approve", name, first["id"], status=2)
    second = stacks.plan(name, other_than=first["id"])
    assert second["counts"] == {"delete": 1}
    assert stacks.flumi("approve", name, second["id"]).stdout.endswith(": deleted\n")
    assert stacks.content(program) == "one"


def test_the_delete_of_a_providers_child_named_default_waits(stacks):
    child = file_resource(stacks.folder / "database", "precious", parent="${cluster}")
    resources = {
        "cluster": {"type": "pulumi:providers:localfile"},
        "web": file_resource(stacks.folder / "web", "web"),
        "default": child,
    }
    program = stacks.namespace.create(program={"resources": resources})
    name = stacks.create(program, approval="Destructive")
    stacks.ready(name)
    assert "File default" in stacks.flumi("tree", name).stdout
    stacks.namespace.patch(program, program={"resources": {"default": None}})
    assert (stacks.plan(name)["counts"], stacks.content("database")) == ({"delete": 1}, "precious")


def test_a_plan_that_pulumi_refuses_changes_nothing(stacks):
    protected = file_resource(stacks.folder / "file", "one", protect=True)
    program = stacks.namespace.create(program={"resources": {"file": protected}})
    name = stacks.create(program, approval="Always")
    stacks.plan(name)
    plan = json.loads(stacks.flumi("plan", name, "-ojson").stdout)
    assert (plan["counts"], stacks.content("file")) == ({"create": 2}, None)
    stacks.annotate(name, approved_plan=plan["id"])
    stacks.ready(name)

    resources = {"file": None, "other": file_resource(stacks.folder / "other", "two")}
    stacks.namespace.patch(program, program={"resources": resources})
    assert "protect" in stacks.flumi("wait", name, status=1).stderr
    assert [stacks.content("file"), stacks.content("other")] == ["one", None]
    assert stacks.pulumi_runs() == 1


@pytest.mark.timeout(600)
def test_a_plan_of_two_thousand_resources_stays_within_its_limits(stacks):
    stacks.wait_seconds = 500  # Pulumi 3.277 can take over 90 s on a busy machine.
    files = {f"file-{n}": file_resource(stacks.folder / f"file-{n}", "one") for n in range(2000)}
    name = stacks.create(stacks.namespace.create(program={"resources": files}), approval="Always")
    plan = stacks.plan(name)
    assert (plan["counts"], plan["omittedSteps"]) == ({"create": 2001}, 2001 - 50)
    record = stacks.cluster.call("GET", f"{stacks.path[:-1]}runs/{plan['run']}")
    assert len(json.dumps(record)) < MAX_RECORD_BYTES
    assert 50 < len(record["record"]["steps"]) < 2001
    assert stacks.flumi("plan", name).stdout.count('+ content: "one"') == 2000


@pytest.mark.long
@pytest.mark.parametrize("in_config", [True, False], ids=["in the configuration", "in the program"])
def test_the_first_update_of_a_stack_with_a_secret_follows_its_plan(stacks, in_config):
    config = {"word": {"type": "string", "secret": True}} if in_config else {}
    program = stacks.program("${word}" if in_config else {"fn::secret": "hunter2"}, config=config)
    name = stacks.create(program, approval="Destructive", secrets=dict.fromkeys(config, "hunter2"))
    assert (len(stacks.ready(name)["history"]), stacks.content(program)) == (1, "hunter2")
