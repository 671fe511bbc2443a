"""The arguments with which commands name objects in a cluster. They follow kubectl's."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import DURATION, Command, namespace_options, selector_option
from kube.errors import KubeError
from kube.objects import Json, ObjectKey

if TYPE_CHECKING:
    from flumi.cluster.selection import Selection
    from kube.client import Client

KINDS = ("program", "stack")
_COMPLETION_SECONDS = 3

Options = dict[str, Any]


def parse_kind(word: str) -> str | None:
    kind = word.lower().removesuffix(".pulumi.com").removesuffix("s")
    return kind if kind in KINDS else None


def parse_names(words: Sequence[str], kinds: Sequence[str]) -> list[tuple[str, str | None]]:
    """Parse KIND NAME..., KIND/NAME... or NAME... into pairs. A name without a kind is a Stack."""
    leading = parse_kind(words[0]) if words else None
    named: list[tuple[str, str | None]] = []
    for word in words[bool(leading) :]:
        before, slash, name = word.rpartition("/")
        kind = parse_kind(before) if slash else leading or "stack"
        if kind is None or not ObjectKey("default", name).is_valid():
            raise click.UsageError(f"{word!r} is not NAME, stack/NAME or program/NAME")
        named.append((kind, name))
    named = list(dict.fromkeys(named)) or [(leading or "stack", None)]
    if any(kind not in kinds for kind, _ in named):
        raise click.UsageError("this command is for Stacks only")
    return named


def selection_of(named: list[tuple[str, str | None]], options: Options) -> "Selection":
    from flumi.cluster.selection import Selection

    selector = options["selector"].text if "selector" in options else ""
    everywhere = options.get("all_namespaces", False)
    if named[0][1] and (selector or everywhere or options.get("all")):
        raise click.UsageError("names cannot be combined with --all, -A or -l")
    if not (named[0][1] or selector or options.get("all", True)):
        raise click.UsageError("give a name, a selector with -l, or --all")
    return Selection(named, options["namespace"], everywhere, selector)


def on_cluster(options: Options, work: Callable[["Client"], Awaitable[Any]], **more: float) -> Any:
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
    kind = parse_kind(before if slash else words[0] if words else "")
    kinds = {"get": ["programs", "stacks"], "reconcile": list(KINDS)}.get(context.info_name or "")
    if kinds and not kind:
        return [word for word in kinds if word.startswith(start)]
    selection = Selection([(kind or "stack", None)], options["namespace"])
    try:
        found = on_cluster(options, selection.find, request_seconds=_COMPLETION_SECONDS)
    except KubeError:
        return []  # Shell completion cannot show an error.
    names = (before + slash + obj["metadata"]["name"] for obj in found)
    return [name for name in names if name.startswith(start)]


def selection_arguments(metavar: str) -> Callable[[Command], Command]:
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


all_option = click.option(
    "--all", is_flag=True, help="Select all objects of the kind in the namespace."
)


timeout_option = click.option(
    "--timeout", type=DURATION, default="30m", help="How long to wait for the outcome."
)


def waiting_options(command: Command) -> Command:
    wait = click.option(
        "--wait/--no-wait", default=True, help="Wait until the manager reports the outcome."
    )
    return wait(timeout_option(command))


def stack_argument(command: Command) -> Command:
    """Take one Stack, as NAME or stack/NAME."""
    name = click.argument("stack", shell_complete=_complete)
    return name(namespace_options(command))


def words_argument(command: Command) -> Command:
    """Take one Stack, as NAME, stack/NAME or stack NAME."""
    words = click.argument(
        "words", metavar="STACK", nargs=-1, required=True, shell_complete=_complete
    )
    return words(namespace_options(command))


def on_stack(options: Options, work: Callable[["Client", Json], Awaitable[Any]]) -> Any:
    named = parse_names(options.get("words") or [options["stack"]], ["stack"])
    if len(named) > 1 or not named[0][1]:
        raise click.UsageError("give the name of exactly one Stack")

    async def find_and_work(client: "Client") -> Any:
        (stack,) = await selection_of(named, options).find(client)
        return await work(client, stack)

    return on_cluster(options, find_and_work)


def echo_table(text: str) -> None:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, nl=False, color=False if plain else None)
