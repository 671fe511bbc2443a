"""reconcile.fluxcd.io/requestedAt makes a Stack poll, and starts nothing unless git has moved."""

import time

import pytest

from fileserver.programs import REQUESTED_AT
from tests.support.cluster import unique
from tests.support.git import GitHost
from tests.support.projects import Gate, file_resource, project
from tests.support.servers import reply
from tests.support.waiting import eventually

# A Stack that waits for this gets as far as its source, and needs no pod.
NEVER_RUNS = {"prerequisites": [{"name": "missing"}]}


@pytest.fixture
def host(tmp_path, cleanup):
    return GitHost(tmp_path / "git", cleanup)


@pytest.fixture
def repository(host, tmp_path):
    """Its project writes the file `made`. No regular poll of it comes within a test."""
    made = host.repository()
    name = unique("project")

    def push(content):
        resources = {"file": file_resource(tmp_path / "made", content)}
        return made.commit(project(name=name, resources=resources))

    made.push = push
    made.first = push("one")
    made.spec = {"projectRepo": made.url, "branch": "main", "resyncFrequencySeconds": 3600}
    return made


def polls_of(host):
    return sum(request.command == "GET" for request in host.requests)


def ask(stacks, name):
    request = unique("webhook")
    changes = {"metadata": {"annotations": {REQUESTED_AT: request}}}
    stacks.cluster.call("PATCH", f"{stacks.path}/{name}", changes)
    return request


def answer_to(stacks, name, request):
    return stacks.when(name, lambda obj: obj["status"].get("lastHandledReconcileAt") == request)


def assert_a_request_changes_nothing(stacks, name):
    """The write that answers a request would also show a run that is due."""
    before = stacks.get(name)["status"]
    pod_before = stacks.pod(name)
    request = ask(stacks, name)
    assert answer_to(stacks, name, request) == before | {"lastHandledReconcileAt": request}
    assert uid_of(stacks.pod(name)) == uid_of(pod_before)


def uid_of(pod):
    return pod and pod["metadata"]["uid"]


def test_a_stack_without_a_pod_gets_one_only_once_its_branch_has_moved(stacks, host, repository):
    name = stacks.create(**repository.spec, workspaceReclaimPolicy="Delete")
    stacks.ready(name)
    eventually(lambda: stacks.pod(name) is None)
    repository.git("switch", "--create", "other")
    repository.push("from another branch")
    polls = polls_of(host)
    assert_a_request_changes_nothing(stacks, name)
    assert polls_of(host) == polls + 1

    repository.git("switch", "main")
    commit = repository.push("two")
    ask(stacks, name)
    stacks.reason(name, "ProcessingCompleted", commit)
    assert (stacks.content("made"), stacks.pulumi_runs()) == ("two", 2)


@pytest.mark.long
def test_a_failed_update_is_not_retried_early(stacks, repository):
    repository.commit(project(name=unique("project"), outputs={"a": "${absent}"}))
    name = stacks.create(**repository.spec)
    stacks.when(name, lambda obj: obj["status"].get("lastUpdate", {}).get("nextAttemptTime"))
    stacks.set_status(name, lastUpdate={"nextAttemptTime": "2999-01-01T00:00:00Z"})
    stacks.when(name, lambda obj: "2999" in str(obj["status"]["conditions"]))
    stacks.remove_pod(name)
    assert_a_request_changes_nothing(stacks, name)


@pytest.mark.long
def test_a_waiting_plan_is_not_made_again_and_can_still_be_approved(stacks, repository):
    name = stacks.create(**repository.spec, approval="Always", workspaceReclaimPolicy="Delete")
    plan = stacks.plan(name)
    eventually(lambda: stacks.pod(name) is None)
    assert_a_request_changes_nothing(stacks, name)
    stacks.flumi("approve", name, plan["id"])
    assert stacks.content("made") == "one"


@pytest.mark.long
def test_a_drift_check_goes_on(stacks, repository):
    name = stacks.create(**repository.spec)
    deployed = stacks.ready(name)
    (stacks.folder / "made").unlink()
    gate = Gate(stacks.folder / "made")
    stacks.annotate(name, drift_request="now")
    with gate.reached():
        check = stacks.in_flight(name)["currentUpdate"]
        assert_a_request_changes_nothing(stacks, name)
    status = stacks.when(name, lambda obj: "currentUpdate" not in obj["status"])
    assert (status["lastCheck"]["name"], status["lastCheck"]["state"]) == (
        check["name"],
        "succeeded",
    )
    assert status["lastUpdate"] == deployed["lastUpdate"]


def test_a_burst_for_many_stacks_shares_one_poll_a_second(stacks, host, repository):
    names = [stacks.create(**repository.spec, **NEVER_RUNS) for _ in range(10)]
    for name in names:
        stacks.reason(name, "PrerequisiteNotSatisfied")
    polls = polls_of(host)
    began = time.monotonic()
    last_requests = {name: ask(stacks, name) for name in names * 5}
    for name, request in last_requests.items():
        answer_to(stacks, name, request)
    assert 1 <= polls_of(host) - polls <= 1 + (time.monotonic() - began)
    assert not any(map(stacks.pod, names))


@pytest.mark.long
def test_a_request_for_one_stack_shows_the_push_to_all_that_share_its_poll(stacks, repository):
    named = stacks.create(**repository.spec, **NEVER_RUNS)
    other = stacks.create(**repository.spec)
    stacks.ready(other)
    commit = repository.push("two")
    ask(stacks, named)
    stacks.reason(other, "ProcessingCompleted", commit)
    assert stacks.content("made") == "two"


def test_a_request_to_run_ends_a_hosts_pause_and_answers_a_waiting_webhook(
    stacks, host, repository
):
    host.intercept = lambda handler: reply(handler, 429, Retry_After=900) or True
    name = stacks.create(**repository.spec, **NEVER_RUNS)
    stacks.reason(name, "SourceUnreachable", "HTTP 429")
    host.intercept = lambda _: False
    request = ask(stacks, name)
    stacks.request(name)
    answer_to(stacks, name, request)
    stacks.reason(name, "PrerequisiteNotSatisfied")
    assert polls_of(host) == 2


def test_a_stack_with_nothing_to_poll_only_answers(stacks, host, repository):
    pinned = {"projectRepo": repository.url, "commit": repository.first}
    names = {
        stacks.as_if_deployed(stacks.program()): "ProcessingCompleted",
        stacks.create(**pinned, **NEVER_RUNS): "PrerequisiteNotSatisfied",
        stacks.create(**repository.spec, suspend=True): "Suspended",
    }
    for name, reason in names.items():
        stacks.reason(name, reason)
        assert_a_request_changes_nothing(stacks, name)
    assert host.requests == []


@pytest.mark.long
def test_requests_that_come_faster_than_polls_do_not_hold_a_run_back(stacks, host, repository):
    def ask_during_each_poll(handler):
        if handler.command == "GET":
            ask(stacks, name)

    name = stacks.create(**repository.spec)
    stacks.ready(name)
    commit = repository.push("two")
    host.intercept = ask_during_each_poll
    ask(stacks, name)
    stacks.reason(name, "ProcessingCompleted", commit)
    assert "lastHandledReconcileAt" not in stacks.get(name)["status"]
    host.intercept = lambda _: False
    assert answer_to(stacks, name, ask(stacks, name))["lastUpdate"]["state"] == "succeeded"
