"""Secrets stay hidden, plain values stay whole, and a stack keeps its secrets provider."""

import json
import threading
from functools import cache
from pathlib import Path

import pytest
from grpc import StatusCode

from agent.engine import operations, stacks
from agent.engine.command import installed_version
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.project.config import ConfigItem
from agent.proto import automation_pb2 as api
from tests.support.agent import KEY_SERVICE, error_info, item, outputs_of, refusal, write_files
from tests.support.cluster import unique
from tests.support.projects import file_resource, project
from tests.support.shared_agent import SECRETS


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


@pytest.mark.parametrize(("output", "starts"), [("plain", 1), ({"fn::secret": "hidden"}, 2)])
def test_a_quiet_update_starts_pulumi_again_only_for_a_secret_output(agent_with, output, starts):
    agent = agent_with(project(outputs={"a": output}))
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


version_asked_once = cache(installed_version)


@pytest.fixture
def new_workspace(tmp_path, pulumi_env, monkeypatch):
    """Selects the stack dev in a new workspace, as a new agent would, but in this process."""
    monkeypatch.setattr("agent.engine.workspace.installed_version", version_asked_once)

    def select(secrets_provider="", stack_file=None):
        files = project(config={"a": {"type": "string"}}, outputs={"a": "${a}"})
        if stack_file:
            files["Pulumi.dev.yaml"] = stack_file
        folder = write_files(tmp_path / unique("workspace"), files)
        session = Session(Workspace(folder, env=pulumi_env), threading.Event())
        stacks.select(session, stacks.StackChoice("dev", True, secrets_provider))
        return session

    return select


def deploy_a_secret(session):
    """Return the secrets provider that Pulumi then has in the stack's state."""
    stacks.set_config(session, [ConfigItem("a", "hunter2", secret=True)])
    events = session.workspace.root / "events"
    result = operations.run(session, "up", operations.Options(), events, reveal_secrets=True)
    assert result.outputs == {"a": ("hunter2", True)}
    backend = Path(session.workspace.backend_url().removeprefix("file://"))
    state = json.loads((backend / ".pulumi/stacks/demo/dev.json").read_text())
    return state["checkpoint"]["latest"]["secrets_providers"]


def test_a_stack_keeps_its_key_service_in_a_new_workspace(new_workspace):
    new_workspace(KEY_SERVICE)  # This creates the stack, but does not deploy it.
    first = deploy_a_secret(new_workspace(KEY_SERVICE))
    assert (first["type"], first["state"]["url"]) == ("cloud", KEY_SERVICE)
    assert deploy_a_secret(new_workspace()) == first


def test_a_stack_keeps_its_passphrase_salt_in_a_new_workspace(new_workspace):
    first = deploy_a_secret(new_workspace())
    assert first["type"] == "passphrase"
    assert deploy_a_secret(new_workspace()) == first


def test_a_new_stack_uses_the_provider_that_its_stack_file_names(new_workspace):
    session = new_workspace(stack_file=f"secretsprovider: {KEY_SERVICE}\n")
    assert deploy_a_secret(session)["state"]["url"] == KEY_SERVICE


def test_values_are_shown_in_a_diff_on_request(new_workspace, pulumi_env):
    pulumi_env["FLUMI_SHOW_DIFF"] = "true"
    session = new_workspace()
    stacks.set_config(session, [ConfigItem("a", "to-be-seen")])
    events = session.workspace.root / "events"
    assert "to-be-seen" in operations.run(session, "preview", operations.Options(), events).stdout
