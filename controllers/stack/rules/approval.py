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
from controllers.stack.rules.kinds import plan_for
from controllers.stack.rules.run import starting
from controllers.stack.rules.status import plan as plan_status
from controllers.stack.rules.status import runs


def needs_plan(seen: Observation, request: RunRequest) -> bool:
    """Tell whether the run is planned first.

    Policies need that to object before any change. A closed window needs it to show what waits.
    """
    stack = seen.stack
    kind = request.kind
    settings = seen.installation.pod_settings
    has_policies = stack.spec.has_policy_packs or bool(settings and settings.policy_packs)
    return kind.changes_state and (
        plan_status.rule_for(stack, request.inputs) != "Never"
        or (has_policies and kind.deploys)
        or bool(windows.in_the_way(seen, kind))
        or _plan_to_follow(stack, request) is not None
    )


def advance(seen: Observation, request: RunRequest) -> Decision:
    """Return the next step towards the run: make its plan, wait for a person, or start it."""
    stack = seen.stack
    request = replace(request, approval=plan_status.rule_for(stack, request.inputs))
    plan = _plan_to_follow(stack, request)
    if plan is None:
        return _make_plan(seen, request, request.why)
    if plan_status.is_awaiting_approval(stack, plan):
        message = plan_status.request_for_approval(stack, plan, request.kind)
        # The approval may have been withdrawn. The next one then needs its own second plan.
        status = plan_status.with_plan_unconfirmed(stack.status, plan)
        return Decision(Progress(Reason.AWAITING_APPROVAL, message), status)
    if plan.needs_approval and not plan.confirmed:  # It has not been made since its approval.
        return _make_plan(seen, request, f"the plan {plan.id} was approved, and is checked again")
    return starting.advance(seen, _following(seen, request, plan))


def without_outdated_plan(stack: Stack, progress: Progress) -> StackStatus:
    """Remove the plan when the Stack is edited, when an attempt follows it, or when none is due.

    A rejected plan outlasts an attempt that fails, or the retry would bring the change back.
    """
    status = stack.status
    if status.plan is None:
        return status
    is_edited = status.plan.generation != stack.spec_version.generation
    is_none_due = progress.reason is Reason.PROCESSING_COMPLETED
    is_overtaken = runs.has_attempt_ended_last(status) and not status.plan.rejected
    if is_edited or is_overtaken or is_none_due:
        return plan_status.without_plan(status)
    return status


def _plan_to_follow(stack: Stack, request: RunRequest) -> Plan | None:
    """Return the run's plan, unless it waits for an approval that is no longer needed."""
    plan = plan_status.plan_for_run(stack.status, request.kind, request.inputs)
    is_rule_lifted = plan_status.rule_for(stack, request.inputs) == "Never"
    return None if plan and plan.needs_approval and is_rule_lifted else plan


def _following(seen: Observation, request: RunRequest, plan: Plan) -> RunRequest:
    """Return the request with its plan, and with any approval of that plan."""
    stack = seen.stack
    if stack.annotations.approved_plan != plan.id:
        return replace(request, plan=plan)
    return replace(
        request,
        plan=plan,
        is_approved=True,
        approved_by=stack.status.signature_of(stack.annotations.approval),
        # Without an override, a closed window has deferred the run before this.
        overridden_window=windows.names_of(windows.in_the_way(seen, request.kind)),
    )


def _make_plan(seen: Observation, planned: RunRequest, why: str) -> Decision:
    kind = plan_for(planned.kind)
    request = replace(planned, kind=kind, name=random_name(kind.name, seen.random), why=why)
    return starting.advance(seen, request)
