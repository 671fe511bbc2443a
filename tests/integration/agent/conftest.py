import os
from contextlib import ExitStack

import pytest

from flumi.sandbox.sandbox import set_up_pulumi
from tests.support.servers import vault
from tests.support.shared_agent import SharedAgent
from tests.support.tagging_provider import install_tagging


@pytest.fixture(scope="package")
def new_pulumi_env(tmp_path_factory):
    """Makes an environment with its own Pulumi home, file backend and temporary folder."""

    def make():
        env = (
            os.environ
            | set_up_pulumi(tmp_path_factory.mktemp("pulumi"))
            | {"TMPDIR": str(tmp_path_factory.mktemp("tmp"))}
            | {"VAULT_SERVER_URL": url, "VAULT_SERVER_TOKEN": "made-up-token"}
        )
        install_tagging(env)
        return env

    with vault() as (_, url):
        yield make


@pytest.fixture
def pulumi_env(new_pulumi_env):
    return new_pulumi_env()


@pytest.fixture(scope="package")
def shared_agent(new_pulumi_env, tmp_path_factory):
    with ExitStack() as cleanup:
        agent = SharedAgent(tmp_path_factory.mktemp("agent"), new_pulumi_env(), cleanup)
        yield agent
        assert "Traceback" not in agent.process.log.read_text()


@pytest.fixture
def agent_with(shared_agent):
    """Loads files into the shared agent, and returns it. See `SharedAgent.reset`."""
    yield shared_agent.reset
    assert "Traceback" not in shared_agent.log
