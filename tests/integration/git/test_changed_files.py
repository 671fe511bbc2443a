"""Which files two commits differ in, found with git's own server and without any file's content."""

import os
import random
import re

import pytest

from agent.errors import GitError, GitRefused, TooLarge
from agent.git import changed_files
from agent.git.access import Access
from agent.git.remote import Remote
from agent.git.urls import parse_url

NAMES = ["a", "b", "a/a", "a/b", "a/b/c", "b/ü", "c/d/e", "with space"]


def between(repository, old, new):
    return Remote(parse_url(repository.url), Access()).changed_files((old, new), 20)


def commit_of_tree(repository, listing):
    tree = repository.git("mktree", "--missing", input=listing)
    return repository.git("commit-tree", "-m", "by hand", tree)


@pytest.mark.parametrize("seed", range(5))
def test_the_names_are_those_that_git_finds(repository, seed):
    chance, commits = random.Random(seed), []
    for _ in range(2):
        repository.git("rm", "-rf", "--ignore-unmatch", ".")
        names = chance.sample(NAMES, 5)
        files = [name for name in names if not any(n.startswith(f"{name}/") for n in names)]
        repository.commit({name: chance.choice("12") for name in files})
        (repository.folder / files[0]).chmod(0o755)
        commits.append(repository.commit({}))
    expected = repository.git("diff", "--name-only", "--no-renames", "-z", *commits)
    assert between(repository, *commits) == set(expected.split("\0")) - {""} != set()


def test_no_content_and_no_history_is_downloaded(host, repository):
    repository.commit({f"old-{number}/file": str(number) for number in range(200)})
    repository.git("rm", "-r", ".")
    old, new = (repository.commit({"large": os.urandom(10**5).hex()}) for _ in range(2))
    assert between(repository, old, new) == {"large"}
    assert host.bytes_sent < 2000


@pytest.mark.parametrize("has_version_2", [True, False])
def test_a_host_that_would_send_the_contents_is_not_asked_to(host, repository, has_version_2):
    host.speaks_version_2 = has_version_2
    repository.git("config", "uploadpack.allowFilter", str(not has_version_2))
    new = repository.commit({"large": os.urandom(10**5).hex()})
    with pytest.raises(GitRefused, match="cannot leave out the files' contents"):
        between(repository, repository.first, new)
    assert host.bytes_sent < 2000


@pytest.mark.parametrize("kind", ["link", "submodule"])
def test_more_than_a_file_is_a_doubt_whether_it_comes_or_goes(repository, kind):
    repository.link("other", "text") if kind == "link" else repository.submodule("other")
    new = repository.commit({})
    assert between(repository, repository.first, new) is None
    assert between(repository, new, repository.first) is None
    assert between(repository, new, repository.commit({"text": "two"})) == {"text"}


def test_a_commit_that_is_gone_is_an_error(repository):
    with pytest.raises(GitError, match="not our ref"):
        between(repository, "1" * 40, repository.first)


def test_a_damaged_answer_is_an_error(host, repository):
    host.alter = lambda body: re.sub(rb"(?s)(PACK.{20}).{8}", rb"\1damaged!", body)
    with pytest.raises(GitError):
        between(repository, repository.first, repository.commit({"text": "two"}))


def test_a_few_folders_that_stand_for_a_billion_files_are_refused(repository):
    entry = f"100644 blob {repository.git('rev-parse', 'HEAD:text')}"
    for _ in range(9):
        listing = "".join(f"{entry}\t{number}\n" for number in range(10))
        entry = f"040000 tree {repository.git('mktree', input=listing)}"
    with pytest.raises(TooLarge, match="bytes of names"):
        between(repository, repository.first, commit_of_tree(repository, listing))


@pytest.mark.parametrize(
    "limit", ["DOWNLOAD_LIMIT", "_UNPACKED_LIMIT", "_OBJECT_LIMIT", "_FOLDER_LIMIT"]
)
def test_a_listing_that_is_too_large_is_refused(repository, monkeypatch, limit):
    monkeypatch.setattr(changed_files, limit, getattr(changed_files, limit)._replace(value=3))
    with pytest.raises(TooLarge, match="the list of files is too large"):
        between(repository, repository.first, repository.commit({"text": "two"}))
