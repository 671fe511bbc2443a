"""The kinds of run. Each is one row at the end, with the function that records how it ended."""

from dataclasses import replace

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import FAILED, StackStatus
from controllers.stack.model.events import Notice
from controllers.stack.model.kinds import Ending, Recorded, RunKind
from controllers.stack.model.results import RunReport
from controllers.stack.model.spec import ResolvedSpec
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import (
    deletion,
    drift,
    locks,
    outputs,
    ownership,
    plan,
    project,
    rollback,
    runs,
    unfinished,
)

_MAX_CAUSE_LENGTH = 500


def kind_named(name: str | None) -> RunKind:
    """Return the kind that a `type` in the status names. Another operator's update has no type."""
    return _BY_NAME.get(name or UP.name) or replace(_UNKNOWN, name=str(name))


def is_known(name: str | None) -> bool:
    return (name or UP.name) in _BY_NAME


def plan_for(planned: RunKind) -> RunKind:
    """Return the kind that plans that one. Every kind that changes the state has one."""
    return next(kind for kind in KINDS if kind.plan_of is planned)


def _end_update(stack: Stack, ending: Ending) -> Recorded:
    if report := ending.report_of_success:
        status = drift.with_refresh_answered(drift.after_update(stack, ending), ending)
        status = ownership.with_deployer(status, stack.uid)
        # An update with targets leaves the other resources unexamined.
        is_adopting = bool(status.adopting) and stack.spec.has_targets
        status = plan.with_adoption(status, is_under_way=is_adopting)
        stack = stack.with_status(_with_new_state(status, stack.spec, ending, report))
    return _end_attempt(stack, ending, EventReason.RUN_SUCCEEDED)


def _end_preview(stack: Stack, ending: Ending) -> Recorded:
    if report := ending.report_of_success:
        status = drift.with_refresh_answered(stack.status, ending)
        status = project.with_project(status, report.project)
        stack = stack.with_status(unfinished.with_operations(status, report.pending_operations))
    return _end_attempt(stack, ending, EventReason.RUN_SUCCEEDED)


def _end_destroy(stack: Stack, ending: Ending) -> Recorded:
    status = deletion.with_fallback(stack.status, _why_to_fall_back(stack.status, ending))
    if report := ending.report_of_success:
        status = _with_new_state(status, stack.spec, ending, report)
    return _end_attempt(stack.with_status(status), ending, EventReason.DESTROYED)


def _end_plan(stack: Stack, ending: Ending) -> Recorded:
    """Record the plan, and ask for its approval if it is new. A failure is the planned run's."""
    planned = ending.kind.planned_or_self
    report = ending.report_of_success
    if ending.failure and rollback.is_tentative(stack.status, ending.attempt):
        # A proposal that leads nowhere must leave the Stack as it was.
        status = rollback.with_failed_plan(stack.status, ending.attempt, ending.failure)
        return Recorded(_with_check(status, ending))
    if report is None:
        return planned.record_end(stack, ending)
    status = _with_check(plan.with_new_plan(stack, ending, report), ending)
    earlier = stack.status.plan
    new = status.plan
    if not (new and plan.is_awaiting_approval(stack, new)) or (earlier and earlier.id == new.id):
        return Recorded(status)
    message = plan.request_for_approval(stack, new, planned)
    return Recorded(status, (Notice("Normal", EventReason.AWAITING_APPROVAL, message),))


def _end_drift_check(stack: Stack, ending: Ending) -> Recorded:
    status = _with_check(stack.status, ending)
    if ending.failure:
        return drift.with_failed_check(status, ending, ending.failure)
    assert ending.report  # Only a report can show a success.
    return drift.with_findings(status, ending, ending.report)


def _end_unknown(stack: Stack, ending: Ending) -> Recorded:
    """Record only that the run has ended. Nothing says what its result means."""
    return Recorded(runs.with_attempt(stack.status, ending, stack.spec))


def _end_attempt(stack: Stack, ending: Ending, event_on_success: EventReason) -> Recorded:
    """Make the attempt the Stack's last update."""
    run = f"{ending.attempt.name}{runs.who_decided(ending.attempt)}"
    if ending.failure:
        message = f"{run} failed: {ending.failure.message}"
        event = Notice("Warning", EventReason.UPDATE_FAILURE, message)
    else:
        event = Notice("Normal", event_on_success, f"{run} succeeded")
    return Recorded(runs.with_attempt(stack.status, ending, stack.spec), (event,))


def _with_check(status: StackStatus, ending: Ending) -> StackStatus:
    """End a run that changes neither lastUpdate nor the history."""
    run = ending.attempt
    return runs.with_pod_use(status, run.name, run.pod_uid, ending.now, failed=bool(ending.failure))


def _with_new_state(
    status: StackStatus, spec: ResolvedSpec, ending: Ending, report: RunReport
) -> StackStatus:
    """Record what a run that changes the state has left there."""
    status = project.with_project(status, report.project)
    status = project.with_empty(status, is_empty=bool(ending.attempt.empty))
    status = outputs.with_outputs(status, report.status_outputs, spec)
    status = unfinished.with_operations(status, report.pending_operations)
    return locks.without_dead_holders(status)


def _why_to_fall_back(status: StackStatus, ending: Ending) -> str | None:
    """Return why the next destroy uses an empty project, if the source may have failed this one.

    After a failure with the empty project, the next destroy tries the source again.
    """
    failure = ending.failure
    if failure is None or status.destroy_fallback:
        return None
    if failure.config_was_refused:  # Pulumi checks the configuration even for a destroy.
        cause = failure.message[:_MAX_CAUSE_LENGTH]
        return f"the Stack's configuration does not suit the source that was deployed: {cause}"
    updates = (past for past in status.history or () if kind_named(past.type).deploys)
    newest = next(updates, None)
    if newest and newest.state == FAILED:
        return "both the last update and the last destroy failed with the source"
    return None


UP = RunKind(
    name="up",
    operation="up",
    noun="An update",
    past_tense="deployed",
    record_end=_end_update,
    needs_program=True,
    changes_state=True,
    deploys=True,
)
PREVIEW = RunKind(
    name="preview",
    operation="preview",
    noun="A preview",
    past_tense="previewed",
    record_end=_end_preview,
    needs_program=True,
    reason_while_retrying=Reason.PREVIEW_FAILED,
)
DESTROY = RunKind(
    name="destroy",
    operation="destroy",
    noun="A destroy",
    past_tense="destroyed",
    record_end=_end_destroy,
    changes_state=True,
    tears_down=True,
)
PLAN = RunKind(
    name="plan",
    operation="preview",
    noun="A plan",
    past_tense="planned",
    record_end=_end_plan,
    needs_program=True,
    plan_of=UP,
)
PLAN_DESTROY = RunKind(
    name="plan-destroy",
    operation="preview_destroy",
    noun="A plan",
    past_tense="planned",
    record_end=_end_plan,
    tears_down=True,
    plan_of=DESTROY,
)
DRIFT = RunKind(
    name="drift",
    operation="preview_refresh",
    noun="A drift check",
    past_tense="checked",
    record_end=_end_drift_check,
    is_background=True,
)
KINDS = (UP, PREVIEW, DESTROY, PLAN, PLAN_DESTROY, DRIFT)

_UNKNOWN = RunKind(
    name="",
    operation="",
    noun="A run",
    past_tense="ran",
    record_end=_end_unknown,
    changes_state=True,
)
"""A kind that a later flumi has started. It is followed to its end, and then the Stack stalls."""

_BY_NAME = {kind.name: kind for kind in KINDS}
