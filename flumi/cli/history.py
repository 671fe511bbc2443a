"""`flumi runs`, `logs` and `tree`, which show what a Stack has done."""

import json
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import NAME, say
from flumi.cli.selecting import echo_table, on_stack, words_argument
from kube.objects import Json

if TYPE_CHECKING:
    from kube.client import Client

_json_option = click.option(
    "-o", "--output", type=click.Choice(["json"]), help="The output format. Default: text."
)


@click.command()
@words_argument
@_json_option
def runs(output: str | None, **options: Any) -> None:
    """List a Stack's recorded runs, newest first."""
    from flumi.cluster.records import records_of
    from flumi.views.listing import table_of_runs

    records = on_stack(options, records_of)
    if output:
        unpacked = [{k: v for k, v in r.items() if k not in ("log", "resources")} for r in records]
        click.echo(json.dumps(unpacked, indent=2))
    elif records:
        echo_table(table_of_runs(records))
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

    from flumi.cluster.logs import LogReader
    from flumi.cluster.records import record_named, unpacked
    from flumi.text import printable

    async def from_pod(client: "Client", stack: Json) -> None:
        reader = LogReader(client, click.echo, say, raw=raw)
        await (reader.follow if follow else reader.show)(stack)

    if run is None:
        on_stack(options, from_pod)
        return
    record = on_stack(options, lambda client, stack: record_named(client, stack, run))
    click.echo(printable(unpacked(record, "log")), nl=False)
    if "message" in record:
        click.echo(printable(f"{run} failed: {record['message']}"))


@click.command()
@words_argument
@_json_option
def tree(output: str | None, **options: Any) -> None:
    """Show the resources that a Stack manages, as of its last update."""
    from flumi.cluster.records import newest_resource_list
    from flumi.views.tree import lines_of

    record, resources = on_stack(options, newest_resource_list)
    omitted = record["resourceCount"] - len(resources)
    if output:
        listed = [{"urn": urn, "parent": parent or None} for urn, parent in resources]
        found = {"run": record["name"], "resources": listed, "omittedResources": omitted}
        click.echo(json.dumps(found, indent=2))
        return
    say(f"As of {record['name']}, which ended at {record.get('endTime')}:")
    click.echo("\n".join(lines_of(resources)) or "The stack has no resources.")
    if omitted:
        click.echo(f"{omitted} more are not listed, for lack of room.")
