"""The arguments with which commands name objects in a cluster. They follow kubectl's."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from flumi.cli.options import DURATION, Command, namespace_options, selector_option
from kube.errors import KubeError
from kube.objects import ObjectKey

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import Selection
    from kube.client import Client

KINDS = ("program", "stack")
_COMPLETION_SECONDS = 3

Options = dict[str, Any]
KindsAndNames = list[tuple[str, str | None]]
"""Pairs of a kind and a name. A name of None selects all objects of the kind."""
_Returned = TypeVar("_Returned")


def parse_kind(word: str) -> str | None:
    kind = word.lower().removesuffix(".pulumi.com").removesuffix("s")
    return kind if kind in KINDS else None


def parse_names(words: Sequence[str], kinds: Sequence[str]) -> KindsAndNames:
    """Parse KIND NAME..., KIND/NAME... or NAME... into pairs. A name without a kind is a Stack."""
    leading_kind = parse_kind(words[0]) if words else None
    default_kind = leading_kind or "stack"
    named: KindsAndNames = []
    for word in words[1:] if leading_kind else words:
        before, slash, name = word.rpartition("/")
        kind = parse_kind(before) if slash else default_kind
        if kind is None or not ObjectKey("default", name).is_valid():
            raise click.UsageError(f"{word!r} is not NAME, stack/NAME or program/NAME")
        named.append((kind, name))
    named = list(dict.fromkeys(named)) or [(default_kind, None)]
    if any(kind not in kinds for kind, _ in named):
        raise click.UsageError("this command is for Stacks only")
    return named


def has_names(named: KindsAndNames) -> bool:
    return any(name for _, name in named)


def selection_of(named: KindsAndNames, options: Options) -> "Selection":
    """Combine the names with the flags. A command that has --all selects nothing by default."""
    from flumi.cluster.selection import Selection

    selector = options["selector"].text
    everywhere = options["all_namespaces"]
    if has_names(named) and (selector or everywhere or options.get("all")):
        raise click.UsageError("names cannot be combined with --all, -A or -l")
    if not (has_names(named) or selector or options.get("all", True)):
        raise click.UsageError("give a name, a selector with -l, or --all")
    return Selection(named, options["namespace"], everywhere, selector)


def on_cluster(
    options: Options, work: Callable[["Client"], Awaitable[_Returned]], **connection: float
) -> _Returned:
    """Connect to the cluster that the options name, and return what `work` returns."""
    import asyncio

    from flumi.cluster.connection import connected

    async def run() -> _Returned:
        async with connected(options["kubeconfig"], options["context"], **connection) as client:
            return await work(client)

    return asyncio.run(run())


def on_stack(
    options: Options, work: Callable[["Client", "StoredStack"], Awaitable[_Returned]]
) -> _Returned:
    """Read the one Stack that the arguments name, and return what `work` returns for it."""
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import get_object

    (_, name), *others = parse_names(options.get("words") or [options["stack"]], ["stack"])
    if others or not name:
        raise click.UsageError("give the name of exactly one Stack")

    async def read_and_work(client: "Client") -> _Returned:
        key = ObjectKey(options["namespace"] or client.default_namespace, name)
        return await work(client, await get_object(client, StoredStack, key))

    return on_cluster(options, read_and_work)


def _complete(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Return the kinds, or the names of objects, that begin with `start`."""
    from flumi.cluster.selection import Selection

    global_options = context.find_root().params
    options = {name: context.params.get(name) or value for name, value in global_options.items()}
    first_word = next(iter(context.params.get("words") or ()), "")
    before, slash, _name = start.rpartition("/")
    kind = parse_kind(before if slash else first_word)
    kinds = {"get": ["programs", "stacks"], "reconcile": list(KINDS)}.get(context.info_name or "")
    if kinds and not kind:
        return [word for word in kinds if word.startswith(start)]
    selection = Selection([(kind or "stack", None)], options["namespace"])
    try:
        found = on_cluster(options, selection.find, request_seconds=_COMPLETION_SECONDS)
    except KubeError:
        return []  # Shell completion cannot show an error.
    names = (before + slash + obj.key.name for obj in found)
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
