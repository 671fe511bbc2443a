"""Secrets of the environment stay hidden, and a stack keeps its secrets provider."""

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
from tests.support.agent import KEY_SERVICE, error_info, refusal, write_files
from tests.support.cluster import unique
from tests.support.projects import project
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
