"""Approves the plan of a preview before its merge, and withdraws such an approval."""

from contextlib import suppress

from controllers.api.annotations import APPROVED_PLAN, EARLY, REJECTED_PLAN
from controllers.api.plans import EarlyApproval
from flumi.cluster.approval import require_withdrawals_recorded, signed
from flumi.cluster.objects import StoredStack
from flumi.cluster.previews import find_preview
from flumi.cluster.records import RecordedRun, newest_plan_with
from flumi.cluster.requests import annotate, new_request
from flumi.cluster.watching import wait_until
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import Forbidden, KindNotServed


async def find_previewed_plan(
    client: Client, stack: StoredStack, plan_id: str
) -> RecordedRun | None:
    """Return the record of the preview with that id, unless the Stack has made that plan itself."""
    if not _is_own_plan(stack, plan_id):
        with suppress(Forbidden, KindNotServed):
            run = await newest_plan_with(client, stack.key, stack.uid, plan_id)
            return run if run and run.record.previewed else None
    return None


def is_only_approved_early(stack: StoredStack, plan_id: str) -> bool:
    is_early = plan_id in stack.approvals and plan_id != stack.annotations.approved_plan
    return is_early and not _is_own_plan(stack, plan_id)


async def require_approvable(client: Client, stack: StoredStack, previewed: RecordedRun) -> None:
    """Raise if it is known that no later plan will have the id of the preview's."""
    if why := _why_not(stack, previewed) or await _why_replaced(client, previewed):
        raise FlumiError(f"plan {previewed.record.plan} of {stack} is not approved, because {why}")
    require_withdrawals_recorded(stack)


async def approve_early(
    client: Client, stack: StoredStack, previewed: RecordedRun, comment: str
) -> StoredStack:
    await require_approvable(client, stack, previewed)
    plan_id = previewed.record.plan or ""
    subject = f"{plan_id} {EARLY} at {new_request()}"
    changes: dict[str, str | None] = {APPROVED_PLAN: await signed(client, subject, comment)}
    if stack.annotations.rejection.subject == plan_id:
        # The withdrawal has taken the annotation from any rejection of the Stack's own plan.
        rejection = stack.status.rejection
        changes[REJECTED_PLAN] = rejection.plan.id if rejection else None
    return await annotate(client, stack, changes)


async def wait_until_recorded(client: Client, approved: StoredStack) -> None:
    """Wait until the status has the approval, so that the next one cannot replace it."""
    plan_id = approved.annotations.early_plan
    request = approved.annotations.approval

    def is_recorded(stack: StoredStack) -> bool:
        recorded = _recorded(stack, plan_id)
        if (recorded and recorded.request == request.digest) or (
            stack.status.last_approval_used == plan_id
        ):
            return True
        if stack.annotations.approval != request:
            raise FlumiError(f"another request has replaced this one for {stack}: approve again")
        return False

    await wait_until(client, approved, is_recorded)


async def withdraw(client: Client, stack: StoredStack, plan_id: str, comment: str) -> StoredStack:
    require_withdrawals_recorded(stack)
    return await annotate(client, stack, {REJECTED_PLAN: await signed(client, plan_id, comment)})


async def wait_until_withdrawn(client: Client, rejected: StoredStack, plan_id: str) -> None:
    def is_withdrawn(stack: StoredStack) -> bool:
        if stack.status.last_approval_used == plan_id:
            raise FlumiError(f"the rejection came too late: the run of plan {plan_id} has started")
        if stack.annotations.rejection.subject != plan_id and plan_id in stack.approvals:
            raise FlumiError(f"another request has replaced this one for {stack}: reject again")
        recorded = _recorded(stack, plan_id)
        return bool(recorded.withdrawn) if recorded else plan_id != stack.annotations.early_plan

    await wait_until(client, rejected, is_withdrawn)


def _is_own_plan(stack: StoredStack, plan_id: str) -> bool:
    return stack.status.plan is not None and stack.status.plan.id == plan_id


def _recorded(stack: StoredStack, plan_id: str) -> EarlyApproval | None:
    return next((each for each in stack.status.early_approvals or () if each.plan == plan_id), None)


def _why_not(stack: StoredStack, run: RecordedRun) -> str | None:
    status = stack.status
    previewed = run.record.previewed
    assert previewed  # Only such a record is found.
    if status.rejection and status.rejection.plan.id == run.record.plan:
        return "it was rejected after its merge. `flumi reconcile` makes a new plan"
    if not previewed.needs_approval:
        return "it needs no approval. To let only an approved plan run, set spec.approval to Always"
    if previewed.state_changes != status.state_changes:
        return "the Stack's state has changed since that preview"
    if status.spec_version and status.spec_version.generation != run.record.generation:
        return "the Stack was edited since that preview"
    if status.plan and status.plan.id == stack.annotations.approved_plan:
        return f"the approved plan {status.plan.id} has yet to run, and will outdate it"
    return None


async def _why_replaced(client: Client, run: RecordedRun) -> str | None:
    previewed = run.record.previewed
    assert previewed
    with suppress(Forbidden):
        preview = await find_preview(client, run.stack._replace(name=previewed.name), previewed.uid)
        if preview is None or preview.status.merge:
            return None
        plan = preview.status.plan if preview.is_observed else None
        if plan is None:
            return "its preview is being planned again"
        if plan.id != run.record.plan:
            return f"its preview now has plan {plan.id}"
    return None
