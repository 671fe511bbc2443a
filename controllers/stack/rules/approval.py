"""Holds an update or a destroy back until its plan is approved.

A plan comes first. If it needs approval, it is made again once the approval is there, and only a
plan that comes out the same is carried out. The agent checks its id a last time as the run starts.
"""

import hashlib
import hmac
from dataclasses import replace

from controllers.api.changes import summary_of
from controllers.api.plans import Plan
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import CurrentUpdate, StackStatus
from controllers.stack.model.actions import Notice
from controllers.stack.model.decision import Decision, Progress
from controllers.stack.model.kinds import PLAN, PLAN_DESTROY, kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import Inputs, RunRequest
from controllers.stack.model.results import RunReport
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status.steps import steps_for_status


def gate(stack: Stack, request: RunRequest) -> RunRequest | Decision:
    """Return the request to prepare now, which may be for a plan, or the decision to wait."""
    if stack.policy.approval == "Never" or not request.kind.changes_state:
        return request
    plan = stack.status.plan
    if plan and (plan.type, Inputs.of_plan(plan)) == (request.kind.name, request.inputs):
        is_approved = stack.annotations.approved_plan == plan.id
        if not plan.needs_approval or (is_approved and plan.confirmed):
            return replace(request, plan=plan)
        if not is_approved:
            unconfirmed = replace(stack.status, plan=replace(plan, confirmed=None))
            return Decision(Progress(Reason.AWAITING_APPROVAL, _asking(stack, plan)), unconfirmed)
        request = replace(request, why=f"the plan {plan.id} was approved, and is checked again")
    kind = PLAN_DESTROY if request.kind.tears_down else PLAN
    return replace(request, kind=kind, name=request.name.replace(request.kind.name, kind.name))


def without_outdated_plan(seen: Observation, decision: Decision) -> Decision:
    """A plan goes when the Stack is edited, when a run has ended, or when no run is due."""
    status = decision.status or seen.stack.status
    if status.plan is None or decision.progress is None:
        return decision
    is_over = decision.progress.reason is Reason.PROCESSING_COMPLETED or not status.last_check
    if is_over or status.plan.generation != seen.stack.spec_version.generation:
        return decision._replace(status=replace(status, plan=None))
    return decision


def salt_for(stack: Stack, request: RunRequest, key: bytes) -> str:
    """Bind a plan's id to its Stack, spec, source and outputs, and let no approval serve twice.

    A request to reconcile and the watched objects are left out. So neither asking for a fresh plan
    nor rotating a credential voids an approval, unless the steps change.
    """
    if not (request.plan or request.kind.plans):
        return ""
    generation, _, revision, digest, outputs, _ = request.inputs
    parts = (stack.uid, generation, digest or revision, outputs, stack.status.approvals_used or 0)
    return hmac.new(key, repr(parts).encode(), hashlib.sha256).hexdigest()


def with_plan_used(status: StackStatus, request: RunRequest) -> StackStatus:
    if request.plan is None or not request.plan.needs_approval:
        return replace(status, plan=None) if request.plan else status
    return replace(status, plan=None, approvals_used=(status.approvals_used or 0) + 1)


def with_new_plan(
    stack: Stack, status: StackStatus, run: CurrentUpdate, report: RunReport, ended: str
) -> tuple[StackStatus, tuple[Notice, ...]]:
    details, earlier = report.details, status.plan
    steps, omitted = steps_for_status(details)
    gated = details.destructive_steps if stack.policy.approval == "Destructive" else details.counts
    is_approved = stack.annotations.approved_plan == report.plan_id
    plan = Plan(
        id=report.plan_id,
        run=run.name or "",
        type=kind_named(run.type).intent.name,
        generation=run.generation,
        reconcile_request=run.reconcile_request,
        commit=run.commit or None,
        digest=run.digest,
        outputs_digest=run.outputs_digest,
        watched=run.watched,
        time=ended,
        counts=dict(details.counts) or None,
        steps=steps,
        omitted_steps=omitted,
        needs_approval=bool(gated) or None,
        confirmed=(bool(gated) and is_approved) or None,
    )
    is_news = gated and not is_approved and not (earlier and earlier.id == plan.id)
    asking = Notice("Normal", EventReason.AWAITING_APPROVAL, _asking(stack, plan))
    return replace(status, plan=plan), (asking,) if is_news else ()


def _asking(stack: Stack, plan: Plan) -> str:
    namespace, name = stack.key
    what = "the destroy" if kind_named(plan.type).tears_down else "the update"
    # Once an approval has been used, an old id in the annotation is no sign of a mistake.
    is_void = stack.annotations.approved_plan and not stack.status.approvals_used
    other = " (the last approval was for another plan)" if is_void else ""
    return (
        f"{what} waits for approval of plan {plan.id}{other}: {summary_of(plan.counts)}. Read it"
        f" with `flumi plan {name} -n {namespace}`, and approve it with `flumi approve {name}"
        f" {plan.id} -n {namespace}`"
    )
