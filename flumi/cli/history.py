"""`flumi runs`, `logs` and `tree`, which show what a Stack has done."""

from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import NAME, say
from flumi.cli.selecting import Options, on_stack, words_argument

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from kube.client import Client

_json_option = click.option(
    "-o", "--output", type=click.Choice(["json"]), help="The output format. Default: text."
)


@click.command()
@words_argument
@_json_option
def runs(output: str | None, **options: Any) -> None:
    """List a Stack's recorded runs, newest first."""
    from flumi.cli.reporting import echo_in_colour
    from flumi.cluster.records import list_runs
    from flumi.views.runs import as_json, as_table

    found = on_stack(options, list_runs)
    if output:
        click.echo(as_json(found))
    elif found:
        echo_in_colour(as_table(found))
    else:
        say("no run of this Stack is recorded yet")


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
@click.option("--run", type=NAME, help="Show the recorded output of this run, which has ended.")
def logs(follow: bool, raw: bool, run: str | None, **options: Any) -> None:
    """Show Pulumi's output for a Stack, from its pod or from a record."""
    if run and (follow or raw):
        raise click.UsageError("--run cannot be combined with --follow or --raw")
    if run:
        _print_recorded_log(options, run)
    else:
        _print_pod_log(options, follow=follow, raw=raw)


def _print_recorded_log(options: Options, name: str) -> None:
    from flumi.cluster.records import get_run
    from flumi.views.runs import as_log

    run = on_stack(options, lambda client, stack: get_run(client, stack, name))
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
