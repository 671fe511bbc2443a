"""Connects a command to its cluster, as the user whom `--as` names."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from flumi.cli.options import Command, Options, Parsed
from kube.impersonation import Impersonation

if TYPE_CHECKING:
    from kube.client import Client

_GIVEN = "flumi.impersonation"
"""The key in click's `meta` for the flags' values, from before and after the subcommand."""

_Returned = TypeVar("_Returned")


def on_cluster(
    options: Options, work: Callable[["Client"], Awaitable[_Returned]], **connection: float
) -> _Returned:
    """Connect to the cluster that the options name, and return what `work` returns."""
    import asyncio

    from flumi.cluster.connection import connected

    acting_as = _impersonation_in(click.get_current_context())

    async def run() -> _Returned:
        cluster = connected(options["kubeconfig"], options["context"], acting_as, **connection)
        async with cluster as client:
            return await work(client)

    return asyncio.run(run())


def impersonation_options(command: Command) -> Command:
    """Add kubectl's flags. The command does not get their values, since `on_cluster` finds them."""

    def remember(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> None:
        for value in values:
            context.meta.setdefault(_GIVEN, {}).setdefault(option.opts[0], []).append(value)

    shared: dict[str, Any] = {
        "type": Parsed("name", _header_value),
        "multiple": True,
        "expose_value": False,
        "callback": remember,
    }
    for option in (
        click.option("--as-uid", metavar="UID", help="That user's uid.", **shared),
        click.option("--as-group", help="A group of that user. May be repeated.", **shared),
        click.option("--as", "as_user", help="The user to act as, as in kubectl.", **shared),
    ):
        command = option(command)
    return command


def refuse_impersonation(group: click.Context, subcommand: click.Command) -> None:
    """Raise if one of those flags came before a subcommand that would ignore it."""
    known = {flag for param in subcommand.params for flag in param.opts}
    for flag in sorted(group.meta.get(_GIVEN, {}).keys() - known):
        raise click.UsageError(f"{group.command_path} {subcommand.name} does not take {flag}")


def _impersonation_in(context: click.Context) -> Impersonation | None:
    """As in kubectl, the groups add up, and the last user and the last uid count."""
    given = context.meta.get(_GIVEN)
    if not given:
        return None
    if "--as" not in given:
        raise click.UsageError("--as-group and --as-uid need --as")
    return Impersonation(
        user=given["--as"][-1],
        groups=tuple(given.get("--as-group", ())),
        uid=given.get("--as-uid", [""])[-1],
    )


def _header_value(text: str) -> str:
    # An empty user means the caller, so an unset variable would give the caller's own rights.
    if not (text.strip() and text.isprintable()):
        raise ValueError("it must not be empty or have a control character")
    return text
