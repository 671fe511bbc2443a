"""`flumi plan`, `drift` and `wait`, which follow a change on its way."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.completion import complete_run_name
from flumi.cli.connecting import on_cluster
from flumi.cli.options import NAME, Options, say, stop_collecting_garbage
from flumi.cli.selecting import (
    all_option,
    on_stack,
    on_stack_key,
    selected_stacks,
    stacks_arguments,
    timeout_option,
)

if TYPE_CHECKING:
    from flumi.cluster.changes import Changes
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import Selection
    from kube.client import Client

output_option = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="The output format.",
)


@click.command()
@stacks_arguments
@output_option
@click.option(
    "--run",
    type=NAME,
    shell_complete=complete_run_name,
    help="Show the steps of this recorded run of one Stack instead.",
)
def plan(output: str, run: str | None, **options: Any) -> None:
    """Show a Stack's plan with its old and new values, or list the plans that wait.

    With one name, it shows that Stack's plan. Otherwise it lists the plans that wait for an
    approval or a window, with the oldest first.
    """
    stop_collecting_garbage()
    selection = selected_stacks(options)
    if not (run or selection.is_one_name):
        _print_waiting_plans(selection, options, output)
        return

    from flumi.cluster.changes import changes_of_plan, changes_of_run

    if run:
        print_changes(on_stack_key(options, partial(changes_of_run, name=run)), output)
    else:
        print_changes(on_stack(options, changes_of_plan), output)


def _print_waiting_plans(selection: "Selection", options: Options, output: str) -> None:
    from flumi.cli.reporting import echo_in_colour
    from flumi.cluster.waiting_plans import waiting_plans_of
    from flumi.views.waiting_plans import format_waiting_plans

    async def print_plans(client: "Client") -> None:
        plans = waiting_plans_of(await selection.find_stacks(client))
        if not plans:
            say(f"no plan waits for any Stack {selection.place(client)}")
        echo_in_colour(format_waiting_plans(plans, output, namespaces=selection.all_namespaces))

    on_cluster(options, print_plans)


@click.command()
@stacks_arguments
@all_option
@output_option
@timeout_option
def drift(output: str, **options: Any) -> int:
    """Check Stacks for drift now, and show the results.

    The exit status is 1 if any Stack could not be checked. Otherwise it is 2 if any has drifted.
    """
    selection = selected_stacks(options)

    from flumi.cli.each import on_each
    from flumi.cli.reporting import hint_if_slow
    from flumi.cluster.changes import changes_of_drift_check
    from flumi.cluster.drift import check_for_drift
    from flumi.cluster.watching import within
    from flumi.views.changes import as_json_list

    is_json_list = output == "json" and not selection.is_one_name
    results: list[Changes] = []

    async def check(client: "Client", stack: "StoredStack") -> int:
        async with within(options["timeout"], stack):
            found = await changes_of_drift_check(client, await check_for_drift(client, stack))
        results.append(found)
        if is_json_list:
            return _drift_status(found)
        if len(results) > 1:
            click.echo()
        return report_drift(found, output)

    hint = partial(hint_if_slow, "or the providers may be slow")
    status = on_each(selection, options, check, meanwhile=hint)
    if is_json_list:
        click.echo(as_json_list(sorted(results, key=lambda found: found.stack)))
    return status


def report_drift(found: "Changes", output: str) -> int:
    """Print the findings of a drift check, and return the exit status."""
    print_changes(found, output)
    return _drift_status(found)


def _drift_status(found: "Changes") -> int:
    from flumi.cli.reporting import NEEDS_A_PERSON

    return NEEDS_A_PERSON if found.counts else 0


def print_changes(changes: "Changes", output: str) -> None:
    from flumi.cli.reporting import echo_in_colour
    from flumi.views.changes import format_changes

    echo_in_colour(format_changes(changes, output) + "\n")


@click.command()
@stacks_arguments
@all_option
@click.option(
    "--revision",
    help="Wait for this revision, or for a hash with this prefix. Default: have the source polled,"
    " and wait for its newest revision.",
)
@timeout_option
def wait(revision: str | None, **options: Any) -> int:
    """Wait for the run of each Stack's latest spec and source.

    The exit status is 1 if any run fails. Otherwise it is 2 if any plan waits, and else 0.
    """
    selection = selected_stacks(options)

    from flumi.cli.each import on_each
    from flumi.cli.reporting import report_outcome
    from flumi.cluster.revisions import expect_newest_revision, expect_revision
    from flumi.cluster.watching import within

    async def work(client: "Client", stack: "StoredStack") -> int:
        if revision:
            stack, find_lag = await expect_revision(client, stack, revision)
        else:
            stack, find_lag = await expect_newest_revision(client, stack)
        async with within(options["timeout"], stack, leaves_request=False):
            return await report_outcome(client, stack, find_lag)

    return on_each(selection, options, work)
