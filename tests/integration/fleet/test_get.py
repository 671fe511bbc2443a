"""The columns of `flumi get`, and its flags --state and --watch."""

import json
import subprocess

import pytest

from tests.support.commands import FLUMI
from tests.support.fleet import ready, rows_of, status_with
from tests.support.waiting import eventually

STALLED = status_with("UpdateConflict", holds="Stalled")


def test_a_row_has_the_branch_the_folder_the_drift_and_the_rollback(company):
    (row,) = company.web.rows("get", "stack", "site")
    assert (row["BRANCH"], row["FOLDER"], row["DRIFT"]) == ("main", "apps/site", "1 gone")
    assert row["REVISION"] == "aaaaaaaaaaaa (rolled back)"


def test_a_stack_that_waits_shows_for_how_long(company):
    waited = {row["NAME"]: row["WAITED"] for row in company.web.rows("get", "stacks")}
    assert waited == {"cdn": "3h", "mail": "3d", "dns": "-", "site": "-"}


def test_a_stack_that_a_window_holds_shows_the_next_opening(company):
    (row,) = company.data.rows("get", "stacks")
    assert (row["STATE"], row["WAITED"]) == ("AwaitingWindow", "5h")
    assert row["WINDOW"] == "holiday, until 2099-01-04T08:00:00Z"
    assert "BRANCH" not in row


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--state=stalled"], ["mail"]),
        (["--state=Rejected,AwaitingApproval"], ["cdn", "dns"]),
        (["--state=Drifted", "--state=Stalled"], ["mail", "site"]),
    ],
)
def test_states_select_stacks(company, flags, names):
    assert company.web.column("NAME", "get", *flags) == names


def test_a_named_stack_in_another_state_gives_an_empty_list(company):
    done = company.web.flumi("get", "stack", "site", "--state=Failed", "-ojson")
    assert json.loads(done.stdout)["items"] == []
    assert done.stderr == "none is Failed\n"


@pytest.fixture
def start_watch(fleet, cleanup, tmp_path):
    """Returns a function that gives what the command has printed so far."""

    def start(*arguments):
        printed = tmp_path / "printed"
        output = cleanup.enter_context(printed.open("w"))
        command = [FLUMI, "get", "--watch", "-n", fleet.name, *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=output, env=fleet.env)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        eventually(printed.read_text)
        return printed.read_text

    return start


def names_and_states(table):
    return [tuple(line.split()[:2]) for line in table.splitlines()[1:]]


def test_a_watch_shows_a_stack_that_enters_or_leaves_the_state(fleet, start_watch):
    fleet.add("a", STALLED)
    fleet.add("b")
    printed = start_watch("--state=Stalled")
    assert rows_of(printed())[0]["BRANCH"] == "-"

    fleet.set_status("a", {"toolchain": "a field that no column shows"})
    fleet.set_status("b", STALLED)
    fleet.set_status("a", ready())
    fleet.delete("a")
    fleet.delete("b")
    eventually(lambda: "Gone" in printed())
    expected = [("a", "Stalled"), ("b", "Stalled"), ("a", "Ready"), ("b", "Gone")]
    assert names_and_states(printed()) == expected


def test_a_watch_catches_up_after_an_outage_that_outlasts_the_history(fleet, start_watch, link):
    for name in "abc":
        fleet.add(name)
    link.blocked = "watch=true"
    printed = start_watch("stacks", "a", "b", "-oname", f"--kubeconfig={link.kubeconfig}")
    eventually(lambda: "trying again" in printed())

    fleet.delete("b")
    fleet.delete("c")
    link.expire_next_watch = True
    link.blocked = None
    eventually(lambda: printed().count("/b\n") == 2)
    assert (printed().count("/a\n"), printed().count("/c\n")) == (1, 0)
