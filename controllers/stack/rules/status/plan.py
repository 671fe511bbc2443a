"""The status fields about approval: plan, approvalsUsed, lastApprovalUsed and adopting."""

from dataclasses import replace

from agent import diffs
from controllers.api.changes import summary_of
from controllers.api.plans import Plan
from controllers.api.stack import StackStatus
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.results import RunReport
from controllers.stack.model.stack import Stack


def rule_for(stack: Stack) -> str:
    """Return which plans need approval. What flumi has not deployed, it never deletes unasked."""
    is_guarded = stack.status.adopting and not stack.annotations.adopt_anyway
    return "Destructive" if is_guarded and stack.spec.approval == "Never" else stack.spec.approval


def with_adoption(status: StackStatus, *, is_under_way: bool) -> StackStatus:
    """Begin or end an adoption. That changes which plans need approval, so the plan is removed."""
    return replace(status, adopting=is_under_way or None, plan=None)


def with_new_plan(stack: Stack, ending: Ending, report: RunReport) -> StackStatus:
    details = report.details
    run = ending.attempt
    needs_approval = diffs.needs_approval(
        rule_for(stack),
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
    )
    return replace(stack.status, plan=plan)


def with_plan_unconfirmed(status: StackStatus, plan: Plan) -> StackStatus:
    return replace(status, plan=replace(plan, confirmed=None))


def with_plan_used(status: StackStatus, plan: Plan) -> StackStatus:
    """Remove the plan as its run starts. Counting its approval changes all later plans' ids."""
    if plan.needs_approval:
        used = (status.approvals_used or 0) + 1
        status = replace(status, approvals_used=used, last_approval_used=plan.id)
    return without_plan(status)


def without_plan(status: StackStatus) -> StackStatus:
    return replace(status, plan=None)


def is_awaiting_approval(stack: Stack, plan: Plan) -> bool:
    return bool(plan.needs_approval) and stack.annotations.approved_plan != plan.id


def request_for_approval(stack: Stack, plan: Plan, planned: RunKind) -> str:
    """Return the message that asks a person to read and approve the plan."""
    namespace, name = stack.key
    what = "the destroy" if planned.tears_down else "the update"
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
