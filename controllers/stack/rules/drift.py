"""Runs a drift check beside a Stack that rests, and ends it when other work comes."""

import zlib
from dataclasses import replace

from controllers.api.plans import Drift
from controllers.api.reasons import REASONS
from controllers.api.stack import SUCCEEDED, CurrentUpdate, StackStatus
from controllers.stack.model.actions import CancelRun
from controllers.stack.model.decision import (
    Decision,
    Goal,
    PodNeed,
    Progress,
    in_progress,
    wait_for_source,
)
from controllers.stack.model.observation import LastAction, Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, RunReport, RunState
from controllers.stack.model.source import NotListed, Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules.deferral import deferral_of
from controllers.stack.rules.deployed import has_last_update_succeeded
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.kinds import DRIFT, UP
from controllers.stack.rules.last_attempt import progress_after_success
from controllers.stack.rules.run import following, interruption, starting
from controllers.stack.rules.run.ending import record_failure_before_start
from controllers.stack.rules.schedule import why_due
from controllers.stack.rules.status import drift as drift_status
from controllers.stack.rules.status import locks, runs
from controllers.stack.rules.status.ownership import as_claim
from controllers.stack.rules.workspace import steps
from controllers.stack.rules.workspace.readiness import FailedWorkspace, failed_without_step
from kube.conditions import STALLED
from kube.objects import epoch_of

_LOOK_AROUND_SECONDS = 5
"""Nothing wakes a Stack that has a pod when another starts to wait for one."""


def next_check_time(stack: Stack) -> float | None:
    """Return None if no check is planned. Only a Stack whose last update succeeded is checked."""
    last = stack.status.last_update
    if last is None or not has_last_update_succeeded(stack.status):
        return None
    if not as_claim(stack.status.identity) or stack.deleted_at or stack.spec.suspend:
        return None
    if drift_status.is_requested(stack):
        return 0
    interval = stack.spec.drift_seconds
    if interval is None:
        return None
    drift = stack.status.drift or Drift()
    after = max(epoch_of(drift.last_attempt_time), epoch_of(last.last_resync_time)) + 1
    # Each Stack has its own moment within the interval, so that the checks are spread out.
    return after + (zlib.crc32(stack.uid.encode()) - after) % interval


def advance(seen: Observation, goal: Goal, resting: Progress) -> Decision:
    """Return the next step towards the start of a check. The Stack reports `resting` meanwhile."""
    if seen.capacity.runs_are_waiting:
        return Decision(resting, recheck=_LOOK_AROUND_SECONDS)
    match steps.under_way_or_failed(seen):
        case (action, Failure() as failure) if isinstance(action.request, RunRequest):
            failed = FailedWorkspace(action.request, failure, action.started_at)
            decision = record_failure_before_start(seen, failed)
        case (action, None):
            decision = steps.keep_waiting(action)
        case _:
            decision = _start_or_fail(seen, _request_for(seen, goal))
    return _reporting(decision, resting)


def follow(seen: Observation, run: CurrentUpdate) -> Decision:
    """Follow a check. While the Stack would rest without it, it reports what it would then."""
    if isinstance(seen.source, NotListed):
        return wait_for_source(seen.source)
    resting = _progress_without_check(seen)
    must_stop = resting is None or seen.capacity.runs_are_waiting
    match seen.last_action:
        case LastAction(action, RunReport(run.name, RunState.CANCELLED) as report) if (
            must_stop or isinstance(action, CancelRun)
        ) and not _was_interrupted(seen, run):
            decision = _record_yield(seen, run, report)
        case _:
            decision = following.follow(seen, run, must_stop=must_stop)
    return _reporting(decision, resting) if resting else decision


def without_abandoned_drift(stack: Stack) -> StackStatus:
    """Remove the findings of a Stack that only previews, or has handed its resources over."""
    is_abandoned = stack.spec.preview or not as_claim(stack.status.identity)
    return drift_status.without_drift(stack.status) if is_abandoned else stack.status


def _request_for(seen: Observation, goal: Goal) -> RunRequest:
    is_requested = drift_status.is_requested(seen.stack)
    why = "a drift check was requested" if is_requested else "a drift check is due"
    request = starting.request_for(seen, goal._replace(kind=DRIFT), why)
    return replace(request, drift_request=seen.stack.annotations.drift_request)


def _start_or_fail(seen: Observation, request: RunRequest) -> Decision:
    """Take the next step. What would stall a Stack only fails its check."""
    decision = starting.advance(seen, request)
    progress = decision.progress
    if progress is None or REASONS[progress.reason].condition != STALLED:
        return decision
    failure = Failure(progress.reason, progress.message)
    return record_failure_before_start(seen, failed_without_step(seen, request, failure))


def _progress_without_check(seen: Observation) -> Progress | None:
    """Return how the Stack would rest, or None if it has other work."""
    stack = seen.stack
    last = stack.status.last_update
    if stack.spec.problem or stack.deleted_at or stack.annotations.asks_for_hold(seen.now):
        return None
    if last is None or not isinstance(seen.source, Source):
        return None
    inputs = inputs_of(seen, stack, seen.source)
    why = why_due(stack, inputs, seen.now)
    if why is None:
        return progress_after_success(seen, last) if last.state == SUCCEEDED else None
    deferral = deferral_of(seen, UP, inputs, why)
    return deferral.progress if deferral else None


def _was_interrupted(seen: Observation, run: CurrentUpdate) -> bool:
    return interruption.is_cancelled(seen, run) or interruption.has_timed_out(seen, run)


def _record_yield(seen: Observation, run: CurrentUpdate, report: RunReport) -> Decision:
    """Record a check that has made way for other work. It has not failed, and stays due."""
    status = locks.with_dead_holders(seen.stack.status, report.lock_holder)
    status = runs.with_pod_use(status, run.name, run.pod_uid, seen.now)
    progress = in_progress(f"{run.name} was stopped, so that other work can start")
    return Decision(progress, status, pod_need=PodNeed.UNCHANGED)


def _reporting(decision: Decision, resting: Progress) -> Decision:
    """Report `resting` in place of the check's own progress."""
    if decision.progress:
        decision = decision._replace(progress=resting)
    return decision.rechecking_within(_LOOK_AROUND_SECONDS)
