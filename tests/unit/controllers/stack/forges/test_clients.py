"""What the clients for GitHub and GitLab read and write."""

import asyncio
import sys
import time

import pytest

from controllers.stack.forges.errors import ForgeError, NoSuchPullRequest
from controllers.stack.forges.github import GitHub
from controllers.stack.model.forge import CommitStatus
from tests.support.commands import run
from tests.support.forges import GitHubMock, GitLabMock

A, B, C = "a" * 40, "b" * 40, "c" * 40
MARKER = "<!-- flumi -->"

on_github = pytest.mark.parametrize("mock", [GitHubMock], indirect=True)
on_gitlab = pytest.mark.parametrize("mock", [GitLabMock], indirect=True)


def test_the_package_imports_no_client():
    code = "import sys, controllers.stack.forges; print(*sys.modules)"
    loaded = run(sys.executable, "-c", code).stdout.split()
    assert [name for name in loaded if ".forges." in name] == ["controllers.stack.forges.errors"]


async def test_open_pull_requests_of_all_bases_come_newest_first(mock, forge):
    mock.open(A)
    mock.close(mock.open(B))
    mock.open(C, base="release")
    found = await forge.open_pull_requests()
    assert [each[:5] for each in found] == [
        (3, C, "release", False, True),
        (1, A, "main", False, True),
    ]


async def test_only_the_thousand_newest_are_listed(mock, forge):
    for _ in range(1150):
        mock.open(A)
    assert [each.number for each in await forge.open_pull_requests()] == [*range(1150, 150, -1)]
    assert not any("page=11" in request.path for request in mock.requests)


async def test_a_fork_stays_a_fork_when_it_is_deleted(mock, forge):
    number = mock.open(A, fork=True)
    assert (await forge.pull_request(number)).is_from_fork
    mock.delete_fork(number)
    assert (await forge.pull_request(number)).is_from_fork


async def test_only_a_merged_pull_request_has_a_merge_commit(mock, forge):
    number = mock.open(A)
    assert (await forge.pull_request(number)).merge_commit == ""
    mock.close(number)
    assert (await forge.pull_request(number)).merge_commit == ""
    mock.reopen(number)
    mock.merge(number, B)
    merged = await forge.pull_request(number)
    assert (merged.is_open, merged.merge_commit) == (False, B)
    assert merged.merged_at == pytest.approx(time.time(), abs=60)


@on_gitlab
@pytest.mark.parametrize(("squash", "expected"), [(B, B), (None, A)])
async def test_a_fast_forward_ends_at_the_squash_or_the_head(mock, forge, squash, expected):
    number = mock.open(A)
    mock.merge(number, A)
    mock.override(number, squash_commit_sha=squash)
    assert (await forge.pull_request(number)).merge_commit == expected


@on_gitlab
async def test_a_merge_request_that_is_being_merged_is_still_open(mock, forge):
    mock.override(mock.open(A), state="locked", squash_commit_sha=B)
    (found,) = await forge.open_pull_requests()
    assert (found.is_open, found.merge_commit) == (True, "")


@on_gitlab
async def test_a_merge_request_without_a_commit_does_not_hide_the_others(mock, forge):
    mock.open(A)
    empty = mock.open(None)
    assert [each.head for each in await forge.open_pull_requests()] == [A]
    with pytest.raises(ForgeError, match="has no commit"):
        await forge.pull_request(empty)


async def test_a_missing_pull_request_is_no_outage(forge):
    with pytest.raises(NoSuchPullRequest, match="no pull request 5") as caught:
        await forge.pull_request(5)
    assert not caught.value.is_outage


async def test_changed_files_have_all_pages_and_both_names_of_a_rename(mock, forge):
    names = [f"file-{n}" for n in range(150)]
    number = mock.open(A, files=[*names, ("old", "new")])
    assert await forge.changed_files(number) == {*names, "old", "new"}


async def test_a_page_that_is_too_large_for_the_cache_is_read_each_time(mock, forge):
    name = "x" * 2**20
    number = mock.open(A, files=[name])
    assert [await forge.changed_files(number) for _ in range(2)] == [{name}, {name}]
    assert mock.requests[-1].status == 200


async def test_a_list_of_files_that_the_forge_has_cut_is_unknown(mock, forge):
    assert await forge.changed_files(mock.open(A, files=map(str, range(3001)))) is None


@on_gitlab
@pytest.mark.parametrize("count", [None, "", "2"])
async def test_files_are_unknown_unless_they_match_their_count(mock, forge, count):
    number = mock.open(A, files=["a"])
    mock.override(number, changes_count=count)
    assert await forge.changed_files(number) is None


async def test_the_own_comment_is_the_oldest_of_this_user_with_the_marker(mock, forge):
    number = mock.open(A)
    for _ in range(120):
        mock.comment_as_stranger(number, f"{MARKER} copy")
    await forge.add_comment(number, f"quotes {MARKER}")
    assert await forge.own_comment(number, MARKER) is None
    await forge.add_comment(number, f"{MARKER} first")
    await forge.add_comment(number, f"{MARKER} second")
    comment = await forge.own_comment(number, MARKER)
    await forge.edit_comment(number, comment.id, f"{MARKER} edited")
    assert mock.comments(number)[-2:] == [f"{MARKER} edited", f"{MARKER} second"]


async def test_each_marker_finds_its_own_comment(mock, forge):
    number = mock.open(A)
    await forge.add_comment(number, "one")
    await forge.add_comment(number, "two")
    assert (await forge.own_comment(number, "one")).body == "one"
    assert (await forge.own_comment(number, "two")).body == "two"


async def test_a_comment_after_a_full_page_is_found(mock, forge):
    number = mock.open(A)
    for _ in range(100):
        mock.comment_as_stranger(number, "hello")
    assert await forge.own_comment(number, MARKER) is None
    await forge.add_comment(number, MARKER)
    assert await forge.own_comment(number, MARKER)


async def test_too_many_comments_are_an_error_and_not_an_absence(mock, forge):
    number = mock.open(A)
    for _ in range(3001):
        mock.comment_as_stranger(number, "hello")
    with pytest.raises(ForgeError, match="more than 3,000 comments"):
        await forge.own_comment(number, MARKER)


async def test_an_overlong_comment_is_refused(mock, forge):
    with pytest.raises(ForgeError, match="The maximum is") as caught:
        await forge.add_comment(mock.open(A), "x" * (mock.max_comment_length + 1))
    assert not caught.value.is_outage


async def test_the_own_user_is_asked_for_once(mock, forge):
    assert await forge.own_user() == await forge.own_user()
    assert len(mock.requests) == 1


@on_github
async def test_an_app_finds_its_own_comment(mock, forge):
    mock.is_app = True
    number = mock.open(A)
    await forge.add_comment(number, MARKER)
    assert await forge.own_comment(number, MARKER)


@pytest.mark.parametrize("fork", [False, True])
async def test_a_status_can_be_set_twice_and_is_cut(mock, forge, fork):
    pull_request = await forge.pull_request(mock.open(A, fork=fork))
    for state in ("pending", "pending", "failure", "failure"):
        await forge.set_status(pull_request, CommitStatus("flumi", state, "x" * 300))
    assert mock.statuses(A)[0] == ("flumi", "pending", "x" * 140)
    assert mock.statuses(A)[-1] == ("flumi", "failure", "x" * 140)


@on_github
async def test_an_emoji_does_not_cost_the_status(mock, forge):
    pull_request = await forge.pull_request(mock.open(A))
    await forge.set_status(pull_request, CommitStatus("flumi", "success", "done \N{ROCKET}"))
    assert mock.statuses(A) == [("flumi", "success", "done ?")]


@on_github
async def test_github_gets_a_second_between_two_writes(mock, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    forge = GitHub(mock.repository, mock.token, "")
    number = mock.open(A)
    with monkeypatch.context() as patch:
        patch.setattr(asyncio, "sleep", sleep)
        await asyncio.gather(forge.add_comment(number, "one"), forge.add_comment(number, "two"))
    await forge.close()
    assert waits == [pytest.approx(1, abs=0.5)]


async def test_ancestry_is_asked_for_once(mock, forge):
    mock.contains = lambda commit, ancestor: (commit, ancestor) == (B, A)
    for _ in range(2):
        assert await forge.contains(B, A)
        assert not await forge.contains(A, B)
        assert await forge.contains(C, C)
    assert len(mock.requests) == 2


async def test_an_unknown_commit_is_asked_for_again(mock, forge):
    mock.contains = lambda *_: None
    assert not await forge.contains(B, A)
    mock.contains = lambda *_: True
    assert await forge.contains(B, A)


async def test_only_a_hash_is_compared(mock, forge):
    with pytest.raises(ForgeError, match="not a commit's hash"):
        await forge.contains("main", A)
    assert mock.requests == []


async def test_an_unchanged_list_is_not_sent_again(mock, forge):
    for _ in range(150):
        mock.open(A)
    first = await forge.open_pull_requests()
    mock.requests.clear()
    assert await forge.open_pull_requests() == first
    assert {request.status for request in mock.requests} == {304}
    mock.push(1, B)
    assert (await forge.open_pull_requests())[-1].head == B
