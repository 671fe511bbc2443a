"""Pull requests on a real Gitea, from their plans to the results of their runs."""

import re
from contextlib import ExitStack

import pytest

from agent.git.access import Access
from agent.git.remote import Remote
from agent.git.urls import parse_url
from tests.support import install
from tests.support.previews import deployed, files_project, poll_now, preview_pods, previews_of
from tests.support.stacks import stacks_in
from tests.support.waiting import eventually


class Team:
    """A repository with the Stacks `web` and `data`. Only `web` lets its values be shown."""

    def __init__(self, gitea, stacks, cleanup):
        self.gitea = gitea
        self.stacks = stacks
        self._cleanup = cleanup
        self.manager = install.shipped_manager(stacks.namespace, cleanup)
        self.repository = gitea.repository(self.web() | self.data())
        stacks.secret("git", username=gitea.author.name, password=gitea.author.token)
        stacks.secret("forge", token=gitea.bot.token + "\n")

    def web(self, **changes):
        contents = {"first": "one", "last": "one"} | changes
        contents = {name: content for name, content in contents.items() if content}
        return {"web/Pulumi.yaml": files_project("web", self.stacks.folder, **contents)}

    def data(self, table="one"):
        return {"data/Pulumi.yaml": files_project("data", self.stacks.folder, table=table)}

    def create(self, name, secret="forge", **settings):
        settings |= {"forge": "Gitea", "token": {"name": secret, "key": "token"}}
        self.stacks.create(
            name=name,
            projectRepo=self.repository.url,
            branch="main",
            repoDir=name,
            paths=[],
            gitAuthSecret="git",
            approval="Always",
            resyncFrequencySeconds=3600,
            pullRequests={"sameCredentials": True} | settings,
        )

    def restart_manager(self, meanwhile):
        self.manager.stop()
        result = meanwhile()
        self.manager = install.shipped_manager(self.stacks.namespace, self._cleanup)
        return result

    def comment(self, number, *words):
        """Return the pull request's only comment, once it has all of those words."""

        def found():
            comments = self.repository.comments(number)
            assert len(comments) <= 1
            if comments and all(each in comments[0] for each in words):
                return comments[0]
            return None

        poll_now(self.stacks, "web", "data")
        try:
            return eventually(found, seconds=120)
        except AssertionError:
            raise AssertionError(self.repository.comments(number)) from None

    def status(self, commit, words):
        """Return the state of the commit's status, once its description starts with the words."""

        def found():
            statuses = self.repository.statuses(commit)
            return statuses and statuses[-1][2].startswith(words) and statuses[-1][1]

        return eventually(found)

    def approve(self, comment):
        (command,) = re.findall(r"`flumi (approve [^`]+)`", comment)
        self.stacks.flumi(*command.split())
        return command.split()[2]

    def previews(self, number):
        return [each for each in previews_of(self.stacks) if each["spec"]["pullRequest"] == number]


@pytest.fixture(scope="module")
def team(cluster, gitea, tmp_path_factory):
    namespace = install.in_one_namespace(cluster, rbac={"gitSecrets": True})
    with ExitStack() as cleanup, stacks_in(namespace, tmp_path_factory.mktemp("team")) as stacks:
        team = Team(gitea, stacks, cleanup)
        team.create("web", showValues=True)
        team.create("data")
        for name in ("web", "data"):
            stacks.flumi("approve", name, stacks.plan(name)["id"])
        yield team
        assert gitea.bot.token not in team.manager.log_text()


@pytest.mark.timeout(600)
def test_pull_requests_from_opening_to_deployment(team):
    """The steps build on each other, as the pull requests of one day do."""
    repository = team.repository
    stacks = team.stacks

    # A pull request is opened. It changes the files of one Stack.
    first = repository.propose(team.web(first="two"))
    comment = team.comment(first, "flumi approve web")
    assert '- content: "one"\n  + content: "two"' in comment
    assert "/data" not in comment
    assert team.status(repository.head(first), "Passed: 1 change") == "success"
    (outdated,) = re.findall(r"flumi approve web (\w+)", comment)

    # A push makes a new plan, and users' text in it stays text.
    hostile = f"@{team.gitea.outsider.name} #1 </details> ``` [a](http://127.0.0.1:1/) <img src=x>"
    head = repository.commit(team.web(first=hostile, **{f"@{team.gitea.outsider.name}": "new"}))
    repository.push()
    repository.allow(team.gitea.outsider, "read")
    eventually(lambda: repository.head(first) == head)
    comment = team.comment(first, head[:12], "flumi approve web")
    assert re.findall(r"<a |<img|</details>", repository.render(comment)) == []
    assert "current preview" in stacks.flumi("approve", "web", outdated, status=1).stderr
    approved_first = team.approve(comment)

    # A second pull request changes both Stacks, and deletes a resource.
    second = repository.propose(team.web(last=None) | team.data("a private value"))
    comment = team.comment(second, "flumi approve web", "flumi approve data")
    assert comment.index("/web`: Planned, with destructive steps") < comment.index("/data`")
    assert "a private value" not in comment
    assert team.status(repository.head(second), "Destructive: 1 destructive step") == "success"
    approved_second = team.approve(comment[: comment.index("/data`")])

    # The base moves, outside both Stacks. The first is squashed while no manager runs.
    repository.branch("main")
    repository.commit({"README.md": "Moved.\n"})
    repository.push()
    merge = team.restart_manager(meanwhile=lambda: repository.merge(first, "squash"))
    deployed(stacks, "web", merge)
    assert stacks.content("first") == hostile
    assert stacks.records("web")[0]["approval"] == approved_first
    team.comment(first, f"merged as `{merge[:12]}`", "/web`: Deployed", approved_first)
    eventually(lambda: not team.previews(first))
    assert not repository.has_notified(team.gitea.outsider, first)

    # That has changed the state. The second is planned again, with no false delete.
    comment = team.comment(second, f"merged into `{merge[:12]}`", "flumi approve web")
    assert re.findall(r"\*\*delete\*\* \S+ `(\S+)`", comment) == ["last"]
    assert approved_second not in comment

    # Its approval was for the earlier plan, so after the merge its plans wait.
    repository.merge(second)
    comment = team.comment(second, f"It is not plan `{approved_second}`", "/data`: A plan waits")
    assert stacks.content("last") == "one"
    team.approve(comment[: comment.index("/data`")])
    stacks.flumi("reject", "data", stacks.plan("data")["id"])
    team.comment(second, "/web`: Deployed", "/data`: Rejected")
    assert (stacks.content("last"), stacks.content("table")) == (None, "one")
    eventually(lambda: not (team.previews(second) or preview_pods(stacks)))


def test_a_fork_is_previewed_only_at_the_commit_that_a_person_names(team):
    user = team.gitea.user()
    team.repository.allow(user, "read")
    fork = team.repository.fork(user)
    number = fork.propose(team.data("from a fork"))
    head = team.repository.head(number)
    comment = team.comment(number, "The commit is from a fork")
    assert team.status(head, "Waiting for a person") == "pending"
    assert team.previews(number) == []
    by_name = team.stacks.flumi("preview", "data", f"--revision=pull/{number}/head", status=1)
    assert "has no branch or tag" in by_name.stdout

    (command,) = re.findall(r"`flumi (preview [^`]+)`", comment)
    assert '"one" => "from a fork"' in team.stacks.flumi(*command.split()).stdout
    team.comment(number, "flumi approve data")

    pushed = fork.commit(team.data("not looked at"))
    fork.push()
    eventually(lambda: team.repository.head(number) == pushed)
    team.comment(number, f"--revision {pushed}")
    eventually(lambda: not team.previews(number))
    team.repository.close(number)


def test_closing_ends_the_previews_and_the_approval_and_reopening_starts_again(team):
    def standing():
        early = team.stacks.get("data")["status"].get("earlyApprovals", ())
        return [each["plan"] for each in early if not each.get("withdrawn")]

    number = team.repository.propose(team.data("closed"))
    plan = team.approve(team.comment(number, "flumi approve data"))
    assert standing() == [plan]

    team.repository.close(number)
    team.comment(number, "The pull request is closed")
    eventually(lambda: not team.previews(number))
    assert standing() == []

    team.repository.reopen(number)
    team.approve(team.comment(number, f"flumi approve data {plan}"))
    team.stacks.flumi("reject", "data", plan)
    team.approve(team.comment(number, "Its approval was withdrawn"))
    assert standing() == [plan]
    team.repository.close(number)


def test_the_status_never_passes_for_a_stack_that_another_token_looks_after(team):
    """The Stack `broken` has no project, so each of its previews fails."""
    gitea = team.gitea
    stacks = team.stacks
    other_user = gitea.user()
    team.repository.allow(other_user, "write")
    stacks.secret("other", token=other_user.token)
    team.create("broken", secret="other")
    number = team.repository.propose({"README.md": "For no Stack with a project.\n"})
    head = team.repository.head(number)
    team.comment(number, "/broken`: The preview has failed")
    assert team.status(head, "Failed") == "failure"

    team.repository.ask("DELETE", f"collaborators/{other_user.name}")
    poll_now(stacks, "broken")
    assert team.status(head, "Waiting for a Stack whose token does not work") == "pending"
    assert "success" not in [state for _, state, _ in team.repository.statuses(head)]
    assert eventually(lambda: stacks.namespace.events("broken", "ForgeFailed"))
    assert stacks.namespace.events("web", "ForgeFailed") == []
    stacks.delete("broken")
    team.repository.close(number)


def test_the_forge_tells_what_a_commit_changes_without_sending_its_files(gitea):
    repository = gitea.repository({"a/file": "one", "b/file": "one"})
    commits = (repository.commit({"a/file": "two"}), repository.commit({"b/file": "two"}))
    repository.push()
    login = {"GIT_USERNAME": gitea.author.name, "GIT_PASSWORD": gitea.author.token}
    remote = Remote(parse_url(repository.url), Access.from_variables(login))
    assert remote.changed_files(commits, 20) == {"b/file"}
