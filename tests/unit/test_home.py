"""The agent gives Pulumi a user name and a home under a user id that the image does not know."""

import os
import tempfile
from pathlib import Path

import pytest

from agent.home import missing_user_variables


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    for folder in (".aws", ".pulumi"):
        (home / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("USER", raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 1_000_680_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return home


def test_a_known_user_is_left_alone(home, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 0)
    assert missing_user_variables() == {}


def test_an_unknown_user_keeps_a_writable_home(home):
    assert missing_user_variables() == {"USER": "flumi", "HOME": str(home)}


@pytest.mark.parametrize("uid", [0, 1_000_680_000], ids=["listed, as by CRI-O", "not listed"])
@pytest.mark.parametrize(("locked", "linked"), [("", [".aws", ".pulumi"]), (".pulumi", [".aws"])])
def test_a_home_that_cannot_be_written_is_replaced(home, monkeypatch, uid, locked, linked):
    monkeypatch.setattr(os, "getuid", lambda: uid)
    monkeypatch.setattr(os, "access", lambda path, _: path != home / locked)
    variables = missing_user_variables()
    new = Path(variables["HOME"])
    assert (new != home, variables["PULUMI_HOME"]) == (True, f"{new}/.pulumi")
    assert sorted(entry.readlink() for entry in new.iterdir()) == [home / name for name in linked]
