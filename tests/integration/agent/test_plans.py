"""What a plan lists, and the agent's last check of it as an update starts."""

import pytest

from tests.support.agent import finished, listed_steps, messages_of
from tests.support.projects import file_resource, project

pytestmark = pytest.mark.long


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


def test_a_providers_child_named_default_is_planned_like_any_resource(agent_with, tmp_path):
    provider = {"cluster": {"type": "pulumi:providers:localfile"}}

    def with_child_at(name):
        child = file_resource(tmp_path / name, "precious", parent="${cluster}")
        return project(resources=provider | {"default": child})

    agent = agent_with(with_child_at("first"))
    assert finished(agent, up={}).report.resource_count == 3
    deployed = agent.snapshot()
    for files, op in (with_child_at("second"), "replace"), (project(resources=provider), "delete"):
        plan = finished(agent_with(files, deployed), preview={}, plan_salt="salt")
        assert (listed_steps(plan), plan.report.destructive_steps) == ([f"{op} default"], 1)


def test_a_departure_from_the_plan_shows_no_value(agent_with, tmp_path):
    (source := tmp_path / "source").write_text("FRESH-1\nFRESH-2")
    copy = file_resource(tmp_path / "copy", {"fn::secret": "${source.content}"})
    reading = {"type": "localfile:index:File", "get": {"id": str(source)}}
    agent = agent_with(project(resources={"source": reading, "copy": copy}))
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    source.write_text("FRESH-3\n\n  FRESH-4\n")
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert "violates plan: content changed after the plan was made" in refused.failure.message
    assert "FRESH" not in messages_of(agent, refused)
