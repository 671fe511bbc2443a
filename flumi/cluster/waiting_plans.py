"""Finds the plans that wait for an approval or a window, from the Stacks' statuses alone."""

from typing import NamedTuple

from controllers.api.plans import Plan
from flumi.cluster.objects import StoredStack
from flumi.cluster.selection import Selection
from kube.client import Client


class WaitingPlan(NamedTuple):
    stack: StoredStack
    plan: Plan


async def list_waiting_plans(client: Client, selection: Selection) -> list[WaitingPlan]:
    """Return the plans, with the one that has waited longest first."""
    waiting = []
    for stack in await selection.find_stacks(client):
        plan = stack.status.plan
        if plan and stack.summary.state.rests_with_plan:
            waiting.append(WaitingPlan(stack, plan))
    return sorted(waiting, key=lambda each: each.plan.time or "")
