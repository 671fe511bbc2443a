"""What the agent reads from a stack's history and state, on each kind of backend."""

import math
from dataclasses import replace

import pytest

from agent.engine import stacks
from agent.engine.inspection import Inspection, inspect, select_with_history
from agent.ownership import Owner
from agent.project.config import ConfigItem
from tests.support.agent import KEY_SERVICE
from tests.support.projects import file_resource, project

pytest_plugins = ["tests.support.pulumi_cloud", "tests.support.sessions"]

OLD = Owner("team/old", "uid-1", "here")
NEW = Owner("team/new", "uid-2", "here")
LONG_MESSAGE = '--a "quoted" <é> line\n' * 100


@pytest.mark.parametrize("backend", ["file", "cloud"])
def test_the_newest_mark_names_the_owner(backend, cloud, new_session, tmp_path):
    env, organization = (cloud.env, "someone") if backend == "cloud" else ({}, "")
    files = project(resources={"f": file_resource(tmp_path / "file", "")})
    session = new_session(env, files).select(secrets_provider=KEY_SERVICE)
    assert inspect(session, NEW.uid) == Inspection(None, 0, organization)
    session.run(message=OLD.mark)
    session.run("refresh", message=LONG_MESSAGE + NEW.mark)
    assert inspect(session, NEW.uid) == Inspection(NEW, None, organization)
    session.run("refresh", message="by hand")
    session.run("preview", message=OLD.mark)
    assert inspect(session, OLD.uid) == Inspection(NEW, 1, organization)


def test_inspecting_needs_no_passphrase(new_session, tmp_path):
    files = project(resources={"f": file_resource(tmp_path / "file", {"fn::secret": "hunter2"})})
    new_session(files=files).select().run(message=OLD.mark)
    session = new_session({"PULUMI_CONFIG_PASSPHRASE": "another one"}).select()
    assert inspect(session, NEW.uid) == Inspection(OLD, 1, "")


def test_a_login_to_a_file_backend_is_not_taken_for_the_cloud(cloud, new_session, pulumi_env):
    session = new_session(cloud.env | {"PULUMI_BACKEND_URL": ""})
    session.pulumi("login", pulumi_env["PULUMI_BACKEND_URL"])
    session.select(secrets_provider=KEY_SERVICE)
    stacks.set_config(session, [ConfigItem("a", "given")])
    assert session.run().outputs["a"].value == "given"
    assert inspect(session, "").organization == ""


def test_what_selecting_has_read_counts_only_while_it_is_fresh(new_session, tmp_path):
    files = project(resources={"f": file_resource(tmp_path / "file", "")})
    new_session(files=files).select().run(message=OLD.mark)
    session = new_session(files=files)
    history = select_with_history(session, stacks.StackChoice("dev"), is_current=False)
    state = session.last_state
    new_session(files=project()).select().run(message=NEW.mark)
    for read_at, expected in ((math.inf, (OLD, 1)), (-math.inf, (NEW, 0))):
        session.last_state = replace(state, read_at=read_at)
        assert inspect(session, "", history._replace(read_at=read_at))[:2] == expected
