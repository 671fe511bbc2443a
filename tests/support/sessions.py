"""Runs the agent's engine in the test's own process, which is cheaper than starting an agent."""

import os
import threading
from functools import cache

import pytest

from agent.engine import operations, stacks
from agent.engine.session import Session
from agent.engine.version import installed_version
from agent.engine.workspace import Workspace
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.projects import project

ECHO = project(config={"a": {"type": "string", "default": "unset"}}, outputs={"a": "${a}"})
"""A project whose output is its one configuration value."""

_version_asked_once = cache(installed_version)


class LocalSession(Session):
    def __init__(self, workspace):
        self.shown = []
        super().__init__(workspace, threading.Event(), self.shown.append)

    @property
    def notices(self):
        """The lines that the agent itself has shown about the stack."""
        return [line for line in self.shown if line.startswith("The stack ")]

    def select(self, name="dev", secrets_provider=""):
        stacks.select(self, stacks.StackChoice(name, True, secrets_provider))
        return self

    def run(self, kind="up", **options):
        events = self.workspace.root.with_name(unique("events"))
        options = operations.OperationOptions(**options)
        return operations.run(self, kind, options, events, reveal_secrets=True)


@pytest.fixture
def new_session(tmp_path, pulumi_env, monkeypatch):
    """Makes a session in a new workspace, as a new agent has. `env` overrides `pulumi_env`."""
    monkeypatch.setattr("agent.engine.workspace.installed_version", _version_asked_once)
    # Without a token or a key, Pulumi looks for other ways to log in. It must find none.
    for name in os.environ.keys() - {"PATH"}:
        monkeypatch.delenv(name)
    own = {k: v for k, v in pulumi_env.items() if k.startswith(("PULUMI_", "VAULT_", "TMPDIR"))}

    def make(env=None, files=ECHO, **options):
        folder = write_files(tmp_path / unique("workspace"), files)
        everything = own | {"HOME": str(tmp_path)} | (env or {})
        return LocalSession(Workspace(folder, env=everything, **options))

    return make
