"""`flumi cancel`, `unlock` and `pulumi`, with which a person steps in."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.changes import report_drift
from flumi.cli.options import DURATION, say
from flumi.cli.selecting import on_stack, stack_argument, waiting_options, words_argument
from flumi.errors import FlumiError

if TYPE_CHECKING:
    from controllers.api.locks import Lock
    from flumi.cluster.objects import StoredStack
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
    from flumi.cluster.cancellation import cancel_run, wait_for_end
    from flumi.cluster.watching import within
    from flumi.views.outcomes import cancellation_line

    async def work(client: "Client", stack: "StoredStack") -> None:
        run = await cancel_run(client, stack, force=force)
        say(f"{stack}: {'killing' if force else 'interrupting'} {run}")
        if options["wait"]:
            async with within(options["timeout"], stack):
                ended = await wait_for_end(client, stack, run)
            click.echo(cancellation_line(ended, run))

    on_stack(options, work)


@click.command()
@words_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@waiting_options
def unlock(yes: bool, **options: Any) -> int:
    """Remove a dead process's lock, and repeat the run or drift check that it has stopped."""
    from flumi.cli.reporting import report_outcome, report_progress
    from flumi.cluster import locks
    from flumi.cluster.changes import changes_of_drift_check
    from flumi.cluster.watching import within
    from flumi.views.outcomes import lock_line

    async def find(client: "Client", stack: "StoredStack") -> Sequence["Lock"]:
        async with within(options["timeout"], stack):
            found = await locks.locks_in_the_way(client, stack, report_progress)
        for lock in found:
            say(lock_line(lock))
            await locks.require_no_sign_of_life(client, stack, lock)
        return found

    async def remove(client: "Client", stack: "StoredStack") -> int:
        if locks.stops_only_checks(stack):
            say("A new drift check removes the lock.")
            async with within(options["timeout"], stack):
                checked = await locks.remove_with_drift_check(client, stack, dead)
            return report_drift(await changes_of_drift_check(client, checked), "text")
        stack = await locks.remove_with_run(client, stack, dead)
        say("The Stack's next update or destroy removes the lock.")
        if not options["wait"]:
            return 0
        async with within(options["timeout"], stack):
            return await report_outcome(client, stack)

    dead = on_stack(options, find)
    if not (yes or _confirms("If it is still running, the state may be corrupted. Is it dead?")):
        raise FlumiError("the lock stays. To answer without a terminal, give --yes")
    return on_stack(options, remove)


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

    from flumi.cli.reporting import hint_if_slow, report_progress
    from flumi.cli.signals import signal_as_event
    from flumi.cluster.holding import holding, wait_for_workspace
    from flumi.cluster.pulumi_command import PulumiCommand, run_pulumi
    from flumi.cluster.watching import within
    from kube.remote_command import STDOUT

    given = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1) if stdin else b""
    if len(given) > _MAX_INPUT_BYTES:
        raise FlumiError(f"the input is larger than {_MAX_INPUT_BYTES // 2**20} MiB")

    def write(stream: int, data: bytes) -> None:
        printer.submit(click.echo, data, nl=False, err=stream != STDOUT)

    async def work(client: "Client", stack: "StoredStack") -> int:
        command = PulumiCommand(arguments, stdin=given, write=write, interruption=signal_as_event)
        async with holding(client, stack) as held:
            async with within(timeout, stack, leaves_request=False):
                with hint_if_slow("a run may be in progress, or your clock may be wrong"):
                    hold = await wait_for_workspace(client, held, report_progress)
            return await run_pulumi(client, held, hold, command, report_progress)

    # A slow reader, such as a pager, must not keep the hold from being renewed.
    with ThreadPoolExecutor(1) as printer:
        return on_stack(options, work)
