"""The status fields about a plan that waits.

They are plan, earlyApprovals, approvalsUsed, lastApprovalUsed, closedWindow and adopting.
"""

from collections.abc import Collection
from dataclasses import replace

from agent import diffs
from controllers.api.approvals import early_approvals_of, void_approval
from controllers.api.changes import summary_of
from controllers.api.inputs import Inputs
from controllers.api.plans import Plan
from controllers.api.stack import ClosedWindow, StackStatus
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.results import RunReport
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import rejection, rollback

_ROLLBACK = "Rollback"
_REJECTION = "Rejection"
_ADOPTION = "Adoption"
_RULE_OF_GUARD = {_ROLLBACK: "Always", _REJECTION: "Always", _ADOPTION: "Destructive"}


def guard_for(stack: Stack, kind: RunKind, inputs: Inputs) -> str | None:
    """Return what asks for an approval of the run, whatever spec.approval says."""
    if rollback.is_proposed(stack.status, inputs):
        return _ROLLBACK
    if rejection.holds_next_plan(stack, kind, inputs):
        return _REJECTION
    is_adopting = stack.status.adopting and not stack.annotations.adopt_anyway
    return _ADOPTION if is_adopting and stack.spec.approval == "Never" else None


def rule_for(stack: Stack, kind: RunKind, inputs: Inputs) -> str:
    """Return which plans need approval, as a value of spec.approval."""
    guard = guard_for(stack, kind, inputs)
    return _RULE_OF_GUARD[guard] if guard else stack.spec.approval


def plan_for_run(status: StackStatus, kind: RunKind, inputs: Inputs) -> Plan | None:
    """Return the Stack's plan, if it is the plan of that run."""
    plan = status.plan
    return plan if plan and plan.type == kind.name and not inputs.difference(plan) else None


def with_adoption(status: StackStatus, *, is_under_way: bool) -> StackStatus:
    """Begin or end an adoption. That changes which plans need approval, so the plan is removed."""
    return replace(status, adopting=is_under_way or None, plan=None)


def with_new_plan(stack: Stack, ending: Ending, report: RunReport) -> StackStatus:
    details = report.details
    run = ending.attempt
    if run.plans_rejected != stack.status.plans_rejected:
        return stack.status  # A rejection during the run has changed all ids, so this plan is void.
    planned = ending.kind.planned_or_self
    if run.guard != guard_for(stack, planned, run):
        return stack.status  # The agent has made this plan for another rule.
    # Even a rollback that changes nothing holds later runs at its commit.
    needs_approval = run.guard == _ROLLBACK or diffs.needs_approval(
        rule_for(stack, planned, run),
        steps=sum(details.counts.values()),
        destructive_steps=details.destructive_steps,
    )
    is_approved = report.plan_id in stack.approvals
    plan = plan_in(ending, report, needs_approval=needs_approval)
    return replace(stack.status, plan=replace(plan, guard=run.guard, confirmed=is_approved or None))


def plan_in(ending: Ending, report: RunReport, *, needs_approval: bool) -> Plan:
    run = ending.attempt
    details = report.details
    steps, omitted = details.steps_for_status()
    return Plan(
        **replace(run, commit=run.commit or None).input_fields(),
        id=report.plan_id,
        run=run.name or "",
        type=ending.kind.planned_or_self.name,
        time=ending.time,
        counts=dict(details.counts) or None,
        steps=steps,
        omitted_steps=omitted,
        needs_approval=needs_approval or None,
        paths_digest=run.paths_digest,
    )


def with_plan_unconfirmed(status: StackStatus, plan: Plan) -> StackStatus:
    return replace(status, plan=replace(plan, confirmed=None))


def with_early_approvals(stack: Stack) -> StackStatus:
    status = stack.status
    early = early_approvals_of(status, stack.annotations) or None
    return status if early == status.early_approvals else replace(status, early_approvals=early)


def with_approvals_withdrawn(stack: Stack, plan_ids: Collection[str]) -> StackStatus:
    """Withdraw the early approvals of those plans."""
    early = tuple(
        replace(each, withdrawn=True) if each.plan in plan_ids else each
        for each in early_approvals_of(stack.status, stack.annotations)
    )
    return replace(stack.status, early_approvals=early or None)


def with_approval_used(status: StackStatus, plan_id: str) -> StackStatus:
    """Count the approval as its run starts. That changes all later plans' ids."""
    used = (status.approvals_used or 0) + 1
    return replace(status, approvals_used=used, last_approval_used=plan_id)


def without_rejected_plan(stack: Stack) -> StackStatus:
    """Record a rejection in place of the plan, if the annotation names that plan."""
    plan = stack.status.plan
    if plan is None or plan.id != stack.annotations.rejection.subject:
        return stack.status
    return without_plan(rejection.with_rejection(stack))


def with_closed_window(status: StackStatus, window: ClosedWindow | None) -> StackStatus:
    """Record the window that the plan waits for. An approved plan is checked again after that."""
    if window == status.closed_window:
        return status
    status = replace(status, closed_window=window)
    return with_plan_unconfirmed(status, status.plan) if window and status.plan else status


def without_plan(status: StackStatus) -> StackStatus:
    return replace(status, plan=None)


def is_awaiting_approval(stack: Stack, plan: Plan) -> bool:
    return bool(plan.needs_approval) and plan.id not in stack.approvals


def request_for_approval(stack: Stack, plan: Plan, planned: RunKind) -> str:
    """Return the message that asks a person to read and approve the plan."""
    namespace, name = stack.key
    what = "the destroy" if planned.tears_down else "the update"
    if plan.guard == _ROLLBACK:
        what = "the rollback"
    is_void = void_approval(replace(stack.status, plan=plan), stack.annotations)
    other = " (the last approval was for another plan)" if is_void else ""
    why = ""
    if stack.status.adopting:
        why = " The Pulumi stack has resources that flumi did not deploy."
    elif plan.guard == _REJECTION:
        why = " An earlier plan was rejected."
    elif stack.status.rounds:
        why = " The last run stopped before a step that its plan did not have."
    return (
        f"{what} waits for approval of plan {plan.id}{other}: {summary_of(plan.counts)}.{why} Read"
        f" it with `flumi plan {name} -n {namespace}`, and approve it with `flumi approve {name}"
        f" {plan.id} -n {namespace}`"
    )
