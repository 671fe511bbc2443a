"""The status fields about attempts: currentUpdate, lastUpdate, history and lastCheck.

An attempt may fail before Pulumi starts, as when its pod cannot be created. It is a run once the
status names it as the current update.
"""

from dataclasses import replace

from controllers.api.inputs import Inputs
from controllers.api.reasons import REASONS, Reason
from controllers.api.signatures import by_whom
from controllers.api.stack import (
    FAILED,
    SUCCEEDED,
    CurrentUpdate,
    LastUpdate,
    PastRun,
    PodUse,
    StackStatus,
)
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import MAX_MESSAGE_LENGTH, Failure
from controllers.stack.model.spec import ResolvedSpec
from controllers.stack.rules.status.rollback import known_paths_digest
from controllers.stack.rules.status.rounds import without_rounds
from controllers.stack.rules.status.state_changes import with_state_changed
from kube.backoff import backoff_with
from kube.objects import timestamp

HISTORY_LENGTH = 10

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 86_400
_KNOWN_REASONS: dict[str | None, Reason] = {reason.value: reason for reason in Reason}


def with_current(status: StackStatus, run: CurrentUpdate | None) -> StackStatus:
    return replace(status, current_update=run)


def with_pod_use(
    status: StackStatus, name: str | None, pod_uid: str | None, now: float, *, failed: bool = False
) -> StackStatus:
    """Record the end of work that leaves lastUpdate as it is, such as a plan or a hold."""
    state = FAILED if failed else SUCCEEDED
    use = PodUse(name=name, state=state, pod_uid=pod_uid, end_time=timestamp(now))
    return replace(status, current_update=None, last_check=use)


def with_attempt(status: StackStatus, ending: Ending, spec: ResolvedSpec) -> StackStatus:
    """Move the attempt into lastUpdate and the history."""
    last = _as_last(ending)
    if ending.failure:
        last = _as_failed(last, status.last_update or LastUpdate(), ending.failure)
        # A rollback needs the hash, and an attempt that fails before its load has none.
        files = last.paths_digest or known_paths_digest(status, last.commit or "")
        retry_at = _next_attempt_time(last, ending, spec)
        last = replace(last, paths_digest=files, next_attempt_time=retry_at)
    status = _with_past(without_rounds(status), ending)
    return replace(status, current_update=None, last_update=last, last_check=None)


def with_stopped_run(status: StackStatus, ending: Ending) -> StackStatus:
    """Move a run that has met a step outside its plan into the history. It is no last update."""
    run = ending.attempt
    return with_pod_use(_with_past(status, ending), run.name, run.pod_uid, ending.now)


def with_revision_seen(status: StackStatus, last: LastUpdate, inputs: Inputs) -> StackStatus:
    """Let the last attempt stand for a later revision too."""
    last = replace(last, seen_commit=inputs.commit, seen_digest=inputs.digest)
    return replace(status, last_update=last)


def with_outputs_written(status: StackStatus, last: LastUpdate, run: PastRun) -> StackStatus:
    """Count the last update as a success, now that its outputs Secret has been written."""
    return replace(status, last_update=as_succeeded(last, run))


def with_write_failed_again(
    status: StackStatus, last: LastUpdate, failure: Failure, now: float, retry_in: float
) -> StackStatus:
    """Plan the next write. The count of failures stays, since it sets the next run's backoff."""
    last = replace(
        last,
        message=failure.message[:MAX_MESSAGE_LENGTH],
        last_resync_time=timestamp(now),  # The pod's idle timeout counts from this time.
        next_attempt_time=timestamp(now + retry_in + 1),
    )
    return replace(status, last_update=last)


def as_succeeded(last: LastUpdate, run: PastRun) -> LastUpdate:
    return replace(
        last,
        state=SUCCEEDED,
        reason=None,
        message=None,
        last_successful_commit=last.commit,
        last_resync_time=run.end_time,
        failures=0,
        next_attempt_time=None,
    )


def has_attempt_ended_last(status: StackStatus) -> bool:
    """Tell whether no plan, drift check or other use of the pod has followed lastUpdate."""
    return status.last_check is None


def who_decided(run: CurrentUpdate) -> str:
    """Return the words that follow the run's name in an Event. Most runs have none."""
    notes = []
    if run.rolled_back_by:
        notes.append(f"rollback{by_whom(run.rolled_back_by)}")
    if run.approved_by:
        notes.append(f"approved{by_whom(run.approved_by)}")
    if run.overridden_window:
        notes.append(f"overriding {run.overridden_window}")
    return f" ({'; '.join(notes)})" if notes else ""


def reason_of(last: LastUpdate) -> Reason:
    """Return why the attempt failed. Another operator or a later flumi may give no known reason."""
    return _KNOWN_REASONS.get(last.reason, Reason.UPDATE_FAILED)


def is_retried(last: LastUpdate) -> bool:
    return REASONS[reason_of(last)].retry.longest_wait is not None


def _as_last(ending: Ending) -> LastUpdate:
    attempt = ending.attempt
    commit = attempt.commit or ""
    return LastUpdate(
        **replace(attempt, commit=commit).input_fields(),
        name=attempt.name,
        type=attempt.type,
        pod_uid=attempt.pod_uid,
        origin_revision=attempt.origin_revision,
        paths_digest=attempt.paths_digest,
        approved_by=attempt.approved_by,
        rolled_back_by=attempt.rolled_back_by,
        overridden_window=attempt.overridden_window,
        state=SUCCEEDED,
        last_successful_commit=commit,
        permalink=ending.report.permalink if ending.report else None,
        last_resync_time=ending.time,
        failures=0,
    )


def _as_failed(last: LastUpdate, previous: LastUpdate, failure: Failure) -> LastUpdate:
    is_repeat = last.difference(previous.covered_inputs) is None
    return replace(
        last,
        state=FAILED,
        reason=failure.reason.value,
        message=failure.message[:MAX_MESSAGE_LENGTH],
        locks=failure.locks or None,
        last_successful_commit=previous.last_successful_commit or "",
        failures=(previous.failures or 0) + 1 if is_repeat else 1,
    )


def _next_attempt_time(failed: LastUpdate, ending: Ending, spec: ResolvedSpec) -> str | None:
    longest = REASONS[reason_of(failed)].retry.longest_wait
    if longest is None:
        return None
    longest = min(longest, spec.longest_backoff or _LONGEST_RETRY_SECONDS)
    backoff = backoff_with(failed.failures or 1, _FIRST_RETRY_SECONDS, longest, ending.random)
    return timestamp(ending.now + backoff + 1)  # A timestamp has whole seconds, so this rounds up.


def _with_past(status: StackStatus, ending: Ending) -> StackStatus:
    if ending.may_have_changed_state:
        status = with_state_changed(status)
    return replace(status, history=(_as_past(ending), *(status.history or ()))[:HISTORY_LENGTH])


def _as_past(ending: Ending) -> PastRun:
    attempt = ending.attempt
    return PastRun(
        name=attempt.name,
        type=attempt.type,
        state=ending.state,
        commit=attempt.commit,
        start_time=attempt.start_time,
        end_time=ending.time,
        changes=ending.report.changes if ending.report else None,
    )
