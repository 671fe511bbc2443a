"""Runs a drift check beside a Stack that stays ready, and ends it when real work comes."""

from dataclasses import replace

from controllers.api.reasons import REASONS
from controllers.api.stack import SUCCEEDED, PodUse
from controllers.stack.model.actions import CancelRun, Preparation
from controllers.stack.model.decision import Decision, PodNeed, Progress, in_progress
from controllers.stack.model.kinds import DRIFT, kind_named
from controllers.stack.model.observation import Observation, Task
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import RunReport, RunState
from controllers.stack.rules.run import following as current_run
from controllers.stack.rules.status.locks import with_dead_holders
from controllers.stack.rules.workspace import preparation
from controllers.stack.rules.workspace.pod_waits import fail_start
from kube.conditions import STALLED
from kube.objects import timestamp

_LOOK_AROUND_SECONDS = 5
"""Nothing wakes a Stack that has a pod when another starts to wait for one."""


def is_running(seen: Observation) -> bool:
    run = seen.stack.status.current_update
    return run is not None and kind_named(run.type) is DRIFT


def is_being_prepared(seen: Observation) -> bool:
    step = seen.task.action if seen.task else None
    return isinstance(step, Preparation) and step.request.kind is DRIFT


def prepare(seen: Observation, request: RunRequest, ready: Progress) -> Decision:
    if seen.capacity.runs_are_waiting:
        return Decision(ready, recheck=_LOOK_AROUND_SECONDS)
    decision = preparation.follow(seen) or preparation.advance(seen, request)
    if decision.progress and REASONS[decision.progress.reason].condition == STALLED:
        failed = fail_start(seen, request, decision.progress.message, decision.progress.reason)
        decision = decision if decision.ended else failed
    return _staying_ready(decision, ready)


def follow(seen: Observation, ready: Progress | None) -> Decision:
    """`ready` is None if the Stack has something else to do or to report now."""
    run, status = seen.stack.status.current_update, seen.stack.status
    assert run
    must_stop = ready is None or seen.capacity.runs_are_waiting
    match seen.task:
        case Task(action, RunReport(run.name, RunState.CANCELLED) as report) if (
            must_stop or isinstance(action, CancelRun)
        ) and not current_run.is_cancelled_or_late(seen, run):
            # The check has not failed, and stays due.
            status = with_dead_holders(status, report.lock_holder)
            ended = timestamp(seen.now)
            check = PodUse(name=run.name, state=SUCCEEDED, pod_uid=run.pod_uid, end_time=ended)
            status = replace(status, current_update=None, last_check=check)
            progress = in_progress(f"{run.name} was stopped, so that other work can start")
            decision = Decision(progress, status, pod_need=PodNeed.UNCHANGED)
        case _:
            decision = current_run.follow(seen, run, must_stop=must_stop)
    return _staying_ready(decision, ready) if ready else decision


def _staying_ready(decision: Decision, ready: Progress) -> Decision:
    """Report `ready` in place of the check's own progress."""
    soon = _LOOK_AROUND_SECONDS if decision.recheck is None else decision.recheck
    return decision._replace(
        progress=decision.progress and ready, recheck=min(soon, _LOOK_AROUND_SECONDS)
    )
