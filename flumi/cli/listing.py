"""`flumi get` and `graph`, which show the present state of any number of objects."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.connecting import on_cluster
from flumi.cli.naming import KINDS, KindsAndNames, parse_kind, parse_names
from flumi.cli.options import Options, Parsed, say, stop_collecting_garbage
from flumi.cli.selecting import (
    selected_stacks,
    selection_arguments,
    selection_of,
    stacks_arguments,
)

if TYPE_CHECKING:
    from flumi.cluster.objects import ManagedObject
    from flumi.cluster.selection import Selection
    from kube.client import Client

_IsWanted = Callable[["ManagedObject"], bool]


def _state_names() -> list[str]:
    from controllers.api.summary import DRIFTED, StackState

    return [*StackState, DRIFTED]


def _parse_states(text: str) -> list[str]:
    known = {name.lower(): name for name in _state_names()}
    words = [word.strip() for word in text.split(",")]
    for word in words:
        if word.lower() not in known:
            raise ValueError(f"{word!r} is not one of {', '.join(known.values())}")
    return [known[word.lower()] for word in words]


def _complete_state(_context: click.Context, _: click.Parameter, start: str) -> list[str]:
    before, comma, last = start.rpartition(",")
    names = (name for name in _state_names() if name.lower().startswith(last.lower()))
    return [before + comma + name for name in names]


@click.command()
@selection_arguments("[programs|stacks] [NAME]...")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["wide", "json", "yaml", "name"]),
    help="The output format. Default: a table.",
)
@click.option(
    "--state",
    type=Parsed("states", _parse_states),
    multiple=True,
    shell_complete=_complete_state,
    help="Show only objects in one of these states, such as Failed,Stalled. Drifted counts as one.",
)
@click.option(
    "-w",
    "--watch",
    is_flag=True,
    help="Keep showing each object that changes. Without a kind, this watches Stacks.",
)
def get(
    words: tuple[str, ...],
    output: str | None,
    state: tuple[list[str], ...],
    watch: bool,
    **options: Any,
) -> None:
    """List Programs and Stacks, with their state."""
    if not watch:
        stop_collecting_garbage()
    named = _parse_names_or_both_kinds(("stacks",) if watch and not words else words)
    selection = selection_of(named, options)
    states = [name for names in state for name in names]

    def is_wanted(obj: "ManagedObject") -> bool:
        return not states or obj.is_in_any(states)

    if watch:
        _watch(selection, options, output, is_wanted)
        return
    found = _find(selection, options)
    wanted = list(filter(is_wanted, found))
    if found and not wanted:
        say(f"none is {' or '.join(states)}")
    _print_objects(wanted, selection, output, single=selection.is_one_name and not states)


def _parse_names_or_both_kinds(words: tuple[str, ...]) -> KindsAndNames:
    kinds_listed = {parse_kind(word) for word in " ".join(words).split(",")}
    if words in ((), ("all",), ("pulumi",)) or kinds_listed == set(KINDS):
        return [(kind, None) for kind in KINDS]
    if not parse_kind(words[0].partition("/")[0]):
        raise click.UsageError(f"{words[0]!r} is not programs or stacks")
    return parse_names(words, KINDS)


def _print_objects(
    objects: list["ManagedObject"], selection: "Selection", output: str | None, *, single: bool
) -> None:
    from flumi.cli.reporting import echo_in_colour
    from flumi.views import listing

    if output == "name":
        click.echo(listing.as_names(objects), nl=False)
    elif output in ("json", "yaml"):
        click.echo(listing.as_manifests(objects, output, single=single), nl=False)
    else:
        wide = output == "wide"
        echo_in_colour(listing.as_tables(objects, namespaces=selection.all_namespaces, wide=wide))


def _watch(
    selection: "Selection", options: Options, output: str | None, is_wanted: _IsWanted
) -> None:
    if len(selection.kinds) > 1:
        raise click.UsageError("--watch takes either programs or stacks")

    from flumi.cli.reporting import echo_in_colour, report_progress
    from flumi.cluster.following import Follower
    from flumi.views.watched import WatchedObjects

    view = WatchedObjects(output, is_wanted, namespaces=selection.all_namespaces)

    async def follow(client: "Client") -> None:
        follower = Follower(client, selection, report_progress)
        if first := view.first(await follower.start()):
            echo_in_colour(first)
        else:
            say("there is nothing to show yet")
        async for change in follower.changes():
            echo_in_colour(view.change(change))

    on_cluster(options, follow)


@click.command()
@stacks_arguments
@click.option(
    "-o",
    "--output",
    type=click.Choice(["tree", "mermaid", "dot"]),
    default="tree",
    help="The output format.",
)
def graph(output: str, **options: Any) -> None:
    """Draw Stacks in the order in which they run, with their sources and states."""
    from flumi.cluster.objects import StoredStack
    from flumi.views.graph import as_dot, as_mermaid, as_tree, nodes_of

    selection = selected_stacks(options)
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
