"""`flumi runs`, `logs` and `tree`, which show what Stacks have done."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.completion import complete_run_name
from flumi.cli.connecting import on_cluster
from flumi.cli.moments import past_moment
from flumi.cli.options import NAME, Options, Parsed, say, stop_collecting_garbage
from flumi.cli.selecting import (
    on_stack,
    on_stack_key,
    selected_stacks,
    stacks_arguments,
    words_argument,
)
from kube.objects import epoch_of

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.records import RecordedRun
    from kube.client import Client

_json_option = click.option(
    "-o", "--output", type=click.Choice(["json"]), help="The output format. Default: text."
)


@click.command()
@stacks_arguments
@_json_option
@click.option(
    "--since",
    type=Parsed("time", past_moment),
    help="List only runs that ended in this last period, such as 2h or 7d, or since this date.",
)
def runs(output: str | None, since: float | None, **options: Any) -> None:
    """List recorded runs, newest first.

    Without a name, it lists the runs of all Stacks in the namespace, including deleted ones.
    """
    stop_collecting_garbage()
    selection = selected_stacks(options)

    from flumi.cli.reporting import echo_in_colour
    from flumi.cluster.records import list_runs_of_namesakes
    from flumi.cluster.run_listing import list_selected_runs
    from flumi.views.runs import as_json, as_table

    async def find(client: "Client") -> tuple[list["RecordedRun"], str]:
        return await list_selected_runs(client, selection), f"any Stack {selection.place(client)}"

    is_across = not selection.is_one_name
    if is_across:
        found, whose = on_cluster(options, find)
    else:
        found = on_stack_key(options, list_runs_of_namesakes)
        whose = "this Stack"
    if since is not None:
        found = [run for run in found if epoch_of(run.record.end_time) >= since]

    if output:
        click.echo(as_json(found, namespaces=is_across))
    elif found:
        echo_in_colour(as_table(found, stacks=is_across, namespaces=selection.all_namespaces))
    else:
        say(f"no run of {whose} is recorded {'yet' if since is None else 'since then'}")


@click.command()
@words_argument
@click.option(
    "-f",
    "--follow",
    is_flag=True,
    help="Keep showing new output, also from later pods, until the Stack is deleted.",
)
@click.option(
    "--raw", is_flag=True, help="Show the agent's JSON log lines without formatting them."
)
@click.option(
    "--run",
    type=NAME,
    shell_complete=complete_run_name,
    help="Show the recorded output of this run, which has ended.",
)
@click.option(
    "--failed",
    is_flag=True,
    help="Show the recorded output of the last run, plan or drift check that failed.",
)
def logs(follow: bool, raw: bool, run: str | None, failed: bool, **options: Any) -> None:
    """Show Pulumi's output for a Stack, from its pod or from a record."""
    if run and failed:
        raise click.UsageError("--run cannot be combined with --failed")
    if not (run or failed):
        _print_pod_log(options, follow=follow, raw=raw)
    elif follow or raw:
        raise click.UsageError("--run and --failed cannot be combined with --follow or --raw")
    else:
        _print_recorded_log(options, run)


def _print_recorded_log(options: Options, name: str | None) -> None:
    """Print the log of that run. Without a name, print that of the last failure."""
    from flumi.cluster.records import get_run_of_namesake, newest_failure
    from flumi.views.runs import as_log, failure_heading

    if name:
        run = on_stack_key(options, partial(get_run_of_namesake, name=name))
    else:
        run = on_stack_key(options, newest_failure)
        say(failure_heading(run))
    click.echo(as_log(run), nl=False)


def _print_pod_log(options: Options, *, follow: bool, raw: bool) -> None:
    from flumi.cli.reporting import report_progress
    from flumi.cluster.logs import LogLine, LogReader
    from flumi.views.logs import format_log_line

    def show(line: LogLine) -> None:
        click.echo(format_log_line(line, raw=raw))

    async def read(client: "Client", stack: "StoredStack") -> None:
        reader = LogReader(client, show, report_progress)
        if follow:
            await reader.follow(stack)
        else:
            await reader.read(stack)

    on_stack(options, read)


@click.command()
@words_argument
@_json_option
def tree(output: str | None, **options: Any) -> None:
    """Show the resources that a Stack manages, as of its last update."""
    from flumi.cluster.records import newest_resource_list
    from flumi.views.resources import as_json, as_tree

    found = on_stack(options, newest_resource_list)
    if output:
        click.echo(as_json(found))
    else:
        say(f"As of {found.run.name}, which ended at {found.run.record.end_time}:")
        click.echo(as_tree(found))
