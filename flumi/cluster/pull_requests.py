"""Reads the steps that a pull request's comment shows, with no value unless its Stack asks."""

from contextlib import suppress
from dataclasses import replace

from controllers.api.pull_request_report import PullRequestReport, StackReport, Stage
from controllers.api.stack_run import PULL_REQUEST
from flumi.cluster.changes import Changes, changes_of_recorded, compared_with, with_approval
from flumi.cluster.plan_comparison import VoidApproval
from flumi.cluster.records import newest_plan_with
from kube.client import Client
from kube.errors import Forbidden, KindNotServed
from kube.objects import ObjectKey


async def changes_in_report(client: Client, report: PullRequestReport) -> dict[ObjectKey, Changes]:
    found = {}
    for each in report.stacks:
        changes = await changes_of_recorded(
            client, each.stack, each.stack_uid, each.run, each.plan, with_values=each.shows_values
        )
        if changes:
            if each.plan:
                changes = replace(changes, previewed=each.previewed)
                changes = with_approval(changes, each.plan, dict(each.approvals))
            void = await _void_approval(client, report.number, each, changes)
            found[each.stack] = replace(changes, void_approval=void)
    return found


async def _void_approval(
    client: Client, number: int, report: StackReport, changes: Changes
) -> VoidApproval | None:
    """Compare the plan that waits with the one that was approved for this very pull request."""
    if report.stage is not Stage.PLAN_WAITS or not changes.needs_approval:
        return None
    label = f"{PULL_REQUEST}={number}"
    for plan_id, _ in report.approvals:
        with suppress(Forbidden, KindNotServed):
            if run := await newest_plan_with(
                client, report.stack, report.stack_uid, plan_id, label
            ):
                return await compared_with(client, run, changes, with_values=report.shows_values)
    return None
