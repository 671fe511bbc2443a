"""A run's report says what Pulumi did or found, and never hides the run's result."""

import gzip
import shutil

import pytest

from agent.proto.automation_pb2 import SelectStackRequest
from agent.proto.workspace_pb2 import Run
from tests.support.agent import finished, listed_steps, write_program
from tests.support.projects import file_resource, project


def test_a_failed_update_lists_what_failed_and_what_was_done(agent_with, tmp_path):
    (tmp_path / "taken").touch()
    resources = {
        "made": file_resource(tmp_path / "made", ""),
        "taken": file_resource(tmp_path / "taken", "${made.content}"),
        "never": file_resource(tmp_path / "never", "${taken.content}"),
    }
    run = finished(agent_with(project(resources=resources)), up={})
    assert listed_steps(run) == ["failed create taken", "create made", "create demo-dev"]
    assert run.report.step_counts == {"create": 2}


@pytest.mark.long
@pytest.mark.parametrize(("deletes_first", "done"), [(False, []), (True, ["delete file"])])
def test_a_failed_replacement_lists_only_its_finished_half(
    agent_with, tmp_path, deletes_first, done
):
    def with_file_at(name):
        file = file_resource(tmp_path / name, "", deleteBeforeReplace=deletes_first)
        return project(resources={"file": file})

    (tmp_path / "taken").touch()
    agent = agent_with(with_file_at("first"))
    agent.run()
    run = finished(agent_with(with_file_at("taken"), agent.snapshot()), up={})
    assert listed_steps(run) == ["failed replace file", *done]
    assert (tmp_path / "first").exists() != deletes_first


@pytest.mark.long
@pytest.mark.parametrize("run_program", [False, True])
def test_only_what_the_stack_manages_is_its_drift(agent_with, tmp_path, run_program):
    def other_stack_with(**outputs):
        return project(outputs={"used": "same", **outputs})

    agent = agent_with(other_stack_with())
    agent.SelectStack(SelectStackRequest(stack_name="other", create=True))
    agent.run()
    resources = {
        "other": {
            "type": "pulumi:pulumi:StackReference",
            "properties": {"name": "organization/demo/other"},
        },
        "provider": {"type": "pulumi:providers:localfile"},
        "theirs": {"type": "localfile:index:File", "get": {"id": str(tmp_path / "theirs")}},
        "edited": file_resource(tmp_path / "edited", '${other.outputs["used"]}'),
        "removed": file_resource(tmp_path / "removed", "", provider="${provider}"),
    }
    (tmp_path / "theirs").write_text("one")
    agent_with(project(resources=resources), agent.snapshot()).run()
    agent_with(other_stack_with(unused="new"), agent.snapshot(), "other").run()
    agent_with(project(resources=resources), agent.snapshot())

    for name in ("theirs", "edited"):
        (tmp_path / name).write_text("two")
    (tmp_path / "removed").unlink()
    check = finished(agent, preview_refresh={"run_program": run_program})
    assert listed_steps(check) == ["delete removed", "update edited"]


@pytest.fixture
def agent_with_odd_event(start_agent, pulumi_env, tmp_path):
    """After each operation, this agent's Pulumi logs a step in an unknown form."""
    script = f"""#!/bin/sh
    {shutil.which("pulumi")} "$@" || exit
    while [ $# -gt 0 ] && [ "$1" != --event-log ]; do shift; done
    [ $# = 0 ] || echo '{{"resourcePreEvent": {{"later": "form"}}}}' >> "$2"
    """
    write_program(tmp_path / "bin/pulumi", script)
    return start_agent(project(), env={"PATH": f"{tmp_path}/bin:{pulumi_env['PATH']}"})


@pytest.mark.long
def test_an_unreadable_step_fails_a_plan_but_not_an_update(agent_with_odd_event):
    plan = finished(agent_with_odd_event, preview={}, plan_salt="salt")
    assert plan.state == Run.FAILED
    assert "cannot be sure that it has read every step" in plan.failure.message

    update = finished(agent_with_odd_event, up={})
    assert (update.state, update.report.step_counts) == (Run.SUCCEEDED, {"create": 1})
    assert b"lists no steps for this run" in gzip.decompress(update.report.log)


@pytest.mark.long
def test_drift_is_found_in_both_copies_of_a_failed_replacement(agent_with, tmp_path):
    agent = agent_with(project(resources={"a": file_resource(tmp_path / "old", "")}))
    agent.run()
    resources = {
        "a": file_resource(tmp_path / "new", ""),
        "failing": file_resource("/dev/null", "${a.path}"),
    }
    finished(agent_with(project(resources=resources), agent.snapshot()), up={})
    (tmp_path / "old").unlink()
    (tmp_path / "new").unlink()
    assert listed_steps(finished(agent, preview_refresh={})) == ["delete a"]
