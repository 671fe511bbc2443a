"""Stacks that deploy from a real git host, under a manager that has only the chart's rights."""

import json
import shlex
from pathlib import Path

import psutil
import pytest

from tests.support import install
from tests.support.cluster import unique
from tests.support.commands import ROOT
from tests.support.git import GitHost
from tests.support.github_app import APP_ID, INSTALLATION_ID, TOKEN, GitHubApp
from tests.support.projects import file_resource, project
from tests.support.sshd import SshHost
from tests.support.stacks import stacks_in
from tests.support.waiting import eventually

PASSWORD = "planted-git-password"
# A Stack that waits for this gets as far as its source, and needs no pod.
NEVER_RUNS = {"prerequisites": [{"name": "missing"}]}


@pytest.fixture(scope="module")
def allowed_namespace(cluster):
    with install.managed_namespace(cluster, rbac={"gitSecrets": True}) as namespace:
        yield namespace


@pytest.fixture
def allowed(allowed_namespace, tmp_path):
    """Stacks whose manager may read their git Secrets."""
    with stacks_in(allowed_namespace, tmp_path) as stacks:
        yield stacks


@pytest.fixture
def host(tmp_path, cleanup):
    return GitHost(tmp_path / "git", cleanup)


@pytest.fixture
def repository(host, tmp_path):
    """Its project is in infra/app, and copies the file `text` at the top to the file `made`."""
    made = host.repository()
    resources = {"file": file_resource(tmp_path / "made", {"fn::readFile": "./link"})}
    (made.folder / "infra/app").mkdir(parents=True)
    (made.folder / "infra/app/link").symlink_to("../../text")
    text = project(name=unique("project"), resources=resources)["Pulumi.yaml"]
    made.first = made.commit({"infra/app/Pulumi.yaml": text, "text": "one"})
    made.spec = {"projectRepo": made.url, "repoDir": "infra/app", "branch": "main"}
    return made


def secret_with(stacks, **values):
    stacks.secret(name := unique("git"), **values)
    return name


def from_secret(name, key):
    return {"type": "Secret", "secret": {"name": name, "key": key}}


def deployed_at(stacks, name, commit):
    stacks.reason(name, "ProcessingCompleted", f"deployed revision {commit}")
    return stacks.ready(name)["lastUpdate"]


def all_that_shows(stacks, name):
    """Return the status, the pod, the Events, the logs, and the agent's process and files."""
    agent = stacks.agent_process(name)
    share, logs = Path(agent.cwd()), stacks.cluster.sandbox.logs
    files = [*logs.glob("*.log"), share / "source/.git/config", share / "source/.flumi-files.json"]
    events = stacks.cluster.call("GET", f"{stacks.namespace.core}/events")
    objects = (stacks.get(name)["status"], stacks.pod(name), events, agent.environ())
    return json.dumps(objects) + "".join(file.read_text(errors="replace") for file in files)


def test_a_private_branch_is_deployed_followed_on_its_warm_pod_and_destroyed(
    allowed, host, repository
):
    host.login, secret = f"me:{PASSWORD}", secret_with(allowed, user="me", word=PASSWORD)
    basic = {"userName": from_secret(secret, "user"), "password": from_secret(secret, "word")}
    name = allowed.create(**repository.spec, shallow=True, gitAuth={"basicAuth": basic})
    first = deployed_at(allowed, name, repository.first)
    assert (first["lastSuccessfulCommit"], allowed.content("made")) == (repository.first, "one")
    share = Path(allowed.agent_process(name).cwd())
    assert (share / "workspace").resolve() == share / "source/infra/app"

    forced = repository.commit({"text": "rewritten"}, "--amend")
    allowed.edit(name, refresh=False)
    assert deployed_at(allowed, name, forced)["podUid"] == first["podUid"]
    assert allowed.content("made") == "rewritten"
    assert PASSWORD not in all_that_shows(allowed, name)

    host.is_answering.clear()
    allowed.delete(name)
    allowed.gone(name)
    assert allowed.content("made") is None
    assert not allowed.namespace.events(name, "DestroyWithoutSource")


def test_a_login_in_the_url_needs_no_role_and_shows_nowhere(stacks, host, repository):
    host.login = f"me:{PASSWORD}"
    url = repository.url.replace("://", f"://{host.login}@")
    name = stacks.create(**repository.spec | {"projectRepo": url})
    deployed_at(stacks, name, repository.first)
    assert PASSWORD not in all_that_shows(stacks, name) + stacks.flumi_get(name)
    eventually(lambda: "holds a login" in str(stacks.namespace.events(name, "SpecWarning")))


def test_a_fixed_commit_is_deployed_over_ssh_without_the_role(
    stacks, repository, tmp_path, cleanup
):
    sshd = SshHost(tmp_path / "ssh", cleanup)
    key = sshd.new_user_key(PASSWORD)
    secret = secret_with(stacks, sshPrivateKey=key, password=PASSWORD, known_hosts=sshd.known_hosts)
    repository.commit({"text": "newer"})
    spec = {"projectRepo": sshd.url_of(repository), "branch": None, "commit": repository.first}
    name = stacks.create(**repository.spec | spec, gitAuthSecret=secret, shallow=True)
    deployed_at(stacks, name, repository.first)
    shown = all_that_shows(stacks, name)
    assert (stacks.content("made"), PASSWORD in shown, "PRIVATE KEY" in shown) == (
        "one",
        False,
        False,
    )


@pytest.mark.long
def test_a_github_app_is_polled_and_a_push_is_deployed_unasked(allowed, host, repository):
    app = GitHubApp(host)
    values = {"appID": APP_ID, "installationID": INSTALLATION_ID, "privateKey": app.private_key}
    secret = secret_with(allowed, **values)
    auth = {"githubApp": {key: from_secret(secret, key) for key in values}}
    name = allowed.create(**repository.spec, gitAuth=auth)
    first = deployed_at(allowed, name, repository.first)
    assert (
        deployed_at(allowed, name, repository.commit({"text": "two"}))["podUid"] == first["podUid"]
    )
    assert app.tokens_given == 1  # Only the manager has the key, and it shares its token.
    assert TOKEN not in all_that_shows(allowed, name)


@pytest.mark.long
def test_a_project_with_a_submodule_stalls_until_the_advice_is_followed(stacks, repository):
    repository.submodule("infra/app/vendor")
    repository.submodule("docs/theme")
    commit = repository.commit({})
    name = stacks.create(**repository.spec)
    message = stacks.reason(name, "SourceIncomplete", "'infra/app/vendor' is a submodule")
    assert 'add ["/infra/app/vendor"] to spec.unreadPaths' in message
    assert stacks.content("made") is None
    stacks.edit(name, unreadPaths=["/infra/app/vendor"])
    deployed_at(stacks, name, commit)
    eventually(lambda: "docs/theme" in str(stacks.namespace.events(name, "FilesOmitted")))


@pytest.mark.long
def test_pulumi_runs_by_hand_for_a_suspended_stack_that_never_ran(stacks, repository):
    name = stacks.create(**repository.spec, suspend=True)
    stacks.reason(name, "Suspended")
    assert '"deployment"' in stacks.flumi("pulumi", name, "--", "stack", "export").stdout
    stacks.reason(name, "Suspended")


def test_without_the_role_the_condition_has_the_command_that_grants_it(
    stacks, host, repository, cleanup
):
    host.login = f"git:{PASSWORD}"
    auth = {"accessToken": from_secret(secret_with(stacks, token=PASSWORD), "token")}
    name = stacks.create(**repository.spec, **NEVER_RUNS, gitAuth=auth)
    message = stacks.reason(name, "SourceUnavailable", "may not read the Secret")
    assert host.requests == []
    stacks.follow_advice(message, "create rolebinding")
    binding = shlex.split(message.partition("`")[2])[3]
    cleanup.callback(stacks.namespace.kubectl, "delete", "rolebinding", binding)
    stacks.reason(name, "PrerequisiteNotSatisfied")


def test_a_wrong_password_stalls_until_the_secret_is_mended(allowed, host, repository):
    host.login, secret = "me:right", unique("git")
    name = allowed.create(**repository.spec, **NEVER_RUNS, gitAuthSecret=secret)
    allowed.reason(name, "SourceUnavailable", f"Secret {secret} does not exist")
    allowed.secret(secret, username="me", password=PASSWORD)
    assert PASSWORD not in allowed.reason(name, "SourceUnavailable", "refuses the credentials")
    allowed.change_secret(secret, password="right")
    allowed.request(name)
    allowed.reason(name, "PrerequisiteNotSatisfied")


def test_a_rotated_ssh_key_is_read_again_at_each_poll(allowed, repository, tmp_path, cleanup):
    sshd = SshHost(tmp_path / "ssh", cleanup)
    secret = secret_with(allowed, key=sshd.new_user_key())
    auth = {"sshAuth": {"sshPrivateKey": from_secret(secret, "key")}}
    spec = repository.spec | {"projectRepo": sshd.url_of(repository)}
    name = allowed.create(**spec, **NEVER_RUNS, gitAuth=auth)
    allowed.reason(name, "SourceUnavailable", sshd.fingerprint)
    rotated = sshd.new_user_key()
    for change, reason, words in (
        ({"known_hosts": sshd.known_hosts}, "SourceUnavailable", "refuses the SSH key"),
        ({"key": rotated}, "PrerequisiteNotSatisfied", ""),
    ):
        allowed.change_secret(secret, **change)
        allowed.request(name)
        allowed.reason(name, reason, words)


def test_a_deleted_branch_stalls_its_stack(stacks, repository):
    repository.git("branch", "next")
    name = stacks.create(**repository.spec | {"branch": "next"}, **NEVER_RUNS)
    stacks.reason(name, "PrerequisiteNotSatisfied")
    repository.git("branch", "--delete", "next")
    stacks.request(name)
    stacks.reason(name, "SourceUnavailable", 'has no branch or tag "next"')


def test_a_deleted_branch_does_not_turn_into_a_tag_of_its_name(stacks, repository):
    repository.git("tag", "v1")
    repository.commit({"text": "two"})
    repository.git("branch", "v1")
    name = stacks.create(**repository.spec | {"branch": "v1"}, **NEVER_RUNS)
    stacks.reason(name, "PrerequisiteNotSatisfied")
    repository.git("branch", "--delete", "v1")
    stacks.namespace.kubectl("annotate", "stack", name, "reconcile.fluxcd.io/requestedAt=now")
    stacks.reason(name, "SourceUnavailable", 'write "refs/tags/v1" in place of "v1"')
    assert stacks.get(name)["status"]["lastHandledReconcileAt"] == "now"
    stacks.edit(name, branch="refs/tags/v1")
    stacks.reason(name, "PrerequisiteNotSatisfied")
    assert stacks.get(name)["status"]["followedRef"] == "refs/tags/v1"


def test_a_host_that_hangs_delays_no_other(stacks, repository, cleanup):
    hanging = GitHost(repository.folder.parent, cleanup)
    hanging.is_answering.clear()
    for number in range(10):
        stacks.create(**repository.spec | {"projectRepo": f"{hanging.url}/{number}"})
    eventually(lambda: len(hanging.requests) == 8)
    stacks.reason(stacks.create(**repository.spec, **NEVER_RUNS), "PrerequisiteNotSatisfied")
    assert len(hanging.requests) == 8  # So none of those calls has ended meanwhile.


@pytest.mark.long
def test_an_outage_shows_and_passes_by_itself(stacks, host, repository):
    host.intercept = lambda handler: handler.send_error(503) or True
    name = stacks.create(**repository.spec, **NEVER_RUNS)
    stacks.reason(name, "SourceUnreachable", "HTTP 503")
    host.intercept = lambda _: False
    stacks.reason(name, "PrerequisiteNotSatisfied")


def test_the_manager_loads_a_git_library_only_once_a_stack_polls(
    own_stacks, start_manager, host, repository
):
    manager = start_manager("--controllers=program,stack").ready()

    def has_library():
        maps = psutil.Process(manager.process.pid).memory_maps()
        return any("dulwich" in each.path for each in maps)

    name = own_stacks.create(**repository.spec, **NEVER_RUNS, suspend=True)
    own_stacks.reason(name, "Suspended")
    assert (has_library(), host.requests) == (False, [])
    own_stacks.edit(name, suspend=False)
    own_stacks.reason(name, "PrerequisiteNotSatisfied")
    assert has_library()


@pytest.mark.long
def test_the_git_example_deploys(allowed, host, repository):
    host.login = "git:replace-me"
    example = (ROOT / "examples/git-stack.yaml").read_text()
    example = example.replace("https://git.example.com/platform/infrastructure.git", repository.url)
    allowed.namespace.kubectl("apply", "--validate=strict", "-f", "-", input=example)
    deployed_at(allowed, "from-git", repository.first)
