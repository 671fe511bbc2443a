"""The soak notices a change that was not approved, was only previewed, or is a step back."""

from collections import Counter

import pytest

from tests.soak.file_changes import FileChanges


def problems_of(folder, name, contents, approved=()):
    """Give the file each content in turn. None deletes it."""
    changes = FileChanges(folder, {(name, content) for content in approved}, Counter())
    file = folder / "files" / name
    file.parent.mkdir()
    problems = []
    for content in contents:
        if content is None:
            file.unlink()
        else:
            file.write_text(content)
        problems += changes.problems()
    return problems


@pytest.mark.parametrize(
    ("name", "contents", "approved", "problem"),
    [
        ("approved-1-a", ["1", "2"], ["1"], "changed from 1 to 2, which no approved plan had"),
        ("approved-1-a", ["1", None], ["1"], "changed from 1 to None"),
        ("approved-1-a", ["1", None, "2", None], ["1", "2", None], "changed from 2 to None"),
        ("git-alone-a", ["9", "10", "9"], [], "went back from 10 to 9"),
        ("git-alone-p", ["proposed-3"], [], "which only a preview had"),
    ],
)
def test_a_wrong_change_is_reported_once(tmp_path, name, contents, approved, problem):
    (found,) = problems_of(tmp_path, name, contents, approved)
    assert problem in found


def test_approved_changes_and_a_half_written_file_are_no_problem(tmp_path):
    contents = ["1", "", "2", None]
    assert problems_of(tmp_path, "git-approved-a", contents, ["1", "2", None]) == []
