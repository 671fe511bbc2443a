"""`flumi get`, `reconcile`, `suspend`, `resume` and `logs`. Their arguments follow kubectl's."""

import os
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import DURATION, Command, namespace_options, say, selector_option
from kube.errors import KubeError
from kube.objects import Json, ObjectKey

if TYPE_CHECKING:
    from flumi.cluster.selection import Selection
    from kube.client import Client

_KINDS = ("program", "stack")
_COMPLETION_SECONDS = 3

Options = dict[str, Any]


def _parse_kind(word: str) -> str | None:
    kind = word.lower().removesuffix(".pulumi.com").removesuffix("s")
    return kind if kind in _KINDS else None


def _parse_names(words: Sequence[str], kinds: Sequence[str]) -> list[tuple[str, str | None]]:
    """Parse KIND NAME..., KIND/NAME... or NAME... into pairs. A name without a kind is a Stack."""
    leading = _parse_kind(words[0]) if words else None
    named: list[tuple[str, str | None]] = []
    for word in words[bool(leading) :]:
        before, slash, name = word.rpartition("/")
        kind = _parse_kind(before) if slash else leading or "stack"
        if kind is None or not ObjectKey("default", name).is_valid():
            raise click.UsageError(f"{word!r} is not NAME, stack/NAME or program/NAME")
        named.append((kind, name))
    named = list(dict.fromkeys(named)) or [(leading or "stack", None)]
    if any(kind not in kinds for kind, _ in named):
        raise click.UsageError("this command is for Stacks only")
    return named


def _selection(named: list[tuple[str, str | None]], options: Options) -> "Selection":
    from flumi.cluster.selection import Selection

    selector = options["selector"].text if "selector" in options else ""
    everywhere = options.get("all_namespaces", False)
    if named[0][1] and (selector or everywhere or options.get("all")):
        raise click.UsageError("names cannot be combined with --all, -A or -l")
    if not (named[0][1] or selector or options.get("all", True)):
        raise click.UsageError("give a name, a selector with -l, or --all")
    return Selection(named, options["namespace"], everywhere, selector)


def _on_cluster(options: Options, work: Callable[["Client"], Awaitable[Any]], **more: float) -> Any:
    import asyncio

    from flumi.cluster.selection import connected

    async def run() -> Any:
        async with connected(options["kubeconfig"], options["context"], **more) as client:
            return await work(client)

    return asyncio.run(run())


def _complete(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    from flumi.cluster.selection import Selection

    global_options = context.find_root().params
    options = {name: context.params.get(name) or value for name, value in global_options.items()}
    words = context.params.get("words") or ()
    before, slash, _start = start.rpartition("/")
    kind = _parse_kind(before if slash else words[0] if words else "")
    kinds = {"get": ["programs", "stacks"], "reconcile": list(_KINDS)}.get(context.info_name or "")
    if kinds and not kind:
        return [word for word in kinds if word.startswith(start)]
    selection = Selection([(kind or "stack", None)], options["namespace"])
    try:
        found = _on_cluster(options, selection.find, request_seconds=_COMPLETION_SECONDS)
    except KubeError:
        return []  # Shell completion cannot show an error.
    names = (before + slash + obj["metadata"]["name"] for obj in found)
    return [name for name in names if name.startswith(start)]


def _selection_arguments(metavar: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in (
            selector_option,
            click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace."),
            namespace_options,
            click.argument("words", metavar=metavar, nargs=-1, shell_complete=_complete),
        ):
            command = decorator(command)
        return command

    return decorate


_all_option = click.option(
    "--all", is_flag=True, help="Select all objects of the kind in the namespace."
)


def _waiting_options(command: Command) -> Command:
    wait = click.option(
        "--wait/--no-wait", default=True, help="Wait until the manager reports the outcome."
    )
    timeout = click.option(
        "--timeout", type=DURATION, default="30m", help="How long to wait for the outcome."
    )
    return wait(timeout(command))


@click.command()
@_selection_arguments("[programs|stacks] [NAME]...")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["wide", "json", "yaml", "name"]),
    help="The output format. Default: a table.",
)
def get(words: tuple[str, ...], output: str | None, **options: Any) -> None:
    """List Programs and Stacks, with their state."""
    listed = {_parse_kind(word) for word in " ".join(words).split(",")}
    both = words in ((), ("all",), ("pulumi",)) or listed == set(_KINDS)
    if not (both or _parse_kind(words[0].partition("/")[0])):
        raise click.UsageError(f"{words[0]!r} is not programs or stacks")
    named: list[tuple[str, str | None]] = (
        [(kind, None) for kind in _KINDS] if both else _parse_names(words, _KINDS)
    )
    selection = _selection(named, options)

    from flumi.cluster import listing

    async def find(client: "Client") -> list[Json]:
        if not (found := await selection.find(client)):
            say(selection.nothing_found(client))
        return found

    objects = _on_cluster(options, find)
    if output in ("json", "yaml", "name"):
        single = len(named) == 1 and bool(named[0][1])
        click.echo(listing.serialized(objects, output, single=single), nl=False)
        return
    tables = (
        listing.table(list(group), namespaces=selection.all_namespaces, wide=output == "wide")
        for _, group in groupby(objects, lambda obj: obj["kind"])
    )
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo("\n".join(tables), nl=False, color=False if plain else None)


@click.command()
@_selection_arguments("[stack|program] [NAME]...")
@_all_option
@_waiting_options
def reconcile(words: tuple[str, ...], **options: Any) -> None:
    """Run a Stack or publish a Program now, and report the outcome."""
    from flumi.cluster.requests import request_reconciliation
    from flumi.cluster.selection import display_name

    async def change(client: "Client", obj: Json) -> Json:
        requested = await request_reconciliation(client, obj)
        say(f"{display_name(obj)}: reconciliation requested")
        return requested

    _change_each(_parse_names(words, _KINDS), options, change)


@click.command()
@_selection_arguments("[stack] [NAME]...")
@_all_option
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

    _change_each(_parse_names(words, ["stack"]), options, change)


@click.command()
@_selection_arguments("[stack] [NAME]...")
@_all_option
@_waiting_options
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

    _change_each(_parse_names(words, ["stack"]), options, change)


def _change_each(
    named: list[tuple[str, str | None]],
    options: Options,
    change: Callable[["Client", Json], Awaitable[Json | None]],
) -> None:
    from flumi.cluster.requests import change_each

    selection = _selection(named, options)
    seconds = options["timeout"] if options.get("wait") else None
    _on_cluster(options, lambda c: change_each(c, selection, change, seconds, click.echo, say))


@click.command()
@click.argument("words", metavar="STACK", nargs=-1, required=True, shell_complete=_complete)
@namespace_options
@click.option(
    "-f",
    "--follow",
    is_flag=True,
    help="Keep showing new output, also from later pods, until the Stack is deleted.",
)
@click.option(
    "--raw", is_flag=True, help="Show the agent's JSON log lines without formatting them."
)
def logs(words: tuple[str, ...], follow: bool, raw: bool, **options: Any) -> None:
    """Show Pulumi's output for a Stack.

    The output is available only while the Stack's workspace pod exists.
    """
    named = _parse_names(words, ["stack"])
    if len(named) > 1 or not named[0][1]:
        raise click.UsageError("give the name of exactly one Stack")

    from flumi.cluster.logs import LogReader

    async def work(client: "Client") -> None:
        (stack,) = await _selection(named, options).find(client)
        reader = LogReader(client, click.echo, say, raw=raw)
        await (reader.follow if follow else reader.show)(stack)

    _on_cluster(options, work)
