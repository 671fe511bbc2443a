"""The arguments with which commands select objects in a cluster. They follow kubectl's."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from flumi.cli.completion import complete_namespace, complete_object_name
from flumi.cli.connecting import impersonation_options, on_cluster
from flumi.cli.naming import KindsAndNames, has_names, only_name, parse_names
from flumi.cli.options import (
    DURATION,
    NAMESPACE,
    Command,
    Options,
    cluster_options,
    selector_option,
)
from kube.objects import ObjectKey

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import Selection
    from kube.client import Client

_Returned = TypeVar("_Returned")


def selection_of(named: KindsAndNames, options: Options) -> "Selection":
    """Combine the names with the flags. A command that has --all selects nothing by default."""
    from flumi.cluster.selection import Selection

    selector = options["selector"].text
    everywhere = options["all_namespaces"]
    if has_names(named) and (selector or everywhere or options.get("all")):
        raise click.UsageError("names cannot be combined with --all, -A or -l")
    if not (has_names(named) or selector or options.get("all", True)):
        raise click.UsageError("give a name, a selector with -l, or --all. -A only widens those")
    return Selection(named, options["namespace"], everywhere, selector)


def selected_stacks(options: Options) -> "Selection":
    """Return the selection of a command that has `stacks_arguments`."""
    return selection_of(parse_names(options["words"], ["stack"]), options)


def on_stack(
    options: Options, work: Callable[["Client", "StoredStack"], Awaitable[_Returned]]
) -> _Returned:
    """Read the one Stack that the arguments name, and return what `work` returns for it."""
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import get_object

    async def read_and_work(client: "Client", key: ObjectKey) -> _Returned:
        return await work(client, await get_object(client, StoredStack, key))

    return on_stack_key(options, read_and_work)


def on_stack_key(
    options: Options, work: Callable[["Client", ObjectKey], Awaitable[_Returned]]
) -> _Returned:
    """Return what `work` returns for the one Stack that the arguments name. It may be gone."""
    words = options["words"] if "words" in options else [options["stack"]]
    name = only_name(parse_names(words, ["stack"]))
    if name is None:
        raise click.UsageError("give the name of exactly one Stack")

    async def work_on_key(client: "Client") -> _Returned:
        return await work(client, ObjectKey(options["namespace"] or client.default_namespace, name))

    return on_cluster(options, work_on_key)


def namespace_options(command: Command) -> Command:
    namespace = click.option(
        "-n",
        "--namespace",
        type=NAMESPACE,
        shell_complete=complete_namespace,
        help="The namespace to work in. Default: the kubeconfig context's.",
    )
    return namespace(cluster_options(impersonation_options(command)))


def selection_arguments(metavar: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in (
            selector_option,
            click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace."),
            namespace_options,
            click.argument("words", metavar=metavar, nargs=-1, shell_complete=complete_object_name),
        ):
            command = decorator(command)
        return command

    return decorate


def stacks_arguments(command: Command) -> Command:
    """Take any number of Stacks, by their names or their labels."""
    return selection_arguments("[stack] [NAME]...")(command)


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
    name = click.argument("stack", shell_complete=complete_object_name)
    return name(namespace_options(command))


def words_argument(command: Command) -> Command:
    """Take one Stack, as NAME, stack/NAME or stack NAME."""
    words = click.argument(
        "words", metavar="STACK", nargs=-1, required=True, shell_complete=complete_object_name
    )
    return words(namespace_options(command))
