"""What a shell is offered from the cluster."""

import click
import pytest
from click.shell_completion import ShellComplete

from flumi.cli import flumi
from flumi.cli.completion import complete_plan_id
from flumi.cli.selecting import stack_argument


@pytest.fixture
def offered(company, monkeypatch):
    """Completes the last word of a line. A line that ends with a space has an empty last word."""
    monkeypatch.setenv("KUBECONFIG", company.web.env["KUBECONFIG"])

    def complete(line):
        *words, start = line.replace("WEB", company.web.name).split(" ")
        found = ShellComplete(flumi, {}, "flumi", "_FLUMI_COMPLETE").get_completions(words, start)
        return [each.value for each in found]

    return complete


@pytest.mark.parametrize("before", ["-n", "runs --namespace"])
def test_namespaces(company, offered, before):
    assert offered(f"{before} {company.web.name[:-1]}") == [company.web.name]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-n WEB logs site --run ", ["up-4", "up-3", "up-2", "up-1"]),
        ("plan -n WEB stack/cdn --run=", ["plan-c0ffee"]),
        ("logs stack old -n WEB --run d", ["destroy-1"]),
        ("-n WEB wait cdn d", ["dns"]),
        ("get --state Ready,Awaiting", ["Ready,AwaitingApproval", "Ready,AwaitingWindow"]),
    ],
)
def test_names_and_states(offered, line, words):
    assert offered(line) == words


def test_the_id_of_a_plan_unless_it_is_rejected(offered, monkeypatch):
    plan_id = click.argument("plan_id", shell_complete=complete_plan_id)
    command = click.command()(stack_argument(plan_id(lambda **_: None)))
    monkeypatch.setitem(flumi.commands, "decide", command)
    assert offered("decide -n WEB cdn ") == ["c0ffee"]
    assert offered("decide -n WEB dns ") == []


@pytest.mark.parametrize(
    "line",
    [
        "-n WEB logs --run ",
        "-n WEB logs absent --run ",
        "-n WEB logs Not/A/Name --run ",
        "-n WEB --kubeconfig /absent logs site --run ",
        "-n WEB --as nobody logs site --run ",
    ],
)
def test_a_problem_gives_no_candidates_and_no_error(offered, line):
    assert offered(line) == []


def test_a_user_who_may_not_list_namespaces_is_offered_that_of_the_context(offered):
    assert offered("--as nobody get -n ") == ["default"]
