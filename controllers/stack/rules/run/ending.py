"""How the end of an attempt is recorded, and when a failed attempt is retried.

An attempt may fail before Pulumi starts, as when its pod cannot be created. It is a run once the
status names it as the current update.
"""

import hashlib
from dataclasses import replace

from controllers.api.reasons import REASONS, EventReason, Reason
from controllers.api.stack import (
    FAILED,
    SUCCEEDED,
    CurrentUpdate,
    Hold,
    LastUpdate,
    PastRun,
    PodUse,
    StackStatus,
)
from controllers.stack.model.actions import Notice
from controllers.stack.model.decision import Decision, Ending, PodNeed, Progress, in_progress
from controllers.stack.model.kinds import DRIFT, HOLD, READ_STATE, kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import Inputs, RunRequest
from controllers.stack.model.results import Failure, RunReport, RunState
from controllers.stack.rules import approval
from controllers.stack.rules import deployed as destroy_source
from controllers.stack.rules.inputs.current import has_current_inputs
from controllers.stack.rules.status import drift
from controllers.stack.rules.status import unfinished as pending_operations
from controllers.stack.rules.workspace import image_choice
from kube.backoff import backoff_with
from kube.objects import timestamp

HISTORY_LENGTH = 10
MAX_MESSAGE_LENGTH = 4000

_FIRST_RETRY_SECONDS = 5
_DEFAULT_LONGEST_RETRY_SECONDS = 86_400
_KNOWN_REASONS: dict[str | None, Reason] = {reason.value: reason for reason in Reason}


def record_end(
    seen: Observation,
    status: StackStatus,
    attempt: CurrentUpdate,
    failure: Failure | None,
    report: RunReport | None = None,
) -> Decision:
    """Move the attempt into lastUpdate and the history. The next pass decides what follows."""
    previous, ended, kind = status.last_update, timestamp(seen.now), kind_named(attempt.type)
    if failure:
        failure = image_choice.reconsidered(seen, failure)
        status = image_choice.after_failure(status, failure)
    ending = Ending(attempt, ended, failure, report)
    if kind is DRIFT or (kind.is_check and not failure):
        return _record_check(seen, status, ending)
    last = LastUpdate(
        name=attempt.name,
        type=attempt.type,
        generation=attempt.generation,
        reconcile_request=attempt.reconcile_request,
        pod_uid=attempt.pod_uid,
        digest=attempt.digest,
        origin_revision=attempt.origin_revision,
        outputs_digest=attempt.outputs_digest,
        watched=attempt.watched,
        paths_digest=attempt.paths_digest,
        state=SUCCEEDED,
        commit=attempt.commit or "",
        last_successful_commit=attempt.commit or "",
        permalink=report.permalink if report else None,
        last_resync_time=ended,
        failures=0,
    )
    if failure:
        last = _as_failed(seen, last, previous or LastUpdate(), failure)
        event = Notice(
            "Warning", EventReason.UPDATE_FAILURE, f"{attempt.name} failed: {failure.message}"
        )
    else:
        assert kind.event_on_success
        event = Notice("Normal", kind.event_on_success, f"{attempt.name} succeeded")
    if kind.deploys and report and report.state is RunState.SUCCEEDED:
        remaining = drift.after_update(seen.stack, status.drift, attempt, ended)
        status = replace(status, deployed_by=seen.stack.uid, drift=remaining)
    if kind.tears_down:
        fallback = (
            destroy_source.fallback_after_failed_destroy(status, failure) if failure else None
        )
        status = replace(status, destroy_fallback=fallback)
    past = PastRun(
        name=attempt.name,
        type=attempt.type,
        state=ending.state,
        commit=attempt.commit,
        start_time=attempt.start_time,
        end_time=ended,
        changes=report.changes if report else None,
    )
    history = (past, *(status.history or ()))[:HISTORY_LENGTH]
    # If the inputs have changed meanwhile, the failure does not say how the Stack stands.
    progress = progress_after_failure(last) if has_current_inputs(seen, last) else None
    return Decision(
        progress or in_progress("recording the result"),
        replace(status, current_update=None, last_update=last, last_check=None, history=history),
        (event,),
        pod_need=PodNeed.UNCHANGED,
        ended=ending,
    )


def _record_check(seen: Observation, status: StackStatus, ending: Ending) -> Decision:
    run, ended, failure, report = ending
    if kind_named(run.type).plans and report:
        status, events = approval.with_new_plan(seen.stack, status, run, report, ended)
    else:
        status, events = drift.with_check(status, run, failure, report, ended)
    check = PodUse(name=run.name, state=ending.state, pod_uid=run.pod_uid, end_time=ended)
    status = replace(status, current_update=None, last_check=check)
    progress = in_progress("recording the result")
    return Decision(progress, status, events, pod_need=PodNeed.UNCHANGED, ended=ending)


def fail_before_start(
    seen: Observation, request: RunRequest, started_at: float, failure: Failure
) -> Decision:
    attempt = request.as_update(seen.pod.uid if seen.pod else None, started_at)
    if request.kind is HOLD:
        hold = Hold(id=request.order, error=failure.message[:MAX_MESSAGE_LENGTH])
        status = replace(seen.stack.status, hold=hold)
        return Decision(in_progress("the pod cannot be held"), status, pod_need=PodNeed.UNCHANGED)
    if request.kind is READ_STATE:
        return record_read(seen, request, failure)
    fallback = destroy_source.fall_back(seen, request, failure)
    return fallback or record_end(seen, seen.stack.status, attempt, failure)


def record_read(seen: Observation, request: RunRequest, failure: Failure | None) -> Decision:
    """A read of the state is no attempt at a run, so it leaves lastUpdate as it is."""
    status = seen.stack.status
    check = PodUse(
        name=request.name,
        state=FAILED if failure else SUCCEEDED,
        pod_uid=seen.pod.uid if seen.pod else None,
        end_time=timestamp(seen.now),
    )
    events = pending_operations.event_about(status.pending_operations or ())
    if failure:
        message = f"cannot read the state to find unfinished operations: {failure.message}"
        events = (Notice("Warning", EventReason.PENDING_OPERATIONS, message),)
    status = replace(status, last_check=check)
    return Decision(in_progress("recording the result"), status, events, pod_need=PodNeed.UNCHANGED)


def with_lasting_name(seen: Observation, request: RunRequest) -> RunRequest:
    """Name an attempt that fails before any step, in the same way in every pass.

    Its record is created before the status is written. If that write is refused, the next pass
    must find the record, and not create another.
    """
    status = seen.stack.status
    earlier = [each.name for each in (status.last_update, status.last_check) if each]
    attempt = repr((seen.stack.uid, tuple(request.inputs), earlier))
    suffix = hashlib.sha256(attempt.encode()).hexdigest()[:12]
    return replace(request, name=f"{request.kind.name}-{suffix}")


def is_retried(last: LastUpdate) -> bool:
    return REASONS[_reason_of(last)].retry.longest_wait is not None


def progress_after_failure(last: LastUpdate) -> Progress | None:
    if last.state != FAILED:
        return None
    reason, message = _reason_of(last), last.message or ""
    if reason is Reason.UPDATE_CONFLICT:
        message += "\nIf the lock's holder is dead, run `flumi unlock`"
    if last.next_attempt_time:
        message += f" (failure {last.failures}; next attempt at {last.next_attempt_time})"
    row = REASONS[reason]
    if (last.failures or 1) < row.stalls_after:
        return Progress(kind_named(last.type).reason_while_retrying, message)
    return Progress(reason if row.condition else Reason.UPDATE_FAILED, message)


def _as_failed(
    seen: Observation, last: LastUpdate, previous: LastUpdate, failure: Failure
) -> LastUpdate:
    is_repeat = Inputs.of_last(previous) == Inputs.of_last(last)
    failures = (previous.failures or 0) + 1 if is_repeat else 1
    return replace(
        last,
        state=FAILED,
        reason=failure.reason.value,
        message=failure.message[:MAX_MESSAGE_LENGTH],
        last_successful_commit=previous.last_successful_commit or "",
        failures=failures,
        next_attempt_time=_next_attempt_time(seen, failure.reason, failures),
    )


def _next_attempt_time(seen: Observation, reason: Reason, failures: int) -> str | None:
    longest = REASONS[reason].retry.longest_wait
    if longest is None:
        return None
    chosen = seen.stack.policy.longest_backoff
    longest = min(longest, chosen if chosen > 0 else _DEFAULT_LONGEST_RETRY_SECONDS)
    wait = backoff_with(failures, _FIRST_RETRY_SECONDS, longest, seen.random)
    return timestamp(seen.now + wait + 1)  # A timestamp has whole seconds, so this rounds up.


def _reason_of(last: LastUpdate) -> Reason:
    """Another operator's status has no reason, and a later flumi's may have an unknown one."""
    return _KNOWN_REASONS.get(last.reason, Reason.UPDATE_FAILED)
