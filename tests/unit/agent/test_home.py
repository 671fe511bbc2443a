"""The agent gives Pulumi a user name and a home under a user id that the image does not know."""

import os
import tempfile
from pathlib import Path

import pytest

from agent.home import missing_user_variables
from tests.support.agent import write_files


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    for folder in (".aws", ".pulumi"):
        (home / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    for name in os.environ:
        if name.startswith(("USER", "GO", "XDG_", "PULUMI_")):
            monkeypatch.delenv(name)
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
    links = filter(Path.is_symlink, new.iterdir())
    assert sorted(link.readlink() for link in links) == [home / name for name in linked]


def test_tools_can_write_beside_the_settings_and_plugins_of_the_image(home, monkeypatch):
    kept = (".config/gcloud/key", ".m2/settings.xml", ".pulumi/plugins/resource-a-v1/a")
    dropped = (".pulumi/credentials.json", "go/pkg/mod/cache/lock", ".cache/a")
    write_files(home, dict.fromkeys((*kept, *dropped), "text"))
    monkeypatch.setattr(os, "access", lambda path, _: not Path(path).is_relative_to(home))
    new = Path(missing_user_variables()["HOME"])
    files = [path for path in new.rglob("*") if path.is_file()]
    assert sorted(files) == [new / name for name in kept]
    assert all(file.parent.resolve().is_relative_to(new) for file in files)


def test_only_variables_that_name_a_read_only_folder_are_changed(home, tmp_path, monkeypatch):
    write_files(tmp_path, {"image/config/helm/repositories": "text"})
    monkeypatch.setenv("GOPATH", f"{tmp_path}/image/go:/second")
    monkeypatch.setenv("XDG_CONFIG_HOME", f"{tmp_path}/image/config")
    monkeypatch.setenv("XDG_CACHE_HOME", f"{tmp_path}/volume/cache")
    monkeypatch.setattr(os, "access", lambda path, _: "image" not in Path(path).parts)
    variables = missing_user_variables()
    assert variables.keys() == {"USER", "HOME", "GOPATH", "XDG_CONFIG_HOME"}
    assert variables["GOPATH"].endswith(":/second")
    assert Path(variables["XDG_CONFIG_HOME"], "helm/repositories").read_text() == "text"
