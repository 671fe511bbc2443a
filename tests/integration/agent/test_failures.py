"""What a caller learns when Pulumi fails, and what the agent repairs."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from grpc import StatusCode

from agent.errors import PulumiFailed
from agent.proto import automation_pb2 as api
from controllers.stack.run.failures import failure_from
from tests.support.agent import KEY_SERVICE, error_info, finished, outputs_of, refusal
from tests.support.projects import file_resource, locks, project, waiting_project

pytest_plugins = ["tests.support.sessions"]


def test_a_providers_refusal_of_an_input_is_reported(agent_with):
    agent = agent_with(project(resources={"f": file_resource("relative", "")}))
    assert "must be absolute" in refusal(agent.Up, api.UpRequest()).details()


def test_a_failed_resource_is_named(agent_with, tmp_path):
    taken = tmp_path / "taken"
    taken.touch()
    agent = agent_with(project(resources={"f": file_resource(taken, "")}))
    assert f"f: File exists: {taken}" in refusal(agent.Up, api.UpRequest()).details()


@pytest.mark.long
def test_a_warning_about_the_path_is_no_part_of_an_error(new_session, pulumi_env, tmp_path):
    plugins = Path(pulumi_env["PULUMI_HOME"], "plugins/resource-localfile-v1.0.0")
    env = {"PATH": f"{plugins}:{pulumi_env['PATH']}"}
    session = new_session(env, project(resources={"f": file_resource("/dev/null", "")}))
    with pytest.raises(PulumiFailed, match=r"^f: File exists") as caught:
        session.select(secrets_provider=KEY_SERVICE).run()
    assert "from $PATH" in str(session.shown)
    assert "from $PATH" not in str(caught.value)


def test_a_conflict_says_who_holds_the_lock_and_for_how_long(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = agent_with(files)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        (lock,) = locks(agent.env)
        holder = json.loads(lock.read_text())
    list(stream)
    # Put Pulumi's lock back, as if another update had taken it long ago.
    taken = datetime.now(UTC) - timedelta(hours=31, minutes=7)
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.write_text(json.dumps(holder | {"timestamp": taken.isoformat()}))

    error = refusal(agent.Up, api.UpRequest())
    assert error.code() == StatusCode.UNKNOWN
    assert error.details().startswith("up failed: ")
    assert f"(pid {holder['pid']}) at {taken:%Y-%m-%dT%H:%M:%S}" in error.details()
    assert "pulumi cancel" not in error.details()
    info = error_info(error)
    assert (info.reason, info.code) == ("UpdateConflict", 409)
    assert f"(pid {holder['pid']}) has held the stack's lock for 31h" in info.message

    run = finished(agent, up={})
    (met,) = failure_from(run.failure, run.failure.message).locks
    assert (met.user, met.host, met.pid) == (holder["username"], holder["hostname"], holder["pid"])
    assert f"@{met.declaration}, 31h ago" in run.failure.message


def test_a_configuration_that_does_not_suit_the_project_is_a_typed_failure(agent_with):
    run = finished(agent_with(project(config={"size": {"type": "integer"}})), up={})
    failure = failure_from(run.failure, run.failure.message)
    assert failure.config_was_refused
    assert "size" in failure.message


def test_a_stack_still_works_after_a_kill_left_its_attributes_file_empty(agent_with):
    agent = agent_with(project(outputs={"a": 1}))
    agent.run()
    state = Path(agent.env["PULUMI_BACKEND_URL"].removeprefix("file://"))
    (attributes,) = state.glob(".pulumi/stacks/demo/dev.json.attrs")
    attributes.write_bytes(b"")

    selected = agent.SelectStack(api.SelectStackRequest(stack_name="dev"))
    assert selected.summary.resource_count == 1
    attributes.write_bytes(b"")
    assert outputs_of(agent.run(expect_no_changes=True)) == {"a": 1}


def test_the_verbose_log_stays_out_of_a_failure(new_session):
    session = new_session(files=project(outputs={"a": "${absent}"}), log_level=11)
    with pytest.raises(PulumiFailed, match='"absent" could not be found') as caught:
        session.select(secrets_provider=KEY_SERVICE).run()
    logged = [line for line in session.shown if "StepExecutor" in line or "Update(preview" in line]
    assert logged
    assert not [line for line in logged if line in str(caught.value)]
