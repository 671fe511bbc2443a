"""Configuration items that the agent refuses before it starts Pulumi."""

import os
import threading

import pytest
from semver import VersionInfo

from agent.engine import stacks
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import InvalidInput
from agent.proto import automation_pb2 as api
from agent.service.messages import config_items
from tests.support.agent import from_source, item, write_files
from tests.support.projects import project


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agent.engine.workspace.installed_version", lambda: VersionInfo(3))
    workspace = Workspace(write_files(tmp_path, project()))
    workspace.stack = "dev"
    session = Session(workspace, threading.Event())
    return lambda *items: stacks.set_config(session, config_items(items))


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (api.ConfigItem(key="k"), "neither a value nor a source"),
        (from_source("k", env="UNSET"), "'UNSET' is not set"),
        (from_source("k", path="absent"), "No such file"),
        (from_source("k", path="endless"), "must be a regular file"),
        (from_source("k", path="binary"), "not UTF-8"),
        (from_source("k", True, path="broken", json=True), "not valid JSON"),
        (item("k", float("nan")), "not finite"),
        (item("a:b:c", 1), "namespace:name"),
        (item("", 1), "namespace:name"),
        (item("a[", 1, path=True), "not a path"),
        (item("text.a", 1, path=True), "not an object"),
        (item("list[5]", 1, path=True), "next index is 1"),
        (item("a.secure", "b", path=True), "reserves"),
        (item("a.pin", 1, path=True, secret=True), "encrypts only text"),
    ],
)
def test_a_bad_item_is_refused_by_key_and_nothing_is_set(configure, tmp_path, bad, problem):
    (tmp_path / "broken").write_text('{"hunter2": ')
    (tmp_path / "binary").write_bytes(b"\xff")
    os.mkfifo(tmp_path / "endless")
    configure(item("text", "a"), item("list", [1]))
    before = (tmp_path / "Pulumi.dev.yaml").read_text()
    with pytest.raises(InvalidInput, match=problem) as caught:
        configure(item("good", "1"), bad)
    assert repr(bad.key) in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert (tmp_path / "Pulumi.dev.yaml").read_text() == before
