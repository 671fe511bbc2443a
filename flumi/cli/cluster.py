"""`flumi get`, `graph`, `reconcile`, `suspend` and `resume`, which take any number of objects."""

from collections.abc import Awaitable, Callable
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import say
from flumi.cli.selecting import (
    KINDS,
    Options,
    all_option,
    echo_table,
    on_cluster,
    parse_kind,
    parse_names,
    selection_arguments,
    selection_of,
    waiting_options,
)
from kube.objects import Json

if TYPE_CHECKING:
    from flumi.cluster.selection import Selection
    from kube.client import Client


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
    listed = {parse_kind(word) for word in " ".join(words).split(",")}
    both = words in ((), ("all",), ("pulumi",)) or listed == set(KINDS)
    if not (both or parse_kind(words[0].partition("/")[0])):
        raise click.UsageError(f"{words[0]!r} is not programs or stacks")
    named: list[tuple[str, str | None]] = (
        [(kind, None) for kind in KINDS] if both else parse_names(words, KINDS)
    )
    selection = selection_of(named, options)

    from flumi.views import listing

    objects = _find(selection, options)
    if output in ("json", "yaml", "name"):
        single = len(named) == 1 and bool(named[0][1])
        click.echo(listing.serialized(objects, output, single=single), nl=False)
        return
    tables = (
        listing.table(list(group), namespaces=selection.all_namespaces, wide=output == "wide")
        for _, group in groupby(objects, lambda obj: obj["kind"])
    )
    echo_table("\n".join(tables))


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
    from flumi.views.graph import as_dot, as_mermaid, as_tree, nodes_of

    selection = selection_of(parse_names(words, ["stack"]), options)
    nodes = nodes_of(_find(selection, options), namespaces=selection.all_namespaces)
    for line in {"tree": as_tree, "mermaid": as_mermaid, "dot": as_dot}[output](nodes):
        click.echo(line)


def _find(selection: "Selection", options: Options) -> list[Json]:
    async def find(client: "Client") -> list[Json]:
        if not (found := await selection.find(client)):
            say(selection.nothing_found(client))
        return found

    return list(on_cluster(options, find))


@click.command()
@selection_arguments("[stack|program] [NAME]...")
@all_option
@waiting_options
def reconcile(words: tuple[str, ...], **options: Any) -> None:
    """Run a Stack or publish a Program now, and report the outcome."""
    from flumi.cluster.requests import request_reconciliation
    from flumi.cluster.selection import display_name

    async def change(client: "Client", obj: Json) -> Json:
        requested = await request_reconciliation(client, obj)
        say(f"{display_name(obj)}: reconciliation requested")
        return requested

    _change_each(parse_names(words, KINDS), options, change)


@click.command()
@selection_arguments("[stack] [NAME]...")
@all_option
def suspend(words: tuple[str, ...], **options: Any) -> None:
    """Stop Stacks from starting new runs. A run in progress continues."""
    from flumi.cluster.requests import set_suspended
    from flumi.cluster.selection import display_name

    async def change(client: "Client", stack: Json) -> None:
        stack = await set_suspended(client, stack, True)
        run = stack["status"].get("currentUpdate", {}).get("name")
        click.echo(
            f"{display_name(stack)}: suspended"
            + f"; the run {run} continues until it ends" * bool(run)
        )

    _change_each(parse_names(words, ["stack"]), options, change)


@click.command()
@selection_arguments("[stack] [NAME]...")
@all_option
@waiting_options
def resume(words: tuple[str, ...], **options: Any) -> None:
    """Let suspended Stacks run again, and report the outcome."""
    from flumi.cluster.requests import set_suspended
    from flumi.cluster.selection import display_name

    async def change(client: "Client", stack: Json) -> Json | None:
        if not stack["spec"].get("suspend"):
            click.echo(f"{display_name(stack)}: not suspended")
            return None
        resumed = await set_suspended(client, stack, False)
        say(f"{display_name(stack)}: resumed")
        return resumed

    _change_each(parse_names(words, ["stack"]), options, change)


def _change_each(
    named: list[tuple[str, str | None]],
    options: Options,
    change: Callable[["Client", Json], Awaitable[Json | None]],
) -> None:
    from flumi.cluster.requests import change_each

    selection = selection_of(named, options)
    seconds = options["timeout"] if options.get("wait") else None
    on_cluster(options, lambda c: change_each(c, selection, change, seconds, click.echo, say))
