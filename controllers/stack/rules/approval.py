"""Holds an update or a destroy back until its plan is approved.

An approved change takes three runs: a plan, the same plan again once the approval is there, and the
update or destroy. Only a plan that comes out the same is carried out. The agent checks its id a
last time as the third run starts. If that run meets a step outside its plan, it stops, and the
Stack is due again.
"""

from dataclasses import replace

from controllers.api.plans import Plan
from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from controllers.stack.model.decision import Decision, Progress
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest, random_name
from controllers.stack.model.stack import Stack
from controllers.stack.rules import windows
from controllers.stack.rules.kinds import kind_named, plan_for
from controllers.stack.rules.run import starting
from controllers.stack.rules.status import plan as plan_status
from controllers.stack.rules.status import rejection, runs


def needs_plan(seen: Observation, request: RunRequest) -> bool:
    """Tell whether the run is planned first.

    Policies need that to object before any change. A closed window needs it to show what waits.
    """
    stack = seen.stack
    kind = request.kind
    settings = seen.installation.pod_settings
    has_policies = stack.spec.has_policy_packs or bool(settings and settings.policy_packs)
    return kind.changes_state and (
        plan_status.rule_for(stack, request.kind, request.inputs) != "Never"
        or (has_policies and kind.deploys)
        or bool(windows.in_the_way(seen, kind))
        or plan_status.plan_for_run(stack.status, kind, request.inputs) is not None
    )


def advance(seen: Observation, request: RunRequest) -> Decision:
    """Return the next step towards the run: make its plan, wait for a person, or start it."""
    stack = seen.stack
    request = replace(request, approval=plan_status.rule_for(stack, request.kind, request.inputs))
    plan = plan_status.plan_for_run(stack.status, request.kind, request.inputs)
    if plan is None:
        return _make_plan(seen, request, request.why)
    if plan_status.is_awaiting_approval(stack, plan):
        message = plan_status.request_for_approval(stack, plan, request.kind)
        # The approval may have been withdrawn. The next one then needs its own second plan.
        status = plan_status.with_plan_unconfirmed(stack.status, plan)
        return Decision(Progress(Reason.AWAITING_APPROVAL, message), status)
    if plan.id not in stack.approvals:
        return starting.advance(seen, replace(request, plan=plan))
    if not plan.confirmed:  # It has not been made since its approval.
        return _make_plan(seen, request, f"the plan {plan.id} was approved, and is checked again")
    return starting.advance(seen, _as_approved(seen, request, plan))


def without_plan_of_other_guard(stack: Stack) -> StackStatus:
    """Remove the plan when its guard comes or goes, since that changes if it needs approval."""
    plan = stack.status.plan
    if plan and plan.guard != plan_status.guard_for(stack, kind_named(plan.type), plan):
        return plan_status.without_plan(stack.status)
    return stack.status


def without_outdated_plan(stack: Stack, progress: Progress) -> StackStatus:
    """Remove the plan when the Stack is edited, when an attempt follows it, or when none is due."""
    status = stack.status
    if status.plan is None:
        return status
    is_edited = status.plan.generation != stack.spec_version.generation
    is_none_due = progress.reason in (Reason.PROCESSING_COMPLETED, Reason.REJECTED)
    if is_edited or runs.has_attempt_ended_last(status) or is_none_due:
        return plan_status.without_plan(status)
    return status


def without_outdated_rejection(status: StackStatus, progress: Progress) -> StackStatus:
    """Remove the rejection once the Stack is ready without a run, as after a revert."""
    last = status.last_update
    if last is None or progress.reason is not Reason.PROCESSING_COMPLETED:
        return status
    return rejection.without_replaced_rejection(status, kind_named(last.type).name, last)


def _as_approved(seen: Observation, request: RunRequest, plan: Plan) -> RunRequest:
    stack = seen.stack
    return replace(
        request,
        plan=plan,
        is_approved=True,
        approved_by=stack.approvals[plan.id],
        # Without an override, a closed window has deferred the run before this.
        overridden_window=windows.names_of(windows.in_the_way(seen, request.kind)),
    )


def _make_plan(seen: Observation, planned: RunRequest, why: str) -> Decision:
    kind = plan_for(planned.kind)
    request = replace(planned, kind=kind, name=random_name(kind.name, seen.random), why=why)
    return starting.advance(seen, request)
