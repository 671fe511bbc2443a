"""The client for Gitea against a real one."""

import time

import pytest

from controllers.stack.forges import open_forge
from controllers.stack.forges.errors import ForgeError, NoSuchPullRequest
from controllers.stack.model.forge import CommitStatus, ForgeRepository
from tests.support.gitea import BOT_SCOPES
from tests.support.waiting import eventually

MARKER = "<!-- flumi -->"


@pytest.fixture
def repository(gitea):
    made = gitea.repository({"old.txt": "A line.\n" * 20})
    made.allow(gitea.outsider, "read")
    return made


@pytest.fixture
async def connect(gitea, repository):
    opened = []

    def connect(token=gitea.bot.token, path=repository.path):
        opened.append(open_forge(ForgeRepository("Gitea", gitea.api_url, path), token, ""))
        return opened[-1]

    yield connect
    for forge in opened:
        await forge.close()


@pytest.fixture
def forge(connect):
    return connect()


async def test_open_pull_requests_of_all_pages_come_newest_first(gitea, repository, forge):
    numbers = [repository.propose({"a": str(n)}) for n in range(gitea.page_size + 2)]
    repository.close(numbers.pop(0))
    found = await forge.open_pull_requests()
    assert [each.number for each in found] == numbers[::-1]
    assert found[0][1:5] == (repository.git("rev-parse", "HEAD"), "main", False, True)
    assert found[0] == await forge.pull_request(numbers[-1])


async def test_changed_files_are_complete_beyond_what_the_web_page_shows(repository, forge):
    # Gitea's page stops at 100 files, and at 1,000 lines of a file.
    files = {f"file-{n}": str(n) for n in range(105)} | {"big": "x\n" * 5000, 'ü "x': "odd"}
    repository.branch()
    repository.git("mv", "old.txt", "new.txt")
    repository.commit(files)
    repository.push()
    assert await forge.changed_files(repository.open()) == {*files, "old.txt", "new.txt"}


async def test_files_are_never_those_of_an_earlier_push(repository, forge):
    number = repository.propose({"a": "1"})
    repository.commit({"b": "2"})
    repository.push()
    assert await forge.changed_files(number) in (None, {"a", "b"})


async def test_a_fork_stays_a_fork_when_it_is_deleted(gitea, repository, forge):
    fork = repository.fork(gitea.outsider)
    number = fork.propose({"a": "1"})
    (found,) = await forge.open_pull_requests()
    assert found.is_from_fork
    await forge.set_status(found, CommitStatus("flumi", "failure", "From a fork"))
    assert repository.statuses(found.head) == [("flumi", "failure", "From a fork")]
    fork.ask("DELETE", "")
    assert (await forge.pull_request(number)).is_from_fork


async def test_a_readers_push_for_review_counts_as_a_fork(gitea, repository, forge):
    head = repository.commit({"a": "1"})
    number = repository.open_by_agit(gitea.outsider, topic="main")
    (found,) = await forge.open_pull_requests()
    assert (found.head, found.is_from_fork) == (head, True)
    assert await forge.changed_files(number) == {"a"}
    repository.merge(number)
    assert (await forge.pull_request(number)).is_from_fork


@pytest.mark.parametrize("style", ["merge", "squash", "rebase", "fast-forward-only"])
async def test_the_merge_commit_is_the_new_commit_of_the_base(repository, forge, style):
    number = repository.propose({"a": "1"})
    assert (await forge.pull_request(number)).merge_commit == ""
    repository.merge(number, style)
    repository.branch()
    merged = await forge.pull_request(number)
    assert (merged.is_open, merged.merge_commit) == (False, repository.git("rev-parse", "HEAD"))
    assert merged.merged_at == pytest.approx(time.time(), abs=60)


async def test_a_merged_pull_request_keeps_its_head_whatever_its_branch_does(repository, forge):
    number = repository.propose({"a": "1"})
    head = repository.head(number)
    repository.merge(number, "squash")
    later = repository.commit({"b": "2"})
    repository.push()
    eventually(lambda: repository.head(number) == later)
    assert (await forge.pull_request(number)).head == head
    repository.push(f":{repository.git('branch', '--show-current')}")
    merged = await forge.pull_request(number)
    assert (merged.head, merged.is_from_fork) == (head, False)


async def test_a_commit_contains_its_history_and_no_squashed_head(repository, forge):
    first = repository.git("rev-parse", "HEAD")
    number = repository.propose({"a": "1"})
    head = repository.head(number)
    squash = repository.merge(number, "squash")
    assert await forge.contains(squash, first)
    assert not await forge.contains(first, squash)
    assert not await forge.contains(squash, head)
    assert not await forge.contains(squash, "1" * 40)
    assert not await forge.contains("1" * 40, squash)


async def test_a_strangers_copy_of_the_marker_is_not_the_own_comment(gitea, repository, forge):
    number = repository.propose({"a": "1"})
    for _ in range(gitea.page_size + 1):
        repository.comment(number, f"{MARKER} copy", gitea.outsider)
    assert await forge.own_comment(number, MARKER) is None
    await forge.add_comment(number, f"{MARKER} first")
    await forge.add_comment(number, f"{MARKER} second")
    comment = await forge.own_comment(number, MARKER)
    await forge.edit_comment(number, comment.id, f"{MARKER} edited")
    assert repository.comments(number)[-2:] == [f"{MARKER} edited", f"{MARKER} second"]


async def test_a_mention_in_a_comment_notifies(gitea, repository, forge):
    number = repository.propose({"a": "1"})
    text = f"@{gitea.outsider.name}"
    assert f'href="{gitea.url}/{gitea.outsider.name}"' in repository.render(text)
    await forge.add_comment(number, text)
    eventually(lambda: repository.has_notified(gitea.outsider, number))


async def test_a_status_can_be_set_twice_and_is_cut(repository, forge):
    found = await forge.pull_request(repository.propose({"a": "1"}))
    states = ["pending", "pending", "success"]
    for state in states:
        await forge.set_status(found, CommitStatus("flumi", state, "x" * 300))
    assert repository.statuses(found.head) == [("flumi", state, "x" * 140) for state in states]


async def test_a_bad_token_and_wrong_names_are_told_apart(connect, forge):
    with pytest.raises(ForgeError, match="does not accept the token") as caught:
        await connect(token="0" * 40).open_pull_requests()
    assert caught.value.is_outage
    with pytest.raises(ForgeError, match="there is no repository"):
        await connect(path="root/other").open_pull_requests()
    with pytest.raises(NoSuchPullRequest):
        await forge.pull_request(1)


async def test_a_renamed_repository_has_moved(repository, forge):
    repository.ask("PATCH", "", {"name": f"{repository.folder.name}-renamed"})
    with pytest.raises(ForgeError, match="has moved"):
        await forge.open_pull_requests()


async def test_each_of_the_bots_scopes_is_needed(gitea, repository, connect):
    number = repository.propose({"a": "1"})

    async def use(forge):
        await forge.own_user()
        await forge.add_comment(number, "hello")
        found = await forge.pull_request(number)
        await forge.set_status(found, CommitStatus("flumi", "success", ""))

    for missing in BOT_SCOPES:
        user = gitea.with_token("bot", [scope for scope in BOT_SCOPES if scope != missing])
        with pytest.raises(ForgeError, match="lacks a right"):
            await use(connect(user.token))


def test_gitea_stays_on_loopback(gitea):
    assert gitea.addresses() == {"127.0.0.1"}
