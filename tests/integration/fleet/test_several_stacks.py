"""Commands that act on several Stacks. The tests answer in the manager's place."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fleet import Fleet, ago, ready, status_with, with_plan
from tests.support.waiting import eventually

FIXED_SOURCE = {"projectRepo": "https://127.0.0.1:1/infra.git", "commit": "a" * 40}


@pytest.fixture(scope="module")
def outcomes(cluster):
    fleet = Fleet(cluster.namespace())
    fleet.add("broken", status_with("UpdateConflict", holds="Stalled"), **FIXED_SOURCE)
    fleet.add("done", ready(), {"team": "a"}, **FIXED_SOURCE)
    fleet.add("waiting", with_plan("AwaitingApproval", "c0ffee"), {"team": "a"}, **FIXED_SOURCE)
    return fleet


@pytest.mark.parametrize(
    ("arguments", "status", "reported", "errors"),
    [
        (["done"], 0, ["done"], []),
        (["-l", "team=a"], 2, ["done", "waiting"], []),
        (["--all"], 1, ["done", "waiting"], ["broken"]),
        (["absent", "done"], 1, ["done"], ["absent"]),
    ],
)
def test_wait_reports_every_stack_and_exits_with_the_worst_outcome(
    outcomes, arguments, status, reported, errors
):
    def names_in(text):
        return sorted(line.split("/")[1].split()[0].rstrip(":") for line in text.splitlines())

    done = outcomes.flumi("wait", *arguments, status=status)
    assert (names_in(done.stdout), names_in(done.stderr)) == (reported, errors)


def test_a_selector_that_matches_nothing_is_a_failure(outcomes):
    assert "there is no Stack in" in outcomes.flumi("wait", "-l", "team=b", status=1).stderr


def answer_drift_requests(fleet, counts_by_name):
    """Answer only once all have been asked, which shows that they are checked at the same time."""

    def request_of(name):
        return fleet.get(name)["metadata"].get("annotations", {}).get("pulumi.com/drift-request")

    eventually(lambda: all(map(request_of, counts_by_name)))
    for name, counts in counts_by_name.items():
        drift = {"run": "drift-1", "time": ago(0), "request": request_of(name), "counts": counts}
        fleet.set_status(name, {"drift": drift})


@pytest.mark.parametrize(("flag", "status"), [("--selector=team=a", 2), ("--all", 1)])
def test_drift_checks_the_others_if_one_stack_cannot_be_checked(fleet, flag, status):
    fleet.add("broken", status_with("UpdateConflict", holds="Stalled"))
    counts = {"changed": {"update": 1}, "clean": {}}
    for name in counts:
        fleet.add(name, labels={"team": "a"})
    with ThreadPoolExecutor(1) as thread:
        thread.submit(answer_drift_requests, fleet, counts)
        done = fleet.flumi("drift", flag, "-ojson", "--timeout=30s", status=status)
    assert [found["counts"] for found in json.loads(done.stdout)] == list(counts.values())
    assert ("broken is Stalled" in done.stderr) == (status == 1)


def test_a_stack_that_a_window_holds_is_checked_only_if_it_has_deployed(fleet):
    fleet.add("new", with_plan("AwaitingWindow", "1"))
    fleet.add("deployed", with_plan("AwaitingWindow", "2", lastUpdate={"state": "succeeded"}))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(answer_drift_requests, fleet, {"deployed": {}})
        done = fleet.flumi("drift", "--all", "--timeout=30s", status=1)
    assert done.stdout.endswith("/deployed: no drift.\n")
    assert "/new is AwaitingWindow" in done.stderr


def test_a_refresh_is_asked_for_in_the_same_patch_as_the_run(fleet, link):
    def requests():
        annotations = fleet.get("site")["metadata"]["annotations"]
        return [annotations[f"pulumi.com/{kind}-request"] for kind in ("reconciliation", "refresh")]

    fleet.add("site")
    fleet.flumi("reconcile", "site", "--refresh", "--no-wait", f"--kubeconfig={link.kubeconfig}")
    assert link.count("PATCH", "/stacks/site") == 1
    run, refresh = requests()

    fleet.flumi("reconcile", "site", "--no-wait")
    assert requests()[0] != run
    assert requests()[1] == refresh
