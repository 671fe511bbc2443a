"""The commands for many Stacks, with the real manager and the real Pulumi."""

import json

import pytest

from tests.support.cluster import unique
from tests.support.fleet import rows_of

pytestmark = pytest.mark.long


def test_drift_is_found_among_several_stacks_and_one_refresh_repairs_it_once(stacks):
    programs = {unique(name): stacks.program() for name in ("edited", "intact")}
    edited, intact = (stacks.create(program, name) for name, program in programs.items())
    file = stacks.folder / programs[edited]
    stacks.flumi("wait", edited, intact)

    file.write_text("two")
    found = json.loads(stacks.flumi("drift", edited, intact, "-ojson", status=2).stdout)
    assert [each["counts"] for each in found] == [{"update": 1}, {}]
    assert rows_of(stacks.flumi("get", "stack", edited).stdout)[0]["DRIFT"] == "1 changed"

    stacks.flumi("reconcile", edited, "--refresh")
    assert file.read_text() == "one"
    assert rows_of(stacks.flumi("get", "stack", edited).stdout)[0]["DRIFT"] == "none"

    file.write_text("three")
    stacks.flumi("reconcile", edited)
    assert file.read_text() == "three"


def test_an_approved_destroy_can_be_read_after_its_stack_is_gone(stacks):
    name = stacks.create(stacks.program(), approval="Destructive")
    stacks.ready(name)
    stacks.delete(name)
    plan_id = stacks.plan(name)["id"]
    waiting = {row["PLAN"]: row["TYPE"] for row in rows_of(stacks.flumi("plan").stdout)}
    assert waiting[plan_id] == "destroy"
    stacks.flumi("approve", name, plan_id, "--comment=no longer needed")
    stacks.gone(name)

    destroy = next(row for row in rows_of(stacks.flumi("runs").stdout) if row["STACK"] == name)
    run = f"--run={destroy['NAME']}"
    assert "2 deleted" in stacks.flumi("logs", name, run).stdout
    shown = stacks.flumi("plan", name, run).stdout
    assert f'Approved by {destroy["APPROVED BY"]}: "no longer needed".' in shown
    assert '- content: "one"' in shown
