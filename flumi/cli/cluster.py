"""`flumi get`, `graph`, `reconcile`, `suspend` and `resume`, which take any number of objects."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import say, say_error
from flumi.cli.selecting import (
    KINDS,
    KindsAndNames,
    Options,
    all_option,
    has_names,
    on_cluster,
    parse_kind,
    parse_names,
    selection_arguments,
    selection_of,
    waiting_options,
)
from flumi.errors import FlumiError
from kube.errors import KubeError

if TYPE_CHECKING:
    from flumi.cluster.objects import ManagedObject, StoredStack
    from flumi.cluster.selection import Selection
    from kube.client import Client

_PATCHES_AT_ONCE = 10

_Change = Callable[["Client", Any], Awaitable["ManagedObject | None"]]
"""Changes one object. Returns it as changed if there is an outcome to wait for, or else None."""


@click.command()
@selection_arguments("[programs|stacks] [NAME]...")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["wide", "json", "yaml", "name"]),
    help="The output format. Default: a table.",
)
def get(words: tuple[str, ...], output: str | None, **options: Any) -> None:
    """List Programs and Stacks, with their state."""
    named = _parse_names_or_both_kinds(words)
    selection = selection_of(named, options)

    from flumi.cli.reporting import echo_in_colour
    from flumi.views import listing

    objects = _find(selection, options)
    if output == "name":
        click.echo(listing.as_names(objects), nl=False)
    elif output in ("json", "yaml"):
        single = len(named) == 1 and has_names(named)
        click.echo(listing.as_manifests(objects, output, single=single), nl=False)
    else:
        wide = output == "wide"
        echo_in_colour(listing.as_tables(objects, namespaces=selection.all_namespaces, wide=wide))


def _parse_names_or_both_kinds(words: tuple[str, ...]) -> KindsAndNames:
    kinds_listed = {parse_kind(word) for word in " ".join(words).split(",")}
    if words in ((), ("all",), ("pulumi",)) or kinds_listed == set(KINDS):
        return [(kind, None) for kind in KINDS]
    if not parse_kind(words[0].partition("/")[0]):
        raise click.UsageError(f"{words[0]!r} is not programs or stacks")
    return parse_names(words, KINDS)


@click.command()
@selection_arguments("[stack] [NAME]...")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["tree", "mermaid", "dot"]),
    default="tree",
    help="The output format.",
)
def graph(words: tuple[str, ...], output: str, **options: Any) -> None:
    """Draw Stacks in the order in which they run, with their sources and states."""
    from flumi.cluster.objects import StoredStack
    from flumi.views.graph import as_dot, as_mermaid, as_tree, nodes_of

    selection = selection_of(parse_names(words, ["stack"]), options)
    stacks = [obj for obj in _find(selection, options) if isinstance(obj, StoredStack)]
    draw = {"tree": as_tree, "mermaid": as_mermaid, "dot": as_dot}[output]
    for line in draw(nodes_of(stacks, namespaces=selection.all_namespaces)):
        click.echo(line)


def _find(selection: "Selection", options: Options) -> list["ManagedObject"]:
    async def find(client: "Client") -> list["ManagedObject"]:
        found = await selection.find(client)
        if not found:
            say(str(selection.nothing_found(client)))
        return found

    return on_cluster(options, find)


@click.command()
@selection_arguments("[stack|program] [NAME]...")
@all_option
@waiting_options
def reconcile(words: tuple[str, ...], **options: Any) -> None:
    """Run a Stack or publish a Program now, and report the outcome."""
    from flumi.cluster.requests import request_reconciliation

    async def change(client: "Client", obj: "ManagedObject") -> "ManagedObject":
        requested = await request_reconciliation(client, obj)
        say(f"{obj}: reconciliation requested")
        return requested

    _change_each(parse_names(words, KINDS), options, change)


@click.command()
@selection_arguments("[stack] [NAME]...")
@all_option
def suspend(words: tuple[str, ...], **options: Any) -> None:
    """Stop Stacks from starting new runs. A run in progress continues."""
    from flumi.cluster.requests import set_suspended
    from flumi.views.outcomes import suspension_line

    async def change(client: "Client", stack: "StoredStack") -> None:
        click.echo(suspension_line(await set_suspended(client, stack, True)))

    _change_each(parse_names(words, ["stack"]), options, change)


@click.command()
@selection_arguments("[stack] [NAME]...")
@all_option
@waiting_options
def resume(words: tuple[str, ...], **options: Any) -> None:
    """Let suspended Stacks run again, and report the outcome."""
    from flumi.cluster.requests import set_suspended

    async def change(client: "Client", stack: "StoredStack") -> "StoredStack | None":
        if not stack.is_suspended:
            click.echo(f"{stack}: not suspended")
            return None
        resumed = await set_suspended(client, stack, False)
        say(f"{stack}: resumed")
        return resumed

    _change_each(parse_names(words, ["stack"]), options, change)


def _change_each(named: KindsAndNames, options: Options, change: _Change) -> None:
    """Apply `change` to each selected object. A failure for one does not stop the others."""
    import asyncio

    from flumi.cli.reporting import report_progress
    from flumi.cluster.outcome import wait_for_outcome
    from flumi.cluster.watching import within
    from flumi.views.outcomes import outcome_line

    selection = selection_of(named, options)
    patches = asyncio.Semaphore(_PATCHES_AT_ONCE)

    async def change_one(client: "Client", obj: "ManagedObject") -> Exception | None:
        """Return the failure, if there is one."""
        try:
            async with patches:
                changed = await change(client, obj)
            if changed and options.get("wait"):
                async with within(options["timeout"], obj):
                    outcome = await wait_for_outcome(client, changed, report_progress)
                click.echo(outcome_line(obj, outcome, only_new_changes=True))
        except (FlumiError, KubeError) as error:
            return error
        return None

    async def change_all(client: "Client") -> list[Exception | None]:
        objects = await selection.find(client)
        if not objects:
            raise selection.nothing_found(client)
        return await asyncio.gather(*(change_one(client, obj) for obj in objects))

    failures = [failure for failure in on_cluster(options, change_all) if failure]
    for failure in failures[:-1]:
        say_error(str(failure))
    if failures:
        raise failures[-1]
