"""The actions that decide on a plan. Their subject is the id of the plan on the screen."""

from typing import ClassVar

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN
from controllers.api.changes import summary_of
from flumi.cluster import approval, early_approval
from flumi.cluster.changes import Changes, changes_of_plan_id, is_at_rest
from flumi.cluster.objects import StoredStack
from flumi.cluster.records import DESTROY, RecordedRun
from flumi.cluster.watching import within
from flumi.errors import FlumiError
from flumi.web.actions.action import ANSWER_SECONDS, Action, Order, Question
from flumi.web.links import Links
from kube.objects import ObjectKey


def actions_for(stack: StoredStack, plan_id: str, changes: Changes | None) -> list[Action]:
    if changes and changes.previewed:
        is_approved = early_approval.is_only_approved_early(stack, plan_id)
        return [WithdrawApproval() if is_approved else ApproveEarly()]
    # The status names a window only once the plan waits for nothing else.
    return [OverrideWindow() if stack.status.closed_window else Approve(), Reject()]


class _Decision(Action):
    def page(self, links: Links, stack: ObjectKey, subject: str) -> str:
        return links.plan(stack, subject)


class _Approval(_Decision):
    decision = APPROVED_PLAN

    async def question(self, order: Order) -> Question | None:
        changes = await changes_of_plan_id(order.client, order.stack, order.subject)
        if changes is None:
            return Question([f"The steps of plan {order.subject} cannot be read."])
        warnings = self._warnings(order.stack)
        destructive = [step for step in changes.steps if step.is_destructive]
        if changes.omitted:
            warnings.append(f"{changes.omitted} of its steps are not listed, for lack of room.")
        if not (warnings or destructive):
            return None
        start = (
            f"This approves plan {order.subject} of {order.stack}: {summary_of(changes.counts)}."
        )
        return Question([start, *warnings], destructive)

    def _warnings(self, stack: StoredStack) -> list[str]:
        return []


class Approve(_Approval):
    name = "approve"
    label = "Approve"
    overrides_window: ClassVar[bool] = False

    async def check(self, order: Order) -> None:
        stack = order.stack
        approval.require_undecided(stack, order.subject)
        if stack.annotations.overrides_windows_for(order.subject):
            raise FlumiError("the plan is approved already, and overrides the window")
        if not (stack.awaits_decision or self.overrides_window):
            is_approved = order.subject in stack.approvals
            raise FlumiError(
                f"the plan {'is approved already' if is_approved else 'needs no approval'}"
            )
        if not is_at_rest(stack):
            raise FlumiError(f"the Stack is {stack.summary.state}, so the plan may be outdated")

    async def perform(self, order: Order) -> str:
        await approval.approve_plan(
            order.client,
            order.stack,
            order.subject,
            order.comment,
            overrides_window=self.overrides_window,
        )
        return f"Plan {order.subject} is approved."

    def _warnings(self, stack: StoredStack) -> list[str]:
        status = stack.status
        warnings = []
        if status.plan and status.plan.type == DESTROY:
            warnings.append("It destroys the whole stack.")
        if status.proposed_rollback:
            warnings.append(f"It rolls the Stack back to {status.proposed_rollback.commit[:12]}.")
        if self.overrides_window:
            window = status.closed_window.name if status.closed_window else "that may close"
            warnings.append(f"It runs now, in spite of the window {window}.")
        return warnings


class OverrideWindow(Approve):
    name = "override"
    label = "Override the window"
    overrides_window = True


class Reject(_Decision):
    name = "reject"
    label = "Reject"
    decision = REJECTED_PLAN

    async def check(self, order: Order) -> None:
        approval.require_undecided(order.stack, order.subject)

    async def perform(self, order: Order) -> str:
        stack = await approval.reject_plan(order.client, order.stack, order.subject, order.comment)
        async with within(ANSWER_SECONDS, stack):
            await approval.wait_for_rejection(order.client, stack, order.subject)
        return f"Plan {order.subject} is rejected, and will never run."


class ApproveEarly(_Approval):
    name = "approve-early"
    label = "Approve before the merge"

    async def check(self, order: Order) -> None:
        await early_approval.require_approvable(order.client, order.stack, await _previewed(order))

    async def perform(self, order: Order) -> str:
        previewed = await _previewed(order)
        stack = await early_approval.approve_early(
            order.client, order.stack, previewed, order.comment
        )
        async with within(ANSWER_SECONDS, stack):
            await early_approval.wait_until_recorded(order.client, stack)
        return f"Plan {order.subject} is approved. It runs after the merge, if it has the same id."


class WithdrawApproval(_Decision):
    name = "withdraw-approval"
    label = "Withdraw the approval"
    decision = REJECTED_PLAN

    async def check(self, order: Order) -> None:
        if not early_approval.is_only_approved_early(order.stack, order.subject):
            raise FlumiError(f"plan {order.subject} no longer has an early approval")

    async def perform(self, order: Order) -> str:
        stack = await early_approval.withdraw(
            order.client, order.stack, order.subject, order.comment
        )
        async with within(ANSWER_SECONDS, stack):
            await early_approval.wait_until_withdrawn(order.client, stack, order.subject)
        return f"The approval of plan {order.subject} is withdrawn."


async def _previewed(order: Order) -> RecordedRun:
    if run := await early_approval.find_previewed_plan(order.client, order.stack, order.subject):
        return run
    raise FlumiError(f"plan {order.subject} is no longer that of a preview")
