"""A refresh or a destroy gets a provider's new token only if it runs the program."""

import pytest

from agent.proto.workspace_pb2 import Run
from tests.support.agent import finished, item
from tests.support.projects import project
from tests.support.tagging_provider import tags_resource

pytestmark = pytest.mark.long


@pytest.fixture
def agent(agent_with, tmp_path):
    agent = agent_with(project(resources={"tags": tags_resource(tmp_path / "tags", {"a": "b"})}))
    agent.configure(item("tagging:token", "the-old-token", secret=True))
    agent.run()
    return agent


def test_a_failure_with_the_stored_token_names_run_program(agent, tmp_path):
    (tmp_path / "token").write_text("the-new-token")
    agent.configure(item("tagging:token", "the-new-token", secret=True))
    for request in {"up": {"refresh": True}}, {"preview_refresh": {}}, {"destroy": {}}:
        message = finished(agent, **request).failure.message
        assert "answered 401" in message
        assert "set runProgram on the Stack" in message


def test_a_failure_with_the_programs_own_token_does_not(agent_with, agent, tmp_path):
    (tmp_path / "locked").mkdir()
    (tmp_path / "locked/token").write_text("another-token")
    resources = {"more": tags_resource(tmp_path / "locked/tags", {"a": "b"})}
    run = finished(agent_with(project(resources=resources), agent.snapshot()), up={"refresh": True})
    assert "answered 401" in run.failure.message
    assert "runProgram" not in run.failure.message


def test_run_program_stops_no_update_or_check_on_any_pulumi(agent):
    assert finished(agent, up={"refresh": True, "run_program": True}).state == Run.SUCCEEDED
    assert finished(agent, preview_refresh={"run_program": True}).state == Run.SUCCEEDED
