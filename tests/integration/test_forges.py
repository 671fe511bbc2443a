"""Pull requests on the mocks of GitHub and GitLab, with a real manager, git and Pulumi."""

import json
import re

import pytest

from controllers.api.pull_requests import MAX_AUTOMATIC_PREVIEWS
from tests.support.cluster import unique
from tests.support.forges import GitHubMock, GitLabMock
from tests.support.git import GitHost
from tests.support.previews import deployed, files_project, poll_now, preview_pods, previews_of
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture
def stacks(own_stacks, start_manager):
    own_stacks.manager = start_manager(WITH_STACKS, "--max-workspaces=1").ready()
    return own_stacks


@pytest.fixture
def repository(tmp_path, cleanup):
    made = GitHost(tmp_path / "git", cleanup).repository("team/infrastructure.git")
    made.write = lambda text: made.commit({"Pulumi.yaml": files_project("app", tmp_path, a=text)})
    made.write("one")
    return made


def create(stacks, repository, forge, token=None, **spec):
    stacks.secret(secret := unique("forge"), token=token or forge.token)
    settings = {"forge": forge.forge, "apiURL": forge.api_url, "sameCredentials": True}
    settings["token"] = {"name": secret, "key": "token"}
    spec |= {"projectRepo": repository.url, "branch": "main", "resyncFrequencySeconds": 3600}
    return stacks.create(pullRequests=settings, **spec)


def comment_with(forge, number, words):
    (comment,) = eventually(
        lambda: words in "".join(forge.comments(number)) and forge.comments(number), 90
    )
    return comment


@pytest.mark.parametrize("mock", [GitHubMock, GitLabMock])
def test_a_plan_is_shown_approved_and_deployed_by_a_later_commit(mock, stacks, repository, cleanup):
    forge = mock(cleanup)
    name = create(stacks, repository, forge, paths=[])
    stacks.ready(name)
    stacks.edit(name, approval="Always")
    stacks.ready(name)
    repository.git("checkout", "-b", "feature")
    number = forge.open(head := repository.write("two"), files=["Pulumi.yaml"])
    poll_now(stacks, name)
    (command,) = re.findall(
        r"`flumi (approve [^`]+)`", comment_with(forge, number, "flumi approve")
    )
    eventually(lambda: forge.statuses(head)[-1] == ("flumi/main", "success", "Passed: 1 change"))
    stacks.flumi(*command.split())

    repository.git("checkout", "main")
    repository.git("merge", "--squash", "feature")
    merge = repository.commit({})
    later = repository.commit({})
    forge.contains = lambda commit, ancestor: ancestor == merge and commit in (merge, later)
    forge.merge(number, merge)
    poll_now(stacks, name)
    assert f"at `{later[:12]}`: 1 to update" in comment_with(forge, number, ": Deployed")
    assert stacks.content("a") == "two"
    eventually(lambda: not previews_of(stacks))


def test_neither_200_pull_requests_nor_a_dead_forge_hold_a_deployment_up(
    stacks, repository, cleanup
):
    forge = GitLabMock(cleanup)
    name = create(stacks, repository, forge)
    stacks.ready(name)
    repository.git("checkout", "-b", "feature")
    head = repository.write("proposed")
    repository.git("checkout", "main")
    numbers = [forge.open(head) for _ in range(200)]
    poll_now(stacks, name)
    comment_with(forge, numbers[0], "Only the newest 50 pull requests")
    previewed = {each["spec"]["pullRequest"] for each in previews_of(stacks)}
    assert previewed == set(numbers[-MAX_AUTOMATIC_PREVIEWS:])
    eventually(lambda: preview_pods(stacks))
    warm_pod = stacks.pod(name)["metadata"]["uid"]

    forge.is_down = True
    commit = repository.write("two")
    poll_now(stacks, name)
    assert deployed(stacks, name, commit)["lastUpdate"]["podUid"] == warm_pod
    states = [each["status"]["state"] for each in previews_of(stacks)]
    assert states.count("Running") <= 1
    assert states.count("Waiting") >= 40
    event, *_ = eventually(lambda: stacks.namespace.events(name, "ForgeFailed"))
    assert "HTTP 503" in event["message"]
    stored = json.dumps([event, stacks.get(name), previews_of(stacks), preview_pods(stacks)])
    assert forge.token not in stored + stacks.manager.log_text()
    stacks.edit(name, pullRequests=None)
    eventually(lambda: not (previews_of(stacks) or preview_pods(stacks)))


def test_stacks_share_one_poll_and_comment_unless_their_token_is_wrong(stacks, repository, cleanup):
    forge = GitLabMock(cleanup)
    number = forge.open(repository.git("rev-parse", "HEAD"), fork=True)
    never_runs = {"prerequisites": [{"name": "missing"}]}
    names = [create(stacks, repository, forge, **never_runs) for _ in range(2)]
    intruder = create(stacks, repository, forge, "a-wrong-token", **never_runs)
    for name in names:
        comment_with(forge, number, f"{name}`: Not previewed\n")
    comment_with(forge, number, f"{intruder}`: Not previewed, because its token does not work")
    (event,) = eventually(lambda: stacks.namespace.events(intruder, "ForgeFailed"))
    assert "a-wrong-token" not in event["message"]

    def lists():
        return [each.status for each in forge.requests if "state=opened" in each.path]

    def poll():
        before = len(lists())
        poll_now(stacks, *names)
        return eventually(lambda: lists()[before:])

    eventually(lambda: poll() == [304])  # The comment itself has changed the list once.
    assert previews_of(stacks) == []

    for name in (intruder, *names):
        stacks.delete(name)
    comment_with(forge, number, "changes no Stack")
