"""The status fields about a plan that waits.

They are plan, approvalsUsed, lastApprovalUsed, plansRejected, closedWindow and adopting.
"""

from dataclasses import replace

from agent import diffs
from controllers.api.changes import summary_of
from controllers.api.inputs import Inputs
from controllers.api.plans import Plan
from controllers.api.signatures import by
from controllers.api.stack import ClosedWindow, StackStatus
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.results import RunReport
from controllers.stack.model.stack import Stack


def rule_for(stack: Stack, inputs: Inputs) -> str:
    """Return which plans need approval. What flumi has not deployed, it never deletes unasked."""
    if _is_new_rollback(stack.status, inputs):
        return "Always"
    is_guarded = stack.status.adopting and not stack.annotations.adopt_anyway
    return "Destructive" if is_guarded and stack.spec.approval == "Never" else stack.spec.approval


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
    earlier = stack.status.plan
    if earlier and earlier.rejected:
        # The rejection came during this run, and has changed all ids. So the new plan is void.
        is_same = earlier.id == report.plan_id
        return with_rejection_extended(stack.status, earlier, run) if is_same else stack.status
    needs_approval = diffs.needs_approval(
        rule_for(stack, run),
        steps=sum(details.counts.values()),
        destructive_steps=details.destructive_steps,
    )
    is_approved = stack.annotations.approved_plan == report.plan_id
    steps, omitted = details.steps_for_status()
    plan = Plan(
        **replace(run, commit=run.commit or None).input_fields(),
        id=report.plan_id,
        run=run.name or "",
        type=ending.kind.planned_or_self.name,
        time=ending.time,
        counts=dict(details.counts) or None,
        steps=steps,
        omitted_steps=omitted,
        needs_approval=needs_approval or None,
        confirmed=(needs_approval and is_approved) or None,
        paths_digest=run.paths_digest,
    )
    return replace(stack.status, plan=plan)


def with_plan_unconfirmed(status: StackStatus, plan: Plan) -> StackStatus:
    return replace(status, plan=replace(plan, confirmed=None))


def with_approval_used(status: StackStatus, plan_id: str) -> StackStatus:
    """Count the approval as its run starts. That changes all later plans' ids."""
    used = (status.approvals_used or 0) + 1
    return replace(status, approvals_used=used, last_approval_used=plan_id)


def with_rejection_recorded(stack: Stack) -> StackStatus:
    """Mark the plan that the annotation rejects. Counting that changes all later plans' ids."""
    status = stack.status
    plan = status.plan
    rejection = stack.annotations.rejection
    if plan is None or plan.rejected or plan.id != rejection.subject:
        return status
    plan = replace(plan, rejected=True, rejected_by=status.signature_of(rejection), confirmed=None)
    return replace(status, plan=plan, plans_rejected=(status.plans_rejected or 0) + 1)


def with_rejection_extended(status: StackStatus, plan: Plan, inputs: Inputs) -> StackStatus:
    """Let the rejected plan stand for other inputs, which give the same change."""
    fields = replace(inputs, commit=inputs.commit or None).input_fields()
    return replace(status, plan=replace(plan, **fields))


def with_closed_window(status: StackStatus, window: ClosedWindow | None) -> StackStatus:
    """Record the window that the plan waits for. An approved plan is checked again after that."""
    if window == status.closed_window:
        return status
    status = replace(status, closed_window=window)
    return with_plan_unconfirmed(status, status.plan) if window and status.plan else status


def without_rejected_plan(status: StackStatus) -> StackStatus:
    return without_plan(status) if status.plan and status.plan.rejected else status


def without_plan(status: StackStatus) -> StackStatus:
    return replace(status, plan=None)


def is_awaiting_approval(stack: Stack, plan: Plan) -> bool:
    is_decided = plan.rejected or stack.annotations.approved_plan == plan.id
    return bool(plan.needs_approval) and not is_decided


def rejection_of(plan: Plan) -> str:
    return f"plan {plan.id} was rejected{by(plan.rejected_by)}"


def request_for_approval(stack: Stack, plan: Plan, planned: RunKind) -> str:
    """Return the message that asks a person to read and approve the plan."""
    namespace, name = stack.key
    what = "the destroy" if planned.tears_down else "the update"
    if _is_new_rollback(stack.status, plan):
        what = "the rollback"
    is_void = replace(stack.status, plan=plan).void_approval(stack.annotations.approved_plan)
    other = " (the last approval was for another plan)" if is_void else ""
    why = ""
    if stack.status.adopting:
        why = " The Pulumi stack has resources that flumi did not deploy."
    elif stack.status.rounds:
        why = " The last run stopped before a step that its plan did not have."
    return (
        f"{what} waits for approval of plan {plan.id}{other}: {summary_of(plan.counts)}.{why} Read"
        f" it with `flumi plan {name} -n {namespace}`, and approve it with `flumi approve {name}"
        f" {plan.id} -n {namespace}`"
    )


def _is_new_rollback(status: StackStatus, inputs: Inputs) -> bool:
    """Tell whether the inputs are those of a rollback whose plan nobody has approved yet."""
    rollback = status.active_rollback
    return bool(rollback and inputs.rollback and not rollback.started)
