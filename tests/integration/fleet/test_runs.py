"""`flumi runs` across Stacks, and the records of a Stack that is gone."""

import json
from contextlib import closing

import pytest

from kube import client
from tests.support.fleet import Fleet, ago, packed, rows_of
from tests.support.in_process import invoke
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually

NEWEST_FIRST = ["up-4", "destroy-1", "plan-c0ffee", "up-3", "up-2", "up-1"]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([], NEWEST_FIRST),
        (["cdn", "old", "mail"], ["destroy-1", "plan-c0ffee"]),
        (["--since=4h"], NEWEST_FIRST[:3]),
        (["site", "--since=2d"], ["up-4", "up-3", "up-2"]),
        ([f"--since={ago(1.5)}"], ["up-4"]),
    ],
    ids=["all", "names", "hours", "days", "time"],
)
def test_runs_are_listed_newest_first(company, arguments, names):
    assert company.web.column("NAME", "runs", *arguments) == names


def test_a_selector_selects_by_the_labels_of_stacks_in_every_namespace(company):
    rows = company.web.rows("runs", "-A", "-l", company.selector, "--since=6h")
    assert [(row["NAMESPACE"], row["STACK"], row["NAME"]) for row in rows] == [
        (company.web.name, "site", "up-4"),
        (company.data.name, "db", "up-5"),
        (company.web.name, "site", "up-3"),
    ]


@pytest.mark.parametrize("names", [["site"], []])
def test_a_row_says_who_approved_rolled_back_or_overrode(company, names):
    rows = {row["NAME"]: row for row in company.web.rows("runs", *names)}
    assert (rows["up-3"]["APPROVED BY"], rows["up-3"]["OVERRIDDEN WINDOW"]) == ("alice", "holiday")
    assert rows["up-4"]["APPROVED BY"] == rows["up-4"]["ROLLED BACK BY"] == "bob (unverified)"


def test_kubectl_shows_the_approver(company):
    (row,) = rows_of(company.web.namespace.kubectl("get", "stackrun", "up-4").stdout)
    assert (row["APPROVER"], row["VERIFIED"]) == ("bob", "false")


def test_json_across_stacks_has_the_fields_of_the_whole_record_but_for_long_ones(company):
    whole = json.loads(company.web.flumi("runs", "site", "-ojson").stdout)
    brief = json.loads(company.web.flumi("runs", "site", "mail", "-ojson").stdout)
    assert [record.pop("message", None) for record in whole] == [None, None, "quota", "no"]
    assert brief == [record | {"namespace": company.web.name} for record in whole]


@pytest.mark.parametrize("names", [["stie"], ["site", "stie"]])
def test_a_name_without_a_stack_or_a_record_is_an_error(company, names):
    assert "/stie not found" in company.web.flumi("runs", *names, status=1).stderr


def test_two_long_names_with_the_same_label_keep_their_own_runs(fleet):
    first = "a" * 63 + "-first"
    fleet.record(first, "up-1")
    fleet.record("a" * 63 + "-second", "up-2")
    assert fleet.column("NAME", "runs", first) == ["up-1"]
    assert "has no record" in fleet.flumi("logs", first, "--run=up-2", status=1).stderr


def test_the_destroy_of_a_stack_that_is_gone_can_still_be_read(company):
    web = company.web
    assert web.column("NAME", "runs", "old") == ["destroy-1"]
    assert web.flumi("logs", "old", "--run=destroy-1").stdout == "- 1 deleted\n"
    assert "- delete  a:b:Bucket files" in web.flumi("plan", "old", "--run=destroy-1").stdout


def test_the_last_failure_is_shown_even_after_a_success(company):
    done = company.web.flumi("logs", "site", "--failed")
    assert done.stdout == "the last failure\nup-2 failed: quota\n"
    assert done.stderr == "The last failure is up-2, which ended 30h ago:\n"


def test_a_stack_that_has_never_failed_says_so(company):
    assert "no failure of Stack" in company.web.flumi("logs", "cdn", "--failed", status=1).stderr


@pytest.fixture
def downloads_of(cluster, cleanup, write_kubeconfig):
    """Runs a command, and returns all that the API server has answered to it."""
    answers = []

    def forward(handler):
        headers = {name: handler.headers[name] for name in ("Authorization", "Accept")}
        with closing(cluster.connection()) as connection:
            connection.request("GET", handler.path, headers=headers)
            response = connection.getresponse()
            answers.append(response.read())
        reply(handler, response.status, answers[-1])

    kubeconfig = write_kubeconfig(server=cleanup.enter_context(http_server(forward)))

    def run(*arguments):
        answers.clear()
        assert invoke(*arguments, f"--kubeconfig={kubeconfig}").stdout
        return b"".join(answers).decode()

    return run


@pytest.mark.parametrize(
    "command", ["get", "plan", "plan -A", "runs", "runs -A -ojson", "runs site cdn", "runs -l team"]
)
def test_a_listing_downloads_no_logs(company, downloads_of, command):
    start_of_any_log = packed("")[:4]
    assert f'"{start_of_any_log}' in downloads_of("-n", company.web.name, "runs", "site")
    assert f'"{start_of_any_log}' not in downloads_of("-n", company.web.name, *command.split())


def test_a_table_that_is_too_large_for_one_answer_is_read_in_pages(company, link, monkeypatch):
    monkeypatch.setattr(client, "MAX_OBJECT_BYTES", 1000)
    assert company.web.column("NAME", "runs", f"--kubeconfig={link.kubeconfig}") == NEWEST_FIRST
    assert link.count("GET", "limit=") == 1


@pytest.mark.long
def test_records_are_listed_under_a_crd_without_the_columns(own_cluster):
    fleet = Fleet(own_cluster.namespace())
    fleet.record("site", "up-1", counts={"create": 2})
    removal = '[{"op": "remove", "path": "/spec/versions/0/additionalPrinterColumns"}]'
    own_cluster.kubectl("patch", "crd/stackruns.pulumi.com", "--type=json", f"--patch={removal}")
    eventually(lambda: "CAUSE" not in fleet.namespace.kubectl("get", "stackruns").stdout)
    assert fleet.column("CHANGES", "runs") == ["2 create"]
