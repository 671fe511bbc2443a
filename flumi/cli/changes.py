"""`flumi plan`, `approve`, `drift` and `wait`, which follow a change on its way."""

from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import NAME, say
from flumi.cli.selecting import (
    Options,
    on_stack,
    stack_argument,
    timeout_option,
    waiting_options,
    words_argument,
)
from kube.objects import Json

if TYPE_CHECKING:
    from flumi.cluster.changes import Changes
    from flumi.cluster.outcome import Lag
    from kube.client import Client

_NEEDS_A_PERSON = 2
"""The exit status when a plan waits for approval, or resources have drifted."""

_output_option = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="The output format.",
)


@click.command()
@words_argument
@_output_option
@click.option("--run", type=NAME, help="Show the steps of this recorded run instead.")
def plan(output: str, run: str | None, **options: Any) -> None:
    """Show the plan that waits for approval."""
    from flumi.cluster import changes

    async def find(client: "Client", stack: Json) -> changes.Changes:
        return await (changes.of_run(client, stack, run) if run else changes.of_plan(client, stack))

    click.echo(changes.shown(on_stack(options, find), output))


@click.command()
@stack_argument
@click.argument("plan_id", metavar="ID")
@waiting_options
def approve(plan_id: str, **options: Any) -> int:
    """Approve a plan by its id, and report the outcome."""
    from flumi.cluster import orders
    from flumi.cluster.selection import display_name

    async def work(client: "Client", stack: Json) -> int:
        stack = await orders.approve(client, stack, plan_id)
        say(f"{display_name(stack)}: plan {plan_id} is approved")
        return await report_outcome(client, stack, options)

    return int(on_stack(options, work))


@click.command()
@words_argument
@_output_option
@timeout_option
def drift(output: str, **options: Any) -> int:
    """Check a Stack for drift now, and show the result.

    The exit status is 2 if resources have drifted.
    """
    from flumi.cluster import changes, orders
    from flumi.cluster.outcome import hint_if_slow, within

    async def check(client: "Client", stack: Json) -> changes.Changes:
        async with within(options["timeout"], stack):
            with hint_if_slow(say, "or the providers may be slow"):
                return await changes.of_drift(client, await orders.check_for_drift(client, stack))

    return report_drift(on_stack(options, check), output)


def report_drift(found: "Changes", output: str) -> int:
    """Return the exit status."""
    from flumi.cluster.changes import shown

    click.echo(shown(found, output))
    return _NEEDS_A_PERSON if found.counts else 0


@click.command()
@words_argument
@click.option(
    "--revision",
    help="Wait for this revision, or for a hash with this prefix. Default: have the source polled,"
    " and wait for its newest revision.",
)
@timeout_option
def wait(revision: str | None, **options: Any) -> int:
    """Wait for the run of a Stack's latest spec and source.

    The exit status is 0 if it succeeds, 1 if it fails, and 2 if its plan waits for approval.
    """
    from flumi.cluster.revisions import lag_behind_revision, lag_behind_source, with_poll_if_allowed

    async def work(client: "Client", stack: Json) -> int:
        if revision:
            lag: Lag | None = lag_behind_revision(revision)
            stack = await with_poll_if_allowed(client, stack)
        else:
            stack, lag = await lag_behind_source(client, stack)
        return await report_outcome(client, stack, options | {"wait": True}, lag, afterwards="")

    return int(on_stack(options, work))


async def report_outcome(
    client: "Client", stack: Json, options: Options, lag: "Lag | None" = None, **wording: str
) -> int:
    """Return the exit status."""
    from flumi.cluster.outcome import AwaitingApproval, outcome_line, wait_for_outcome, within

    try:
        if options["wait"]:
            async with within(options["timeout"], stack, **wording):
                click.echo(outcome_line(stack, await wait_for_outcome(client, stack, say, lag)))
    except AwaitingApproval as waiting:
        click.echo(waiting)
        return _NEEDS_A_PERSON
    return 0
