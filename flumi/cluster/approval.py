"""Approves or rejects the plan that a Stack waits with, in the name of the client's user."""

from controllers.api.annotations import APPROVED_PLAN, OVERRIDE, REJECTED_PLAN
from controllers.api.signatures import SignedRequest, by_whom
from flumi.cluster.objects import StoredStack
from flumi.cluster.requests import annotate
from flumi.cluster.rights import user_name
from flumi.cluster.watching import wait_until
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client


async def signed(client: Client, subject: str, comment: str) -> str:
    """Return the annotation's value. It has no name if the cluster does not tell the user's."""
    return SignedRequest(subject, await user_name(client), comment).value


async def approve_plan(
    client: Client,
    stack: StoredStack,
    plan_id: str,
    comment: str = "",
    *,
    overrides_window: bool = False,
) -> StoredStack:
    """Approve the plan with that id. Raise if the Stack has another plan, or none."""
    require_undecided(stack, plan_id)
    require_withdrawals_recorded(stack)
    subject = f"{plan_id} {OVERRIDE}" if overrides_window else plan_id
    return await annotate(client, stack, {APPROVED_PLAN: await signed(client, subject, comment)})


async def reject_plan(
    client: Client, stack: StoredStack, plan_id: str, comment: str = ""
) -> StoredStack:
    """Ask that the plan with that id never runs. Raise if the Stack has another plan, or none."""
    require_undecided(stack, plan_id)
    require_withdrawals_recorded(stack)
    return await annotate(client, stack, {REJECTED_PLAN: await signed(client, plan_id, comment)})


async def wait_for_rejection(client: Client, stack: StoredStack, plan_id: str) -> None:
    """Wait until the manager has recorded the rejection. Raise if it came too late."""
    rejected_before = stack.status.plans_rejected

    def is_recorded(latest: StoredStack) -> bool:
        if latest.status.plans_rejected != rejected_before:
            return True
        _require_plan(latest, plan_id, "the rejection came too late: ")
        return False

    await wait_until(client, stack, is_recorded)


def require_withdrawals_recorded(stack: StoredStack) -> None:
    """Raise if a new request could replace one that withdraws an early approval, and so undo it."""
    standing = {each.plan for each in stack.status.early_approvals or () if not each.withdrawn}
    standing.add(stack.annotations.early_plan)
    withdrawn = {each.plan for each in stack.status.early_approvals or () if each.withdrawn}
    if standing - withdrawn - stack.approvals.keys() - {"", stack.status.last_approval_used}:
        raise FlumiError(
            f"the manager has yet to record that an approval of {stack} is withdrawn. Try again"
            " when it has"
        )


def require_undecided(stack: StoredStack, plan_id: str) -> None:
    rejection = stack.annotations.rejection
    if plan_id and rejection.subject == plan_id:
        who = by_whom(stack.status.signature_of(rejection))
        rejected = f"plan {plan_id} of {stack} was rejected{who}"
        raise FlumiError(one_line(f"{rejected}. `flumi reconcile` makes a new plan"))
    _require_plan(stack, plan_id)


def _require_plan(stack: StoredStack, plan_id: str, preface: str = "") -> None:
    plan = stack.status.plan
    run = stack.status.current_update
    if plan and plan.id == plan_id:
        return
    if run and run.plan == plan_id:
        why = f"{run.name} is carrying it out, and `flumi cancel` interrupts that"
    elif plan:
        why = f"its plan is now {plan.id}: read it with `flumi plan`"
    else:
        why = f"its status says: {stack.summary.message}"
    if stack.spec.allows_previews and not preface:
        why += ". No current preview has that plan either"
    raise FlumiError(one_line(f"{preface}{stack} has no plan {plan_id}; {why}"))
