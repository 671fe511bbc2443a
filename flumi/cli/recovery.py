"""`flumi cancel`, `unlock` and `pulumi`, with which a person steps in."""

import sys
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.changes import report_drift, report_outcome
from flumi.cli.options import DURATION, say
from flumi.cli.selecting import on_stack, stack_argument, waiting_options, words_argument
from flumi.errors import FlumiError
from kube.objects import Json

if TYPE_CHECKING:
    from kube.client import Client

_MAX_INPUT_BYTES = 64 * 2**20


@click.command()
@words_argument
@click.option(
    "--force",
    is_flag=True,
    help="Kill Pulumi at once. The steps that it has begun are reported as pending operations.",
)
@waiting_options
def cancel(force: bool, **options: Any) -> None:
    """Interrupt a Stack's run, so that Pulumi stops and saves its state."""
    from flumi.cluster import orders
    from flumi.cluster.outcome import within
    from flumi.cluster.selection import display_name

    async def work(client: "Client", stack: Json) -> None:
        stack, run = await orders.cancel(client, stack, force=force)
        say(f"{display_name(stack)}: {'killing' if force else 'interrupting'} {run}")
        if options["wait"]:
            async with within(options["timeout"], stack):
                click.echo(
                    f"{display_name(stack)}: {await orders.wait_for_end(client, stack, run)}"
                )

    on_stack(options, work)


@click.command()
@words_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@waiting_options
def unlock(yes: bool, **options: Any) -> int:
    """Remove a dead process's lock, and repeat the run or drift check that it has stopped."""
    from controllers.api.annotations import REQUEST
    from flumi.cluster import changes, locks, orders
    from flumi.cluster.outcome import within
    from flumi.cluster.requests import annotate, new_request
    from flumi.text import literal

    async def find(client: "Client", stack: Json) -> list[locks.Lock]:
        async with within(options["timeout"], stack):
            found = await locks.locks_in_the_way(client, stack, say)
        for lock in found:
            say(literal(f"{lock.user}@{lock.holder} has held the lock since {lock.time}."))
            if sign := await locks.sign_of_life(client, stack, lock):
                raise FlumiError(f"the holder is alive, so the lock stays: {sign}")
        return found

    async def remove(client: "Client", stack: Json) -> int:
        declaration = locks.declaring_dead(dead)
        if locks.stops_only_checks(stack):
            say("A new drift check removes the lock.")
            async with within(options["timeout"], stack):
                stack = await orders.check_for_drift(client, stack, declaration)
            return report_drift(await changes.of_drift(client, stack), "text")
        stack = await annotate(client, stack, declaration | {REQUEST: new_request()})
        say("The Stack's next update or destroy removes the lock.")
        return await report_outcome(client, stack, options)

    dead = on_stack(options, find)
    if not (yes or _confirms("If it is still running, the state may be corrupted. Is it dead?")):
        raise FlumiError("the lock stays. To answer without a terminal, give --yes")
    return int(on_stack(options, remove))


def _confirms(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        return False


@click.command()
@stack_argument
@click.argument("arguments", metavar="-- ARGS...", nargs=-1, required=True)
@click.option("-i", "--stdin", is_flag=True, help="Pass standard input on to Pulumi.")
@click.option("--timeout", type=DURATION, default="30m", help="How long to wait for the workspace.")
def pulumi(arguments: tuple[str, ...], stdin: bool, timeout: float, **options: Any) -> int:
    """Run Pulumi in a Stack's workspace. No run starts meanwhile.

    Pulumi has no terminal there, so give it --yes where it would ask. Its output is not masked.
    """
    from concurrent.futures import ThreadPoolExecutor

    from flumi.cluster.holding import run_pulumi
    from kube.remote_command import STDOUT

    given = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1) if stdin else b""
    if len(given) > _MAX_INPUT_BYTES:
        raise FlumiError(f"the input is larger than {_MAX_INPUT_BYTES // 2**20} MiB")

    def write(stream: int, data: bytes) -> None:
        printer.submit(click.echo, data, nl=False, err=stream != STDOUT)

    async def work(client: "Client", stack: Json) -> int:
        return await run_pulumi(client, stack, arguments, given, write, say, timeout)

    # A slow reader, such as a pager, must not keep the hold from being renewed.
    with ThreadPoolExecutor(1) as printer:
        return int(on_stack(options, work))
