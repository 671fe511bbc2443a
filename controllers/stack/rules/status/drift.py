"""The status fields drift, with the findings of the last check, and lastRefreshRequest."""

from dataclasses import replace

from controllers.api.changes import drift_summary_of, type_and_name
from controllers.api.plans import Drift
from controllers.api.reasons import EventReason
from controllers.api.stack import StackStatus
from controllers.stack.model.events import Notice
from controllers.stack.model.kinds import Ending, Recorded
from controllers.stack.model.results import Failure, RunReport
from controllers.stack.model.stack import Stack

_MAX_ERROR_LENGTH = 1000
_NAMED_IN_A_MESSAGE = 5


def with_findings(status: StackStatus, ending: Ending, report: RunReport) -> Recorded:
    """Record a check that has succeeded. Send an Event if it has found drift that is new."""
    before = status.drift or Drift()
    run = ending.attempt
    resources, omitted = report.details.steps_for_status()
    drift = Drift(
        run=run.name,
        time=ending.time,
        counts=dict(report.details.counts) or None,
        resources=resources,
        omitted_resources=omitted,
        last_attempt_time=ending.time,
        request=run.drift_request,
    )
    status = replace(status, drift=drift)
    if not drift.counts or (drift.counts, resources) == (before.counts, before.resources):
        return Recorded(status)
    event = Notice("Warning", EventReason.DRIFT_DETECTED, f"{run.name}: {describe(drift)}")
    return Recorded(status, (event,))


def with_failed_check(status: StackStatus, ending: Ending, failure: Failure) -> Recorded:
    """Keep the findings of the check before. Send an Event for the first failure in a row."""
    before = status.drift or Drift()
    run = ending.attempt
    drift = replace(
        before,
        error=failure.message[:_MAX_ERROR_LENGTH],
        locks=failure.locks or None,
        last_attempt_time=ending.time,
        request=run.drift_request,
    )
    status = replace(status, drift=drift)
    if before.error is not None:
        return Recorded(status)
    event = Notice("Warning", EventReason.DRIFT_CHECK_FAILED, f"{run.name} failed: {drift.error}")
    return Recorded(status, (event,))


def after_update(stack: Stack, ending: Ending) -> StackStatus:
    return replace(stack.status, drift=_left_after_update(stack, ending))


def without_drift(status: StackStatus) -> StackStatus:
    return replace(status, drift=None) if status.drift else status


def is_requested(stack: Stack) -> bool:
    """Tell whether a person has asked for a check that has not run yet."""
    drift = stack.status.drift
    return stack.annotations.drift_request not in ("", drift and drift.request)


def with_refresh_answered(status: StackStatus, ending: Ending) -> StackStatus:
    request = ending.attempt.refresh_request
    return replace(status, last_refresh_request=request) if request else status


def is_refresh_requested(stack: Stack) -> bool:
    """Tell whether a person has asked for a refresh, and no run has succeeded with it yet."""
    is_new = stack.annotations.refresh_request not in ("", stack.status.last_refresh_request)
    return is_new and not stack.deleted_at


def needs_correction(stack: Stack) -> bool:
    drift = stack.status.drift
    may_correct = stack.spec.corrects_drift and not (stack.spec.preview or stack.deleted_at)
    return bool(may_correct and drift and drift.counts)


def describe(drift: Drift) -> str:
    named = []
    for step in (drift.resources or ())[:_NAMED_IN_A_MESSAGE]:
        _, name = type_and_name(step.urn)
        change = "gone" if step.op == "delete" else "changed"
        named.append(f"{name} ({', '.join(step.properties or ()) or change})")
    listing = ", ".join(named)
    if more := sum((drift.counts or {}).values()) - len(named):
        listing += f" and {more} more"
    message = f"resources have drifted ({drift_summary_of(drift.counts)}): {listing}"
    return message[:_MAX_ERROR_LENGTH]


def _left_after_update(stack: Stack, ending: Ending) -> Drift | None:
    """Clear the drift only if the update has refreshed the state. Any other may have left it."""
    drift = stack.status.drift
    run = ending.attempt
    is_scheduled = stack.spec.drift_seconds is not None
    if drift is None or (drift.counts and not run.refresh):
        return drift
    if not (is_scheduled or stack.annotations.drift_request):
        return None
    if run.refresh:
        return Drift(run=run.name, time=ending.time, request=drift.request)
    return drift if is_scheduled else Drift(request=drift.request)
