"""After a Load, a warm workspace has the files that a fresh one would have.

A script stands in for Pulumi, and its `install` runs the project's install.sh.
tests/conformance/test_python_install.py has the real Pulumi and pip.
"""

import os
import shutil

import pytest

from agent.errors import InstallFailed, InvalidInput, TargetInUse
from tests.support.agent import write_files, write_program
from tests.support.loading import LoadingAgent
from tests.support.projects import project
from tests.support.tarballs import tree

PULUMI = '#!/bin/sh\ncase "$*" in *install*) sh -e install.sh;; *) echo v3.200.0;; esac\n'
# Like a package manager, this adds packages and never removes one.
INSTALL = (
    "mkdir -p venv; for name in $(cat requirements.txt); do echo > venv/${name#./}; done; "
    "test ! -d lib || test -e lib/build || cp lib/code lib/build"
)
FIRST = project(runtime="any") | {"install.sh": INSTALL, "requirements.txt": "a b", "src/main": "1"}
LOCAL = FIRST | {"requirements.txt": "./lib", "lib/code": "1"}
RUN_OUTPUT = {"src/__pycache__/main.pyc": "1", "bin/out": "1"}


@pytest.fixture(autouse=True)
def pulumi(tmp_path, monkeypatch):
    write_program(tmp_path / "bin/pulumi", PULUMI)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


@pytest.fixture
def loaded(tmp_path):
    def start(files, name="warm", **options):
        agent = LoadingAgent(tmp_path / name / "workspace", files, **options)
        agent.load(files)
        return agent

    return start


def everything_in(root):
    return tree(root), {path.relative_to(root) for path in root.rglob("*")}


@pytest.mark.parametrize(
    ("old", "new", "installs"),
    [
        (FIRST, FIRST, False),
        (FIRST, FIRST | {"src/main": "2"}, False),
        (FIRST, FIRST | {"requirements.txt": "a"}, True),
        (FIRST, FIRST | {"venv/own": ""}, True),
        (FIRST, project(), False),
        (LOCAL, LOCAL, False),
        (LOCAL, LOCAL | {"lib/code": "2"}, True),
        (LOCAL, FIRST, True),
    ],
    ids=["same", "code", "fewer", "overlap", "empty", "same-local", "local", "no-local"],
)
def test_a_warm_workspace_equals_a_fresh_one(old, new, installs, loaded):
    warm = loaded(old)
    write_files(warm.root, RUN_OUTPUT)
    assert warm.load(new) == installs
    assert everything_in(warm.root) == everything_in(loaded(new, "fresh").root)


def test_files_that_a_run_changed_or_removed_come_back_without_a_download(loaded):
    warm = loaded(FIRST, edits={"install.sh": "true"})
    before = everything_in(warm.root)
    for _ in range(2):
        (warm.root / "install.sh").write_text("a run's edit")
        shutil.rmtree(warm.root / "src")
        warm.load(FIRST)
        assert (everything_in(warm.root), warm.downloads) == (before, 0)


def test_a_link_that_a_run_made_is_not_followed(loaded, tmp_path):
    warm, outside = loaded(FIRST), write_files(tmp_path / "outside", {"main": "theirs"})
    shutil.rmtree(warm.root / "src")
    (warm.root / "src").symlink_to(outside)
    (warm.root / "link").symlink_to(outside)
    warm.load(FIRST)
    assert tree(outside) == {"main": b"theirs"}
    assert everything_in(warm.root) == everything_in(loaded(FIRST, "fresh").root)


def test_a_lasting_workspace_gets_back_what_a_run_removed_and_keeps_its_edits(loaded):
    warm = loaded(FIRST, transient=False)
    shutil.rmtree(warm.root / "src")
    (warm.root / "install.sh").write_text("edited")
    warm.load(FIRST)
    files = tree(warm.root)
    assert (files.get("src/main"), files["install.sh"]) == (b"1", b"edited")


def test_what_a_failed_install_left_is_removed_before_the_next_attempt(loaded, tmp_path):
    warm = loaded(FIRST)
    failing = LOCAL | {"install.sh": f"mkdir half; test -e {tmp_path}/repaired"}
    with pytest.raises(InstallFailed):
        warm.load(failing)
    (tmp_path / "repaired").touch()
    assert warm.load(failing)


def test_an_init_containers_edits_are_installed_and_its_own_files_stay(loaded):
    warm = loaded(FIRST, edits={"requirements.txt": "edited", "src/added": ""})
    assert (os.listdir(warm.root / "venv"), warm.downloads) == (["edited"], 0)
    warm.load(project())
    assert tree(warm.root).keys() == {"Pulumi.yaml", "src/added"}


def test_another_artifact_than_the_fetched_one_is_downloaded(tmp_path):
    agent = LoadingAgent(tmp_path / "workspace", FIRST)
    agent.load(FIRST | {"src/main": "2"})
    assert (agent.root / "src/main").read_text() == "2"


def test_another_folder_of_the_same_artifact_needs_no_download(loaded):
    files = FIRST | {f"other/{name}": text for name, text in FIRST.items()}
    warm = loaded(files)
    with pytest.raises(InvalidInput):
        warm.load(files, "missing")
    assert (warm.root / "venv").exists()
    assert warm.load(files, "other")
    assert ([*warm.root.rglob("venv")], warm.downloads) == ([warm.root / "other/venv"], 0)


def test_a_backends_state_is_never_removed(loaded):
    warm = loaded(FIRST | {"install.sh": "mkdir -p state/.pulumi"})
    state = {"state/.pulumi/dev.json": "", ".pulumi/dev.json": ""}
    write_files(warm.root, state)
    warm.load(project())
    assert tree(warm.root).keys() == {"Pulumi.yaml", *state}


def test_a_file_of_a_new_artifact_does_not_replace_a_folder_with_state(loaded):
    warm = loaded(FIRST, transient=False)
    write_files(warm.root, {"state/.pulumi/dev.json": "state"})
    with pytest.raises(TargetInUse, match="holds the state"):
        warm.load(FIRST | {"state": ""})
    assert (warm.root / "state/.pulumi/dev.json").exists()


def test_a_lasting_workspace_loses_only_its_bytecode_and_its_install(loaded):
    warm = loaded(FIRST, transient=False)
    write_files(warm.root, RUN_OUTPUT)
    warm.load(project())
    assert tree(warm.root).keys() == {"Pulumi.yaml", "bin/out"}


@pytest.mark.parametrize("mount", ["", "data"])
def test_what_a_run_writes_to_another_volume_stays(mount, tmp_path, monkeypatch):
    files = project() | {"data/seed": "from the artifact"}
    warm = LoadingAgent(tmp_path / "share/workspace", files)
    monkeypatch.setattr("agent.volumes.mount_points", lambda: {warm.root / mount})
    warm.load(files)
    write_files(warm.root, {"data/ca.key": "made", "data/seed": "changed"})
    warm.load(files)
    assert tree(warm.root / "data") == {"ca.key": b"made", "seed": b"changed"}


def test_state_beside_an_artifacts_own_state_files_stays(loaded):
    files = FIRST | {".pulumi/meta.yaml": "old"}
    warm = loaded(files)
    write_files(warm.root, {".pulumi/stacks/dev.json": "state", ".pulumi/meta.yaml": "new"})
    warm.load(files)
    assert tree(warm.root / ".pulumi") == {"stacks/dev.json": b"state", "meta.yaml": b"new"}


def test_a_malformed_stack_file_does_not_outlast_its_artifact(loaded):
    warm = loaded(FIRST)
    workspace, file = warm.session.workspace, warm.root / "Pulumi.dev.yaml"
    workspace.stack_files[workspace.project.stack_scope, "dev"] = file
    with pytest.raises(InvalidInput, match="malformed"):
        warm.load(FIRST | {"Pulumi.dev.yaml": "a: b\n  c: ["})
    warm.load(FIRST | {"Pulumi.dev.yaml": "config: {}"})
    assert file.read_text() == "config: {}"
