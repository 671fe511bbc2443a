"""`flumi plan`, `drift` and `wait`, which follow a change on its way."""

from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import NAME
from flumi.cli.selecting import (
    on_stack,
    timeout_option,
    words_argument,
)

if TYPE_CHECKING:
    from flumi.cluster.changes import Changes
    from flumi.cluster.objects import StoredStack
    from kube.client import Client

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
    """Show the plan that waits for approval, with its old and new values."""
    from flumi.cli.reporting import echo_in_colour
    from flumi.cluster.changes import changes_of_plan, changes_of_run
    from flumi.views.changes import format_changes

    async def find(client: "Client", stack: "StoredStack") -> "Changes":
        if run:
            return await changes_of_run(client, stack, run)
        return await changes_of_plan(client, stack)

    echo_in_colour(format_changes(on_stack(options, find), output) + "\n")


@click.command()
@words_argument
@_output_option
@timeout_option
def drift(output: str, **options: Any) -> int:
    """Check a Stack for drift now, and show the result.

    The exit status is 2 if resources have drifted.
    """
    from flumi.cli.reporting import hint_if_slow
    from flumi.cluster.changes import changes_of_drift_check
    from flumi.cluster.drift import check_for_drift
    from flumi.cluster.watching import within

    async def check(client: "Client", stack: "StoredStack") -> "Changes":
        async with within(options["timeout"], stack):
            with hint_if_slow("or the providers may be slow"):
                checked = await check_for_drift(client, stack)
                return await changes_of_drift_check(client, checked)

    return report_drift(on_stack(options, check), output)


def report_drift(found: "Changes", output: str) -> int:
    """Print the findings of a drift check, and return the exit status."""
    from flumi.cli.reporting import NEEDS_A_PERSON, echo_in_colour
    from flumi.views.changes import format_changes

    echo_in_colour(format_changes(found, output) + "\n")
    return NEEDS_A_PERSON if found.counts else 0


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

    return on_stack(options, work)
