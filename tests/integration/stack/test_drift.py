"""Drift checks, with the real Pulumi."""

import pytest

from tests.support.cluster import condition
from tests.support.manager import request
from tests.support.projects import file_resource
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def test_drift_is_reported_without_a_change_and_corrected_only_when_that_is_asked_for(stacks):
    files = {name: stacks.folder / name for name in ("edited", "removed", "intact")}
    resources = {name: file_resource(path, "one") for name, path in files.items()}
    program = stacks.namespace.create(program={"resources": resources})
    name = stacks.create(program, driftDetection={"interval": "9000h"})
    deployed = stacks.ready(name)
    assert "no drift" in stacks.flumi("drift", name).stdout
    assert condition(stacks.get(name), "Drifted")["status"] == "False"

    files["edited"].write_text("two")
    files["removed"].unlink()
    state = stacks.folder / f"state/.pulumi/stacks/{program}/dev.json"
    before = state.read_bytes()
    assert stacks.flumi("drift", name, status=2).stdout.splitlines()[2:] == [
        " - gone    localfile:index:File removed",
        '     - content: "one"',
        f'     - path: "{files["removed"]}"',
        " ~ changed localfile:index:File edited",
        '     ~ content: "one" => "two"',
    ]
    status = stacks.ready(name)
    assert (status["lastUpdate"], status["history"]) == (
        deployed["lastUpdate"],
        deployed["history"],
    )
    assert status["conditions"][0] == deployed["conditions"][0]
    assert "removed (gone), edited (content)" in condition(stacks.get(name), "Drifted")["message"]
    assert (state.read_bytes(), stacks.content("edited")) == (before, "two")
    assert eventually(lambda: stacks.namespace.events(name, "DriftDetected"))
    metrics = request(f"http://{stacks.namespace.manager.metrics_address}/metrics").text
    labels = f'name="{name}",namespace="{stacks.namespace.name}"'
    assert f"flumi_stack_drifted_resources{{{labels}}} 2.0" in metrics

    stacks.edit(name, driftDetection={"correct": True}, approval="Always")
    plan = stacks.plan(name)
    assert (plan["counts"], stacks.content("edited")) == ({"create": 1, "update": 1}, "two")
    stacks.flumi("approve", name, plan["id"])
    assert [stacks.content(file) for file in files] == ["one"] * 3
    assert condition(stacks.get(name), "Drifted")["status"] == "False"


def test_a_check_that_fails_is_not_a_failed_update(stacks):
    program = stacks.program()
    name = stacks.create(program)
    deployed = stacks.ready(name)
    (stacks.folder / program).unlink()
    (stacks.folder / program).mkdir()
    assert "Is a directory" in stacks.flumi("drift", name, status=1).stderr
    assert stacks.ready(name)["lastUpdate"] == deployed["lastUpdate"]
    assert condition(stacks.get(name), "Drifted")["status"] == "Unknown"
    assert eventually(lambda: stacks.namespace.events(name, "DriftCheckFailed"))
