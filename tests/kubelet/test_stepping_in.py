"""An approval, a preview, and `flumi pulumi` through the real kubelet's exec."""

import json

from tests.kubelet.images import PULUMI_ONLY
from tests.support.previews import preview


def test_pulumi_runs_by_hand_in_an_own_image_after_an_approved_update(stacks):
    program = stacks.program()
    name = stacks.create(program, {"image": PULUMI_ONLY}, approval="Always")
    stacks.annotate(name, approved_plan=stacks.plan(name)["id"])
    stacks.ready(name)
    assert stacks.content(program) == "one"

    slowly = {"timeout": stacks.wait_seconds}
    exported = stacks.flumi("pulumi", name, "--", "stack", "export", **slowly).stdout
    assert json.loads(exported)["deployment"]["resources"][-1]["id"] == f"/state/{program}"
    imported = stacks.flumi("pulumi", name, "-i", "--", "stack", "import", input=exported, **slowly)
    assert "Import complete" in imported.stdout


def test_an_edit_is_previewed_on_a_read_only_state_and_approved_early(stacks):
    program = stacks.program()
    name = stacks.create(program, approval="Always", pullRequests={"sameCredentials": True})
    stacks.annotate(name, approved_plan=stacks.plan(name)["id"])
    stacks.ready(name)
    edited = stacks.namespace.get(program)
    edited["program"]["resources"]["file"]["properties"]["content"] = "two"

    options = {"input": json.dumps(edited), "timeout": stacks.wait_seconds}
    plan = preview(stacks, name, "--filename=-", **options)
    stacks.flumi("approve", name, plan["id"])
    stacks.rewrite(program, "two")
    stacks.ready(name, program)
    assert stacks.content(program) == "two"
