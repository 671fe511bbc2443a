"""Secrets stay hidden, plain values stay whole, and a stack keeps its secrets provider."""

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from grpc import StatusCode

from agent.engine import stacks
from agent.engine.inspection import inspect
from agent.errors import PulumiFailed
from agent.project.config import ConfigItem
from agent.proto import automation_pb2 as api
from agent.proto.workspace_pb2 import AttachRunRequest, InspectStackRequest
from tests.support.agent import (
    KEY_SERVICE,
    error_info,
    finished,
    item,
    listed_steps,
    messages_of,
    outputs_of,
    refusal,
    write_program,
)
from tests.support.cluster import unique
from tests.support.projects import Gate, file_resource, project
from tests.support.sessions import ECHO
from tests.support.shared_agent import SECRETS
from tests.support.tagging_provider import tags_resource
from tests.support.waiting import eventually

pytest_plugins = ["tests.support.sessions"]


def test_a_failure_carries_the_diagnosis_without_secrets_of_the_environment(agent_with):
    runtime = {"name": "yaml", "options": {"compiler": "sh leak.sh"}}
    leak = 'echo "refused $DB_PASSWORD, $API_TOKEN, $DSN $(yes é | head -n 9000) end" >&2; exit 1'
    agent = agent_with(project(runtime=runtime) | {"leak.sh": leak})
    error = refusal(agent.Up, api.UpRequest())
    assert (error.code(), error_info(error)) == (StatusCode.UNKNOWN, None)
    assert "refused [secret], [secret], [secret]" in error.details()
    assert not [value for value in SECRETS.values() if value in error.details() + agent.log]


def test_a_secret_of_the_environment_is_kept_out_of_events(agent_with):
    secret = SECRETS["DB_PASSWORD"]
    agent = agent_with(project(outputs={"a": f"in {secret}", "b": "plain"}))
    *events, last = agent.Up(api.UpRequest())
    assert secret not in str(events) + last.result.stdout + agent.log
    assert {name: o.secret for name, o in last.result.outputs.items()} == {"a": True, "b": False}


def test_the_log_shows_no_value_that_an_update_replaces(agent_with, shared_agent):
    """A secret from the environment is plain text in the state, and may have been rotated since."""

    def with_value(value):
        resources = {"file": file_resource(shared_agent.resources / "file", value)}
        return project(resources=resources, outputs={"a": value})

    before, after = with_value("rotated-away"), with_value("new")
    agent = agent_with(before)
    agent.run()
    deployed = agent.snapshot()
    for rpc in ("Preview", "Up", "Destroy"):
        result = agent_with(after, deployed).run(rpc)
        assert "localfile:index:File file" in result.stdout
        assert "rotated" not in result.stdout + agent.log


@pytest.mark.parametrize("rpc", ["Up", "Refresh", "Destroy"])
def test_a_secret_that_only_the_state_holds_is_masked(agent_with, shared_agent, rpc):
    path = shared_agent.resources / unique("in-the-state")

    def with_content(content):
        file = file_resource(path, content)
        file["properties"]["path"] = {"fn::secret": str(path)}
        return project(resources={"file": file})

    agent_with(with_content("one")).run()
    agent, events = agent_with(with_content("two"), shared_agent.snapshot()), []
    path.unlink()
    path.mkdir()
    stream = getattr(agent, rpc)(getattr(api, f"{rpc}Request")())
    error = refusal(events.extend, stream)
    diagnostics = str([message for message in events if "diagnosticEvent" in message.event])
    for text in (error.details(), agent.log, diagnostics):
        assert "Is a directory: [secret]" in text
        assert path.name not in text


def test_a_secret_that_is_made_after_the_first_diagnostic_is_masked(new_session, tmp_path):
    gate, path = Gate(tmp_path / "gate"), tmp_path / "made-in-this-run"
    resources = {
        "early": file_resource("/dev/null", ""),
        "gate": {"type": "localfile:index:File", "get": {"id": str(gate.path)}},
        "maker": file_resource(path, "${gate.content}"),
        "user": file_resource("${maker.path}", ""),
    }
    resources["maker"]["properties"]["path"] = {"fn::secret": str(path)}
    session = new_session(files=project(resources=resources)).select()
    with ThreadPoolExecutor() as threads:
        update = threads.submit(session.run, continue_on_error=True)
        with gate.reached():
            eventually(lambda: "File exists: /dev/null" in str(session.shown), seconds=60)
        text = str(update.exception()) + str(session.shown)
    assert ("File exists: [secret]" in text, path.name in text) == (True, False)


@pytest.mark.long
def test_no_key_of_a_secret_map_is_shown(agent_with, tmp_path):
    def with_key(key):
        tags = tags_resource(tmp_path / "tags", {"fn::secret": {key: "a value"}})
        return project(resources={"tags": tags})

    agent = agent_with(with_key("KEY-old"))
    agent.run()
    update = finished(agent_with(with_key("KEY-new"), agent.snapshot()), up={})
    (tmp_path / "tags").write_text('{"KEY-edited": ""}')
    for run in update, finished(agent, preview_refresh={}):
        assert [step.properties for step in run.report.steps] == [["tags"]]
        events = list(agent.AttachRun(AttachRunRequest(id=run.id)))
        assert "KEY-" not in messages_of(agent, run) + str(events)


@pytest.mark.long
def test_a_rotated_credential_is_masked_in_a_name_and_as_a_key(agent_with, tmp_path):
    def with_credential(value):
        resources = {
            f"user-{value}": file_resource(tmp_path / value, ""),
            "tags": tags_resource(tmp_path / "tags", {value: "admin"}),
        }
        return project(resources=resources)

    # The agent has never had the first one in its environment, like a pod after a rotation.
    agent = agent_with(with_credential("rotated-away"))
    agent.run()
    run = finished(agent_with(with_credential(SECRETS["DB_PASSWORD"]), agent.snapshot()), up={})
    assert listed_steps(run) == ["delete user-[secret]", "update tags", "create user-[secret]"]
    assert run.report.steps[1].properties == ["tags"]
    assert "rotated-away" not in messages_of(agent, run)


@pytest.fixture
def fail_to_refresh(start_agent, pulumi_env, tmp_path):
    """Runs a check or a refresh whose error quotes a secret of the state, with spoiled exports."""
    path, failures = tmp_path / "in-the-state", tmp_path / "failures"
    file = file_resource(path, "")
    file["properties"]["path"] = {"fn::secret": str(path)}
    # A spoiled export prints the secrets before it fails.
    script = f"""#!/bin/sh
    {shutil.which("pulumi")} "$@" || exit
    case "$*" in *export*--show-secrets*) ;; *) exit 0 ;; esac
    left=$(cat {failures})
    echo $((left - 1)) > {failures}
    [ $left -le 0 ]
    """
    write_program(tmp_path / "bin/pulumi", script)
    env = {"PATH": f"{tmp_path}/bin:{pulumi_env['PATH']}"}
    agent = start_agent(project(resources={"file": file}), env=env)
    agent.run()
    path.unlink()
    path.mkdir()

    def refresh(spoiled_exports, kind="preview_refresh"):
        failures.write_text(str(spoiled_exports))
        run = finished(agent, **{kind: {}})
        return run.failure.message, messages_of(agent, run)

    return refresh


@pytest.mark.long
def test_messages_are_held_back_until_the_states_secrets_are_read(fail_to_refresh):
    error, everything = fail_to_refresh(spoiled_exports=2)
    assert error.startswith("Pulumi's messages are held back")
    assert "Is a directory" not in everything
    assert "in-the-state" not in everything

    error, everything = fail_to_refresh(spoiled_exports=1)
    assert "Is a directory: [secret]" in error
    assert "error: Preview failed: Is a directory: [secret]" in everything
    assert "in-the-state" not in everything


@pytest.mark.long
def test_the_lines_of_a_run_without_diagnostics_are_held_back_too(fail_to_refresh):
    error, everything = fail_to_refresh(spoiled_exports=2, kind="preview")
    assert error == ""
    assert "Pulumi's messages are held back" in everything
    assert "unchanged" not in everything


@pytest.mark.long
def test_messages_stay_held_back_if_the_run_may_have_removed_unread_secrets(fail_to_refresh):
    error, everything = fail_to_refresh(spoiled_exports=1, kind="refresh")
    assert error.startswith("Pulumi's messages are held back")
    assert "in-the-state" not in everything


@pytest.mark.parametrize(
    ("outputs", "starts"), [({}, 1), ({"a": "plain"}, 1), ({"a": {"fn::secret": "hidden"}}, 2)]
)
def test_a_quiet_update_starts_pulumi_again_only_for_a_secret_output(agent_with, outputs, starts):
    agent = agent_with(project(outputs=outputs))
    agent.InspectStack(InspectStackRequest())  # This shows the agent that the state has no secret.
    agent.arguments.write_text("")
    agent.run()
    assert len(agent.arguments.read_text().splitlines()) == starts


def test_an_output_is_secret_only_if_it_holds_a_secret(agent_with):
    plain = {"console": "https://console.rootless.example.test", "arn": "arn:aws:s3:eu-west-1:root"}
    outputs = plain | {"login": "${login}", "unmarked": "is open-sesame"}
    agent = agent_with(project(config={"login": {"type": "string"}}, outputs=outputs))
    config = {"login": "root", "region": "eu-west-1", "phrase": "open-sesame"}
    agent.configure(*(item(key, value, secret=True) for key, value in config.items()))
    result = agent.run()
    assert outputs_of(result) == outputs | {"login": "root"}
    assert {name for name, o in result.outputs.items() if o.secret} == {"login", "unmarked"}


def state_file(session):
    backend = Path(session.workspace.backend_url().removeprefix("file://"))
    return backend / ".pulumi/stacks/demo/dev.json"


def deploy_a_secret(session):
    """Return the secrets provider that Pulumi then has in the stack's state."""
    stacks.set_config(session, [ConfigItem("a", "hunter2", secret=True)])
    assert session.run().outputs == {"a": ("hunter2", True)}
    state = json.loads(state_file(session).read_text())
    return state["checkpoint"]["latest"]["secrets_providers"]


def test_a_stack_keeps_its_key_service_in_a_new_workspace(new_session):
    new_session().select(secrets_provider=KEY_SERVICE)  # The stack now exists, with no update.
    first = deploy_a_secret(new_session().select(secrets_provider=KEY_SERVICE))
    assert (first["type"], first["state"]["url"]) == ("cloud", KEY_SERVICE)
    assert deploy_a_secret(new_session().select()) == first


def test_a_stack_keeps_its_passphrase_salt_in_a_new_workspace(new_session):
    first = deploy_a_secret(new_session().select())
    assert first["type"] == "passphrase"
    assert deploy_a_secret(new_session().select()) == first


def test_a_new_stack_uses_the_provider_that_its_stack_file_names(new_session):
    files = ECHO | {"Pulumi.dev.yaml": f"secretsprovider: {KEY_SERVICE}\n"}
    session = new_session(files=files).select()
    assert deploy_a_secret(session)["state"]["url"] == KEY_SERVICE


@pytest.mark.long
def test_a_secret_that_an_earlier_step_has_removed_is_masked(new_session, tmp_path):
    old = tmp_path / "only-in-the-old-state"
    before = {"holder": file_resource(tmp_path / "holder", {"fn::secret": str(old)})}
    new_session(files=project(resources=before)).select().run()

    old.touch()
    after = {
        "holder": file_resource(tmp_path / "holder", "plain"),
        "quoter": file_resource(old, "${holder.content}"),
    }
    session = new_session(files=project(resources=after)).select()
    with pytest.raises(PulumiFailed) as failure:
        session.run()
    text = str(failure.value) + str(session.shown)
    assert ("File exists: [secret]" in text, old.name in text) == (True, False)


@pytest.mark.long
def test_a_rotated_credential_is_masked_in_a_name_that_a_failed_update_leaves(agent_with, tmp_path):
    def with_credential(value, **more):
        return project(resources={f"user-{value}": file_resource(tmp_path / value, ""), **more})

    agent = agent_with(with_credential("rotated-away"))
    agent.run()
    new = SECRETS["DB_PASSWORD"]
    failing = file_resource("/dev/null", "", dependsOn=[f"${{user-{new}}}"])
    run = finished(agent_with(with_credential(new, failing=failing), agent.snapshot()), up={})
    listed = gzip.decompress(run.report.resources).decode()
    assert (listed.count("user-[secret]"), "rotated-away" in listed) == (2, False)


def test_a_secret_of_the_state_is_masked_in_the_name_of_a_plans_step(new_session, tmp_path):
    name = "user-only-in-the-state"
    holder = file_resource(tmp_path / "holder", {"fn::secret": "only-in-the-state"})
    new_session(files=project(resources={"holder": holder})).select().run()

    resources = {"holder": holder, name: file_resource(tmp_path / "user", "")}
    session = new_session(files=project(resources=resources)).select()
    text = session.run("preview").stdout + str(session.shown)
    assert ("user-[secret] create" in text, name in text) == (True, False)


def test_a_secret_that_the_run_has_made_is_masked_in_a_later_name(new_session, tmp_path):
    name = "user-made-in-this-run"
    resources = {
        "maker": file_resource(tmp_path / "maker", {"fn::secret": "made-in-this-run"}),
        name: file_resource(tmp_path / "user", "", dependsOn=["${maker}"]),
    }
    session = new_session(files=project(resources=resources)).select()
    text = session.run().stdout + str(session.shown)
    assert ("user-[secret] created" in text, name in text) == (True, False)


@pytest.mark.long
def test_a_resource_that_is_named_after_its_own_new_secret_is_masked_in_the_record(
    agent_with, tmp_path
):
    user = file_resource(tmp_path / "user", {"fn::secret": "made-by-the-program"})
    run = finished(agent_with(project(resources={"user-made-by-the-program": user})), up={})
    packed = (run.report.log, run.report.resources)
    assert "create user-[secret]" in listed_steps(run)
    assert [b"made-by-the-program" in gzip.decompress(each) for each in packed] == [False, False]


@pytest.mark.long
def test_a_secret_of_the_state_is_masked_in_an_unfinished_operation(new_session, tmp_path):
    holder = file_resource(tmp_path / "holder", {"fn::secret": "only-in-the-state"})
    first = new_session(files=project(resources={"holder": holder})).select()
    first.run()
    saved = json.loads(state_file(first).read_text())
    state = saved["checkpoint"]["latest"]
    last = state["resources"][-1]
    unfinished = last | {"urn": last["urn"].replace("::holder", "::user-only-in-the-state")}
    state["pending_operations"] = [{"resource": unfinished, "type": "creating"}]
    state_file(first).write_text(json.dumps(saved))

    session = new_session().select()
    (pending,) = inspect(session, "").pending
    assert session.workspace.redactor.text(pending.urn).endswith("::user-[secret]")
