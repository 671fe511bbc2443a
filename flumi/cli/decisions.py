"""`flumi approve`, `reject` and `rollback`, with which a person decides what runs."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.completion import complete_deployment, complete_plan_id
from flumi.cli.options import Options, Parsed, end_on_hangup_as_on_sigterm, say
from flumi.cli.selecting import on_stack, stack_argument, waiting_options
from flumi.errors import FlumiError

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from flumi.cluster.records import RecordedRun
    from kube.client import Client


def _comment(text: str) -> str:
    from controllers.api.signatures import parse_comment

    return parse_comment(text)


_plan_argument = click.argument("plan_id", metavar="ID", shell_complete=complete_plan_id)
_comment_option = click.option(
    "-m",
    "--comment",
    type=Parsed("text", _comment),
    default="",
    help="Words to keep with your name. Whoever may read the Stack can read them.",
)
_override_option = click.option(
    "--override-window",
    is_flag=True,
    help="Let this one plan run although a window or a freeze is in the way.",
)


@click.command()
@stack_argument
@_plan_argument
@_comment_option
@_override_option
@waiting_options
def approve(plan_id: str, **options: Any) -> int:
    """Approve a plan by its id, and report the outcome.

    The id may be that of a preview. The plan then runs after its merge, if it has the same id.
    """
    from flumi.cluster.early_approval import find_previewed_plan

    async def work(client: "Client", stack: "StoredStack") -> int:
        if previewed := await find_previewed_plan(client, stack, plan_id):
            await _approve_early(client, stack, previewed, options)
            return 0
        return await _report(client, await _approve(client, stack, plan_id, options), options)

    return on_stack(options, work)


@click.command()
@stack_argument
@_plan_argument
@_comment_option
@waiting_options
def reject(plan_id: str, comment: str, **options: Any) -> None:
    """Reject a plan by its id, so that it never runs. This also withdraws an early approval."""
    from flumi.cluster import early_approval
    from flumi.cluster.approval import reject_plan, wait_for_rejection
    from flumi.cluster.watching import within

    async def work(client: "Client", stack: "StoredStack") -> None:
        if early_approval.is_only_approved_early(stack, plan_id):
            await _withdraw_early(client, stack, plan_id, options | {"comment": comment})
            return
        stack = await reject_plan(client, stack, plan_id, comment)
        if not options["wait"]:
            say(f"{stack}: the rejection of plan {plan_id} is requested")
            return
        async with within(options["timeout"], stack):
            await wait_for_rejection(client, stack, plan_id)
        click.echo(f"{stack}: plan {plan_id} is rejected, and will never run")

    on_stack(options, work)


@click.command()
@stack_argument
@click.option(
    "--to",
    metavar="RUN|COMMIT",
    shell_complete=complete_deployment,
    help="An update or its commit, from `flumi runs`.",
)
@click.option(
    "--end",
    is_flag=True,
    help="Drop a rollback that has not run yet. If there is none, go back to the newest commit.",
)
@click.option("-y", "--yes", is_flag=True, help="Approve the plan without being asked.")
@_comment_option
@_override_option
@waiting_options
def rollback(to: str | None, end: bool, **options: Any) -> int:
    """Deploy an older commit, and stay there until a newer one arrives.

    It shows the plan, and asks before it changes anything.
    """
    if bool(to) == end:
        raise click.UsageError("give either --to or --end")
    if end and options["override_window"]:
        raise click.UsageError("--end has no plan to override a window with: use `flumi approve`")
    if to:
        end_on_hangup_as_on_sigterm()  # The proposal is then withdrawn.
        return on_stack(options, lambda client, stack: _roll_back(client, stack, to, options))
    return on_stack(options, lambda client, stack: _end_rollback(client, stack, options))


async def _roll_back(client: "Client", stack: "StoredStack", target: str, options: Options) -> int:
    from flumi.cli.reporting import report_progress
    from flumi.cluster import rollback
    from flumi.cluster.watching import within

    commit = await rollback.commit_to_roll_back_to(client, stack, target)
    async with rollback.proposed_rollback(client, stack, commit, options["comment"]) as proposed:
        async with within(options["timeout"], stack, leaves_request=False):
            stack = await rollback.wait_for_plan(client, proposed, report_progress)
        if plan := stack.status.plan:
            await _show_plan(client, stack)
            if not (options["yes"] or _is_confirmed(f"Roll {stack} back to {commit[:12]}?")):
                raise FlumiError(f"{stack} is not rolled back")
            stack = await rollback.read_if_unreplaced(client, proposed)
            # The comment is with the rollback already.
            stack = await _approve(client, stack, plan.id, options | {"comment": ""})
    status = await _report(client, stack, options)
    await rollback.read_if_unreplaced(client, proposed)  # The outcome may be a newer commit's.
    return status


async def _show_plan(client: "Client", stack: "StoredStack") -> None:
    """Print the plan without any word of approvals, since the question follows."""
    from flumi.cli.reporting import echo_in_colour
    from flumi.cluster.changes import changes_of_plan
    from flumi.views.changes import format_changes

    changes = replace(
        await changes_of_plan(client, stack), needs_approval=False, void_approval=None
    )
    echo_in_colour(format_changes(changes, "text") + "\n")


async def _end_rollback(client: "Client", stack: "StoredStack", options: Options) -> int:
    """Drop a proposal if there is one. A rollback that is in effect then goes on."""
    from flumi.cluster import rollback
    from flumi.cluster.watching import within

    if rollback.has_proposal(stack):
        stack = await rollback.withdraw_proposal(client, stack)
        say(f"{stack}: the rollback that has not run yet is withdrawn")
    else:
        stack = await rollback.end_rollback(client, stack, options["comment"])
        say(f"{stack}: the end of the rollback is requested")
    if stack.is_suspended or not options["wait"]:
        return 0
    async with within(options["timeout"], stack):
        stack = await rollback.wait_until_acknowledged(client, stack)
    return await _report(client, stack, options)


def _is_confirmed(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        raise FlumiError("the question got no answer. To go on without it, give --yes") from None


async def _approve(
    client: "Client", stack: "StoredStack", plan_id: str, options: Options
) -> "StoredStack":
    from flumi.cluster.approval import approve_plan

    stack = await approve_plan(
        client, stack, plan_id, options["comment"], overrides_window=options["override_window"]
    )
    say(f"{stack}: plan {plan_id} is approved")
    return stack


async def _approve_early(
    client: "Client", stack: "StoredStack", previewed: "RecordedRun", options: Options
) -> None:
    from controllers.api.changes import summary_of
    from flumi.cluster import early_approval
    from flumi.cluster.watching import within
    from flumi.text import one_line

    if options["override_window"]:
        raise FlumiError("--override-window needs a plan that waits, so give it after the merge")
    record = previewed.record
    stack = await early_approval.approve_early(client, stack, previewed, options["comment"])
    if not options["wait"]:
        say(f"{stack}: the early approval of plan {record.plan} is requested")
        return
    async with within(options["timeout"], stack):
        await early_approval.wait_until_recorded(client, stack)
    what = f"plan {record.plan} of {one_line(record.commit or '')} ({summary_of(record.counts)})"
    click.echo(f"{stack}: {what} is approved. It runs after the merge, if it then has the same id")


async def _withdraw_early(
    client: "Client", stack: "StoredStack", plan_id: str, options: Options
) -> None:
    from flumi.cluster import early_approval
    from flumi.cluster.watching import within

    stack = await early_approval.withdraw(client, stack, plan_id, options["comment"])
    if not options["wait"]:
        say(f"{stack}: the withdrawal of the approval of plan {plan_id} is requested")
        return
    async with within(options["timeout"], stack):
        await early_approval.wait_until_withdrawn(client, stack, plan_id)
    click.echo(f"{stack}: the early approval of plan {plan_id} is withdrawn")


async def _report(client: "Client", stack: "StoredStack", options: Options) -> int:
    from flumi.cli.reporting import report_outcome
    from flumi.cluster.watching import within

    if not options["wait"]:
        return 0
    async with within(options["timeout"], stack):
        return await report_outcome(client, stack)
