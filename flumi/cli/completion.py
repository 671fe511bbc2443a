"""`flumi completion`, and the functions that complete an argument from the cluster."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import click

from flumi.cli.connecting import on_cluster
from flumi.cli.naming import KINDS, parse_kind, parse_names
from flumi.errors import FlumiError
from kube.errors import KubeError
from kube.objects import ObjectKey, is_namespace

if TYPE_CHECKING:
    from kube.client import Client

_SECONDS = 3
_KINDS_AS_FIRST_WORD = {"get": ["programs", "stacks"], "reconcile": list(KINDS)}

_Find = Callable[["Client", str], Awaitable[list[str]]]
"""Returns the candidates. Its second argument is the namespace that the command would work in."""


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell.

    To use it in bash, run: source <(flumi completion bash)
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script is not None
    root = click.get_current_context().find_root().command
    click.echo(script(root, {}, "flumi", "_FLUMI_COMPLETE").source())


def complete_namespace(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    from flumi.cluster.names import namespace_names

    return _candidates(context, start, lambda client, _: namespace_names(client))


def complete_object_name(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Complete a kind, or the name of a Stack or a Program."""
    from flumi.cluster.names import object_names

    before, slash, _name = start.rpartition("/")
    first_word = next(iter(_words_in(context)), "")
    kind = parse_kind(before if slash else first_word)
    kinds = _KINDS_AS_FIRST_WORD.get(context.info_name or "")
    if kinds and not kind:
        return [word for word in kinds if word.startswith(start)]

    async def find(client: "Client", namespace: str) -> list[str]:
        names = await object_names(client, kind or "stack", namespace)
        return [before + slash + name for name in names]

    return _candidates(context, start, find)


def complete_plan_id(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Complete the id of the plan that waits in the Stack which the command names."""
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.selection import get_object

    async def find(client: "Client", namespace: str) -> list[str]:
        stack = await get_object(client, StoredStack, _stack_in(context, namespace))
        plan = stack.status.plan
        return [plan.id] if plan else []

    return _candidates(context, start, find)


def complete_run_name(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Complete the name of a recorded run of the Stack which the command names."""
    from flumi.cluster.names import run_names

    async def find(client: "Client", namespace: str) -> list[str]:
        return await run_names(client, _stack_in(context, namespace))

    return _candidates(context, start, find)


def complete_deployment(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Complete the name of an update of that Stack which has succeeded."""
    from flumi.cluster.names import deployment_names

    async def find(client: "Client", namespace: str) -> list[str]:
        return await deployment_names(client, _stack_in(context, namespace))

    return _candidates(context, start, find)


def _candidates(context: click.Context, start: str, find: _Find) -> list[str]:
    """Return the candidates that begin with `start`. A shell cannot show an error, so none is."""
    global_options = context.find_root().params
    options = {name: context.params.get(name) or value for name, value in global_options.items()}

    async def find_in_time(client: "Client") -> list[str]:
        namespace = options["namespace"] or client.default_namespace
        return await find(client, namespace) if is_namespace(namespace) else []

    try:
        with context.scope(cleanup=False):
            found = on_cluster(options, find_in_time, request_seconds=_SECONDS)
    except (FlumiError, KubeError, click.UsageError):
        return []
    return [word for word in found if word.startswith(start) and word.isprintable()]


def _words_in(context: click.Context) -> list[str]:
    """Return the words that name objects. click leaves them unparsed if a flag lacks its value."""
    stack = context.params.get("stack")
    return [stack] if stack else list(context.params.get("words") or context.args)


def _stack_in(context: click.Context, namespace: str) -> ObjectKey:
    _, name = parse_names(_words_in(context), ["stack"])[0]
    if name is None:
        raise click.UsageError("no Stack is named yet")
    return ObjectKey(namespace, name)
