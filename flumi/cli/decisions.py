"""`flumi approve`, with which a person decides what runs."""

from typing import TYPE_CHECKING, Any

import click

from flumi.cli.options import say
from flumi.cli.selecting import on_stack, stack_argument, waiting_options

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from kube.client import Client


@click.command()
@stack_argument
@click.argument("plan_id", metavar="ID")
@waiting_options
def approve(plan_id: str, **options: Any) -> int:
    """Approve a plan by its id, and report the outcome."""
    from flumi.cli.reporting import report_outcome
    from flumi.cluster.approval import approve_plan
    from flumi.cluster.watching import within

    async def work(client: "Client", stack: "StoredStack") -> int:
        stack = await approve_plan(client, stack, plan_id)
        say(f"{stack}: plan {plan_id} is approved")
        if not options["wait"]:
            return 0
        async with within(options["timeout"], stack):
            return await report_outcome(client, stack)

    return on_stack(options, work)
