"""Prints progress and outcomes for the commands that use a cluster."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from flumi.cli.options import say
from flumi.cluster.objects import StoredStack
from flumi.cluster.outcome import FindLag, PlanWaits, wait_for_outcome
from flumi.cluster.progress import ProgressNote
from flumi.views.outcomes import outcome_line
from flumi.views.progress import progress_line
from kube.client import Client

NEEDS_A_PERSON = 2
"""The exit status when a plan waits, or resources have drifted."""
_SLOW_SECONDS = 15


def report_progress(note: ProgressNote) -> None:
    say(progress_line(note))


async def report_outcome(
    client: Client, stack: StoredStack, find_lag: FindLag[StoredStack] | None = None
) -> int:
    """Wait for the Stack's outcome, print it, and return the exit status."""
    try:
        outcome = await wait_for_outcome(client, stack, report_progress, find_lag)
    except PlanWaits as waiting:
        click.echo(waiting)
        return NEEDS_A_PERSON
    click.echo(outcome_line(stack, outcome))
    return 0


@contextmanager
def hint_if_slow(other_causes: str) -> Iterator[None]:
    """Print the likely causes if the block takes long."""
    causes = f"the pod may be queued or starting, no manager may be running, {other_causes}"
    timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, say, f"Still waiting: {causes}.")
    try:
        yield
    finally:
        timer.cancel()


def echo_in_colour(text: str) -> None:
    """Print text that ends with its own line end. Colours reach only a terminal that wants them."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, nl=False, color=False if is_plain else None)
