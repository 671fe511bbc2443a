"""When a drift check is due, and what its result means."""

import zlib
from dataclasses import replace

from controllers.api.changes import drift_summary_of, type_and_name
from controllers.api.plans import Drift
from controllers.api.reasons import EventReason
from controllers.api.stack import SUCCEEDED, CurrentUpdate, StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import Notice
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.results import Failure, RunReport
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.identity import as_claim
from controllers.stack.rules.status.steps import steps_for_status
from kube.durations import seconds
from kube.objects import epoch_of

DRIFTED = "Drifted"
SHORTEST_INTERVAL_SECONDS = 60

_MAX_ERROR_LENGTH = 1000
_NAMED_IN_A_MESSAGE = 5


def next_check_time(stack: Stack, spec: StackSpec) -> float | None:
    """Return None if no check is planned. Only a Stack whose last update succeeded is checked."""
    status, last, drift = stack.status, stack.status.last_update, stack.status.drift or Drift()
    is_deployed = last and last.state == SUCCEEDED and kind_named(last.type).deploys
    if not (last and is_deployed and as_claim(status.identity)) or stack.deleted_at or spec.suspend:
        return None
    if is_requested(stack):
        return 0
    if spec.drift_detection is None:
        return None
    # Each Stack has its own moment within the interval, so that the checks are spread out.
    interval, since = seconds(spec.drift_detection.interval), epoch_of(drift.last_attempt_time)
    after = max(since, epoch_of(last.last_resync_time)) + 1
    return after + (zlib.crc32(stack.uid.encode()) - after) % interval


def is_requested(stack: Stack) -> bool:
    drift = stack.status.drift
    return stack.annotations.drift_request not in ("", drift and drift.request)


def needs_correction(stack: Stack, spec: StackSpec) -> bool:
    wanted = spec.drift_detection and spec.drift_detection.correct and not spec.preview
    return bool(
        wanted and stack.status.drift and stack.status.drift.counts and not stack.deleted_at
    )


def with_check(
    status: StackStatus,
    run: CurrentUpdate,
    failure: Failure | None,
    report: RunReport | None,
    ended: str,
) -> tuple[StackStatus, tuple[Notice, ...]]:
    """A check that fails leaves the findings of the one before."""
    before = status.drift or Drift()
    if failure or report is None:
        error = failure.message[:_MAX_ERROR_LENGTH] if failure else ""
        drift, is_news = replace(before, error=error), before.error is None
        event = Notice("Warning", EventReason.DRIFT_CHECK_FAILED, f"{run.name} failed: {error}")
    else:
        resources, omitted = steps_for_status(report.details)
        counts = dict(report.details.counts) or None
        drift = Drift(
            run=run.name, time=ended, counts=counts, resources=resources, omitted_resources=omitted
        )
        is_news = bool(counts) and (counts, resources) != (before.counts, before.resources)
        event = Notice("Warning", EventReason.DRIFT_DETECTED, f"{run.name}: {_findings(drift)}")
    drift = replace(drift, last_attempt_time=ended, request=run.drift_request)
    return replace(status, drift=drift), (event,) if is_news else ()


def after_update(stack: Stack, drift: Drift | None, run: CurrentUpdate, ended: str) -> Drift | None:
    """Only an update that has refreshed the state clears drift. Any other may have left it."""
    if drift is None:
        return None
    if drift.counts and not run.refresh:
        return drift
    if not (stack.policy.detects_drift or stack.annotations.drift_request):
        return None
    if run.refresh:
        return Drift(run=run.name, time=ended, request=drift.request)
    return drift if stack.policy.detects_drift else Drift(request=drift.request)


def without_abandoned_drift(stack: Stack, status: StackStatus) -> StackStatus:
    """A Stack that only previews, or has handed its resources over, is never checked again."""
    is_abandoned = stack.policy.preview or not as_claim(status.identity)
    return replace(status, drift=None) if status.drift and is_abandoned else status


def condition_of(drift: Drift | None) -> tuple[bool | None, str, str] | None:
    """Return whether the Stack has drifted, with a reason and a message."""
    if drift is None or not (drift.time or drift.error):
        return None
    failed = f"the last check failed: {drift.error}"
    if drift.counts:
        return (
            True,
            "DriftDetected",
            f"{_findings(drift)}; {failed}" if drift.error else _findings(drift),
        )
    if drift.error:
        return None, "CheckFailed", failed
    return False, "NoDrift", "the resources match the state"


def _findings(drift: Drift) -> str:
    named = [
        f"{type_and_name(step.urn)[1]} ({', '.join(step.properties or ()) or _word_for(step.op)})"
        for step in (drift.resources or ())[:_NAMED_IN_A_MESSAGE]
    ]
    more = sum((drift.counts or {}).values()) - len(named)
    listing = ", ".join(named) + (f" and {more} more" if more else "")
    return f"resources have drifted ({drift_summary_of(drift.counts)}): {listing}"[
        :_MAX_ERROR_LENGTH
    ]


def _word_for(op: str) -> str:
    return "gone" if op == "delete" else "changed"
