import json
import os
import shutil

import pytest

from agent.errors import TargetInUse
from agent.fetch.target import RECORD, read_record, replacing, take_source
from tests.support.tarballs import tree

FIRST = {"a": b"1", "src/b": b"2", "src/deep/c": b"3", "becomes-folder": b"4", "gone/d": b"5"}
SECOND = {"a": b"6", "src/e": b"7", "becomes-folder/f": b"8", "gone": b"9"}


def fill(target, files, **options):
    with replacing(target, **options) as staged:
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_second_run_removes_the_agents_files_and_no_others(tmp_path):
    fill(tmp_path, FIRST)
    theirs = {"notes": b"x", "src/theirs": b"y"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    inode = tmp_path.stat().st_ino
    fill(tmp_path, SECOND)
    assert tree(tmp_path) == SECOND | theirs
    assert not (tmp_path / "src/deep").exists()
    assert tmp_path.stat().st_ino == inode  # A mount point could not be replaced.


def test_a_folder_that_the_agent_did_not_fill_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("x")
    with pytest.raises(TargetInUse, match=r"not empty.*thesis\.tex"):
        fill(tmp_path, FIRST)
    assert os.listdir(tmp_path) == ["thesis.tex"]


def test_a_new_volume_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / ".flumi-staging/new").mkdir(parents=True)
    fill(tmp_path, FIRST)
    assert tree(tmp_path) == FIRST
    assert (tmp_path / "lost+found").is_dir()


def test_a_file_that_the_agent_did_not_write_is_replaced_only_on_request(tmp_path):
    fill(tmp_path, FIRST)
    (tmp_path / "src/e").write_text("theirs")
    before = snapshot(tmp_path)
    with pytest.raises(TargetInUse, match="src/e"):
        fill(tmp_path, SECOND)
    assert snapshot(tmp_path) == before
    fill(tmp_path, SECOND, overwrite=True)
    assert tree(tmp_path) == SECOND


def test_a_failure_at_any_move_leaves_the_target_as_it_was(tmp_path, monkeypatch):
    fill(tmp_path, FIRST)
    before, rename, moves = snapshot(tmp_path), os.rename, []

    def failing_rename(*paths):
        moves.append(paths)
        if len(moves) == failing:
            raise OSError("no space left")
        rename(*paths)

    monkeypatch.setattr(os, "rename", failing_rename)
    for failing in range(1, 100):  # noqa: B007
        moves.clear()
        try:
            fill(tmp_path, SECOND)
            break
        except OSError:
            assert snapshot(tmp_path) == before
    assert failing > 8
    assert tree(tmp_path) == SECOND


def test_a_failure_removes_the_folders_that_it_made(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "new" / "target"):
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == []


def test_a_link_in_the_target_is_never_followed(tmp_path):
    target, outside = tmp_path / "target", tmp_path / "outside"
    fill(target, FIRST)
    shutil.move(target / "src", outside)
    (target / "src").symlink_to(outside)
    before = snapshot(outside)
    with pytest.raises(TargetInUse):
        fill(target, SECOND)
    fill(target, {"other": b""})
    assert snapshot(outside) == before


@pytest.mark.parametrize("record", ["{", "[]", json.dumps({"paths": ["../outside"]})])
def test_a_damaged_record_is_refused(record, tmp_path):
    fill(tmp_path, FIRST)
    (tmp_path / RECORD).write_text(record)
    with pytest.raises(TargetInUse, match="damaged"):
        fill(tmp_path, SECOND)
    assert tree(tmp_path) == FIRST


def test_two_runs_do_not_interleave(tmp_path):
    with replacing(tmp_path), pytest.raises(TargetInUse, match="another flumi"):
        fill(tmp_path, FIRST)


def test_the_source_can_be_taken_once(tmp_path):
    fill(tmp_path, FIRST, source="first")
    before = snapshot(tmp_path).keys(), read_record(tmp_path)
    assert [take_source(tmp_path), take_source(tmp_path)] == [("first", []), ("", [])]
    assert (snapshot(tmp_path).keys(), read_record(tmp_path)) == before


def test_new_files_do_not_inherit_the_last_source(tmp_path):
    fill(tmp_path, FIRST, source="first")
    fill(tmp_path, SECOND)
    assert take_source(tmp_path) == ("", [])
