"""The agent and the real CLI, on a mock of Pulumi Cloud."""

import pytest

from agent import errors
from agent.engine import stacks
from agent.project.config import ConfigItem
from tests.support.projects import file_resource, project

pytest_plugins = ["tests.support.pulumi_cloud", "tests.support.sessions"]

DEV = "someone/demo/dev"
SECRET = ConfigItem("a", "hunter2", secret=True)


def test_a_stack_is_created_updated_and_destroyed(cloud, new_session, tmp_path):
    file = tmp_path / "file"
    files = project(resources={"f": file_resource(file, "text")})
    session = new_session(cloud.env, files).select()
    assert session.run().changes == {"create": 2}
    assert file.read_text() == "text"
    assert stacks.describe(session)["resourceCount"] == len(cloud.stacks[DEV].resources) == 3
    session.run("destroy", remove=True)
    assert (file.exists(), cloud.stacks) == (False, {})


def test_the_service_encrypts_secrets_by_default(cloud, new_session):
    session = new_session(cloud.env).select()
    stacks.set_config(session, [SECRET])
    assert session.run().outputs == {"a": ("hunter2", True)}
    assert b"hunter2" in cloud.stacks[DEV].encrypted
    assert "hunter2" not in str(cloud.stacks[DEV].state)


def test_an_environment_supplies_configuration(cloud, new_session):
    cloud.environments["shared/values"] = {"a": "from ESC"}
    session = new_session(cloud.env).select()
    stacks.add_environments(session, ["shared/values"])
    assert session.run().outputs == {"a": ("from ESC", False)}


def test_another_update_is_a_conflict_and_is_never_cancelled(cloud, new_session):
    stack = cloud.add_stack(DEV, active_update="theirs")
    with pytest.raises(errors.UpdateConflict):
        new_session(cloud.env).select().run(dead_lock_holder="host (pid 1)")
    assert stack.active_update == "theirs"
