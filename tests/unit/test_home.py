"""The agent gives Pulumi a user name and a home under a user id that the image does not know."""

import os
import tempfile
from pathlib import Path

import pytest

from agent.home import variables_for_unknown_user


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
    assert variables_for_unknown_user() == {}


def test_an_unknown_user_keeps_a_writable_home(home):
    assert variables_for_unknown_user() == {"USER": "flumi", "HOME": str(home)}


@pytest.mark.parametrize("locked", ["", ".pulumi"])
def test_a_home_that_pulumi_cannot_write_is_replaced_but_its_credentials_stay(
    home, monkeypatch, locked
):
    monkeypatch.setattr(os, "access", lambda path, _: path != home / locked)
    new = Path(variables_for_unknown_user()["HOME"])
    assert new != home
    assert [entry.resolve() for entry in new.iterdir()] == [home / ".aws"]
