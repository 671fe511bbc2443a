"""Finds the plans that wait for an approval or a window, from the Stacks' statuses alone."""

from collections.abc import Iterable
from typing import NamedTuple

from controllers.api.plans import Plan
from flumi.cluster.objects import StoredStack


class WaitingPlan(NamedTuple):
    stack: StoredStack
    plan: Plan


def waiting_plans_of(stacks: Iterable[StoredStack]) -> list[WaitingPlan]:
    """Return the plans, with the one that has waited longest first."""
    waiting = []
    for stack in stacks:
        plan = stack.status.plan
        if plan and stack.summary.state.rests_with_plan:
            waiting.append(WaitingPlan(stack, plan))
    return sorted(waiting, key=lambda each: each.plan.time or "")
