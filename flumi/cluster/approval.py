"""Approves the plan that a Stack waits with."""

from controllers.api.annotations import APPROVED_PLAN
from flumi.cluster.objects import StoredStack
from flumi.cluster.requests import annotate
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client


async def approve_plan(client: Client, stack: StoredStack, plan_id: str) -> StoredStack:
    """Approve the plan with that id. Raise if the Stack has another plan, or none."""
    plan = stack.status.plan
    if plan and plan.id == plan_id:
        return await annotate(client, stack, {APPROVED_PLAN: plan_id})
    if plan:
        why = f"its plan is now {plan.id}: read it with `flumi plan`"
    else:
        why = f"its status says: {stack.summary.message}"
    raise FlumiError(one_line(f"{stack} has no plan {plan_id}; {why}"))
