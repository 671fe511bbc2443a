"""The agent's last check of a plan, as an update starts."""

import pytest

from agent.proto import workspace_pb2 as api
from tests.support.cluster import unique
from tests.support.projects import file_resource, project

pytestmark = pytest.mark.long


def finished(agent, **request):
    run = agent.StartRun(api.StartRunRequest(id=unique("run"), **request))
    return agent.WaitRun(api.GetRunRequest(id=run.id))


def test_an_update_changes_nothing_if_the_state_has_changed_since_its_plan(agent_with, tmp_path):
    agent = agent_with(project(resources={"file": file_resource(tmp_path / "file", "one")}))
    finished(agent, up={})
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    assert finished(agent, preview={}, plan_salt="salt").result.plan_id == plan_id
    finished(agent, destroy={})
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert f"the plan {plan_id} no longer holds" in refused.failure.message
    assert not (tmp_path / "file").exists()


def test_pulumi_refuses_a_step_that_departs_from_the_plan(agent_with, tmp_path):
    (source := tmp_path / "source").write_text("planned")
    copy = file_resource(tmp_path / "copy", "${source.content}")
    reading = {"type": "localfile:index:File", "get": {"id": str(source)}}
    agent = agent_with(project(resources={"source": reading, "copy": copy}))
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    source.write_text("unseen")
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert "violates plan" in refused.failure.message
    assert not (tmp_path / "copy").exists()
