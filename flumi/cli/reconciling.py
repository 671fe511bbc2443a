"""`flumi reconcile`, `suspend` and `resume`, which ask the manager to run objects, or not to."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.naming import KINDS, parse_names
from flumi.cli.options import Options, say
from flumi.cli.selecting import (
    all_option,
    selected_stacks,
    selection_arguments,
    selection_of,
    stacks_arguments,
    waiting_options,
)

if TYPE_CHECKING:
    from flumi.cluster.objects import ManagedObject, StoredStack
    from flumi.cluster.selection import Selection
    from kube.client import Client

_Change = Callable[["Client", Any], Awaitable["ManagedObject | None"]]
"""Changes one object. Returns it as changed if there is an outcome to wait for, or else None."""


@click.command()
@selection_arguments("[stack|program] [NAME]...")
@all_option
@click.option(
    "--refresh",
    is_flag=True,
    help="Read the real resources first, so that this one run repairs a Stack's drift.",
)
@waiting_options
def reconcile(words: tuple[str, ...], refresh: bool, **options: Any) -> int:
    """Run a Stack or publish a Program now, and report the outcome."""
    selection = selection_of(parse_names(words, KINDS), options)
    if refresh and selection.kinds != ["stack"]:
        raise click.UsageError("--refresh is for Stacks only")

    from flumi.cluster.requests import request_reconciliation

    async def change(client: "Client", obj: "ManagedObject") -> "ManagedObject":
        requested = await request_reconciliation(client, obj, refresh=refresh)
        say(f"{obj}: reconciliation requested")
        return requested

    return _change_each(selection, options, change)


@click.command()
@stacks_arguments
@all_option
def suspend(**options: Any) -> int:
    """Stop Stacks from starting new runs. A run in progress continues."""
    from flumi.cluster.requests import set_suspended
    from flumi.views.outcomes import suspension_line

    async def change(client: "Client", stack: "StoredStack") -> None:
        click.echo(suspension_line(await set_suspended(client, stack, True)))

    return _change_each(selected_stacks(options), options, change)


@click.command()
@stacks_arguments
@all_option
@waiting_options
def resume(**options: Any) -> int:
    """Let suspended Stacks run again, and report the outcome."""
    from flumi.cluster.requests import set_suspended

    async def change(client: "Client", stack: "StoredStack") -> "StoredStack | None":
        if not stack.is_suspended:
            click.echo(f"{stack}: not suspended")
            return None
        resumed = await set_suspended(client, stack, False)
        say(f"{stack}: resumed")
        return resumed

    return _change_each(selected_stacks(options), options, change)


def _change_each(selection: "Selection", options: Options, change: _Change) -> int:
    from flumi.cli.each import on_each
    from flumi.cli.reporting import report_progress
    from flumi.cluster.outcome import wait_for_outcome
    from flumi.cluster.watching import within
    from flumi.views.outcomes import outcome_line

    async def change_and_wait(client: "Client", obj: "ManagedObject") -> int:
        changed = await change(client, obj)
        if changed and options.get("wait"):
            async with within(options["timeout"], obj):
                outcome = await wait_for_outcome(client, changed, report_progress)
            click.echo(outcome_line(obj, outcome, only_new_changes=True))
        return 0

    return on_each(selection, options, change_and_wait)
