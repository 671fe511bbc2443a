"""The status fields about approval: plan and approvalsUsed."""

from dataclasses import replace

from controllers.api.changes import summary_of
from controllers.api.plans import Plan
from controllers.api.stack import StackStatus
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.results import RunReport
from controllers.stack.model.stack import Stack


def with_new_plan(stack: Stack, ending: Ending, report: RunReport) -> StackStatus:
    details = report.details
    run = ending.attempt
    if stack.spec.approval == "Destructive":
        needs_approval = bool(details.destructive_steps)
    else:  # Even with Always, a plan without changes needs no approval.
        needs_approval = bool(details.counts)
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
    )
    return replace(stack.status, plan=plan)


def with_plan_unconfirmed(status: StackStatus, plan: Plan) -> StackStatus:
    return replace(status, plan=replace(plan, confirmed=None))


def with_plan_used(status: StackStatus, plan: Plan) -> StackStatus:
    """Remove the plan as its run starts. Counting its approval changes all later plans' ids."""
    if plan.needs_approval:
        status = replace(status, approvals_used=(status.approvals_used or 0) + 1)
    return without_plan(status)


def without_plan(status: StackStatus) -> StackStatus:
    return replace(status, plan=None)


def is_awaiting_approval(stack: Stack, plan: Plan) -> bool:
    return bool(plan.needs_approval) and stack.annotations.approved_plan != plan.id


def request_for_approval(stack: Stack, plan: Plan, planned: RunKind) -> str:
    """Return the message that asks a person to read and approve the plan."""
    namespace, name = stack.key
    what = "the destroy" if planned.tears_down else "the update"
    # Once an approval has been used, an old id in the annotation is no sign of a mistake.
    is_void = stack.annotations.approved_plan and not stack.status.approvals_used
    other = " (the last approval was for another plan)" if is_void else ""
    return (
        f"{what} waits for approval of plan {plan.id}{other}: {summary_of(plan.counts)}. Read it"
        f" with `flumi plan {name} -n {namespace}`, and approve it with `flumi approve {name}"
        f" {plan.id} -n {namespace}`"
    )
