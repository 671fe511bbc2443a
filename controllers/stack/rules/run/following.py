"""Follows the run that the status names until its result is recorded.

The status is all that this needs, so a new leader can follow a run that another leader started.
"""

from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.api.stack import CurrentUpdate, StackStatus
from controllers.stack.model.actions import (
    CancelRun,
    DeletePod,
    GetRun,
    KeepWaiting,
    ReadPod,
    StartRun,
    WaitForRun,
    WriteOutputs,
)
from controllers.stack.model.decision import Decision, PodNeed, Progress, ask_for, in_progress, wait
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.observation import Observation, Task
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Answer, Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.run.ending import record_end
from controllers.stack.rules.status import unfinished as pending_operations
from controllers.stack.rules.status.locks import with_dead_holders
from controllers.stack.rules.workspace.pod_waits import stall_if_unreachable
from kube.durations import seconds
from kube.objects import epoch_of

_PENDING_OPERATIONS_KEPT = 20


def follow(seen: Observation, run: CurrentUpdate, *, must_stop: bool = False) -> Decision:
    # A final report comes first, since an agent that is shutting down cannot be asked again.
    match seen.task:
        case Task(_, RunReport(run.name, state) as report) if state is not RunState.RUNNING:
            return _write_outputs(seen, run, report) or _record_report(seen, run, report, None)
        case Task(WriteOutputs(RunReport(run.name) as report), OutputsWritten() as written):
            return _record_report(seen, run, report, written)
        case Task(StartRun(_, run.name), Failure() as refusal):
            return record_end(seen, seen.stack.status, run, refusal)
    pod = seen.pod if seen.pod and seen.pod.uid == run.pod_uid else None
    if pod is None and seen.result_of(ReadPod(run.name)) is not Answer.DONE:
        # The cache may lag. Ask the API server before reporting the pod as lost.
        return ask_for(seen, ReadPod(run.name), PodNeed.IN_USE)
    if pod is None or pod.ending:
        return _record_loss(seen, run, pod)
    return _ask_agent(seen, run, pod, must_stop or _is_cancelled(seen, run))


def running(run: CurrentUpdate) -> Progress:
    revision = f" of revision {run.commit}" if run.commit else ""
    return in_progress(f"running {run.name}{revision}")


def _ask_agent(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    status = seen.stack.status
    match seen.task:
        case Task(WaitForRun(_, run.name) | CancelRun(_, run.name), None):
            return _wait_for_end(seen, run, pod, must_stop)
        case Task(_, RunReport(run.name) as report):
            run = replace(run, lock_holder=report.lock_holder or None)
            return _wait_for_end(seen, run, pod, must_stop)._replace(
                status=replace(status, current_update=run)
            )
        case Task(GetRun(_, run.name), Answer.NO_SUCH_RUN):
            # A manager recorded the run, and stopped before it could start the run.
            progress = in_progress(f"{run.name} did not start, so it will be started again")
            return Decision(progress, replace(status, current_update=None), pod_need=PodNeed.IN_USE)
        case Task(GetRun(_, run.name) | CancelRun(_, run.name, True), Answer.NO_REPLY):
            return _wait_for_answer(seen, run, pod, must_stop)
        case Task(DeletePod(), _):
            return _wait_for_answer(seen, run, pod, must_stop)
    return ask_for(seen, GetRun(pod.agent, run.name or ""), PodNeed.IN_USE)


def _wait_for_answer(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    """Pulumi may still be running, so the run stays current until its pod has ended."""
    delete = DeletePod(pod.uid, pod)
    must_stop = must_stop or _has_timed_out(seen, run)
    if must_stop and not pod.deleting and seen.result_of(delete) is not Answer.DONE:
        # The agent cannot be told to interrupt the run, but the kubelet can still stop it.
        return ask_for(seen, delete, PodNeed.IN_USE)
    advice = "It is being deleted" if pod.deleting else "If that lasts, delete the pod"
    message = f"{run.name} is in pod {pod.key.name}, which does not answer. {advice}"
    return stall_if_unreachable(seen, pod, wait(message, 1, PodNeed.IN_USE))


def _wait_for_end(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    under_way = seen.task.action if seen.task and seen.task.result is None else None
    left, name = _seconds_left(seen, run), run.name or ""
    if must_stop or _has_timed_out(seen, run):
        is_forced = _is_cancelled(seen, run) and seen.stack.annotations.cancel_is_forced
        why = "is being interrupted" if must_stop else "has timed out"
        message = f"{name} {why}; Pulumi has a grace period to finish its steps"
        cancel = CancelRun(pod.agent, name, is_forced)
        return Decision(
            in_progress(f"{name} is being killed" if is_forced else message),
            action=KeepWaiting() if under_way == cancel else cancel,
            pod_need=PodNeed.IN_USE,
        )
    action = KeepWaiting() if under_way else WaitForRun(pod.agent, name)
    progress = running(run)
    if seen.stack.deleted_at and left is None and not kind_named(run.type).tears_down:
        advice = "The deletion waits for it; to interrupt it, run `flumi cancel`"
        progress = in_progress(f"{progress.message}. {advice}")
    return Decision(progress, action=action, recheck=left, pod_need=PodNeed.IN_USE)


def _write_outputs(seen: Observation, run: CurrentUpdate, report: RunReport) -> Decision | None:
    former, name = seen.stack.status.outputs_secret, seen.stack.policy.outputs_secret
    if report.state is RunState.SUCCEEDED and kind_named(run.type).deploys and (former or name):
        return Decision(action=WriteOutputs(report, former, name), pod_need=PodNeed.IN_USE)
    return None


def _record_report(
    seen: Observation, run: CurrentUpdate, report: RunReport, written: OutputsWritten | None
) -> Decision:
    status, failure = seen.stack.status, _failure_in(seen, run, report)
    if _may_have_left_lock(run, report):
        status = with_dead_holders(status, report.lock_holder)
    if report.state is RunState.FAILED and not report.was_killed:
        status = replace(status, removal_started=None)
    if report.was_killed and kind_named(run.type).changes_state:
        status = replace(status, pending_operations_unknown=True)
    if failure is None:
        status = _with_success(status, run, report)
    if written:
        status, failure = replace(status, outputs_secret=written.secret), written.failure
    pending = report.pending_operations
    if pending or not (failure or kind_named(run.type).is_check):
        status = replace(status, pending_operations=pending[:_PENDING_OPERATIONS_KEPT] or None)
    decision = record_end(seen, status, run, failure, report)
    events = (*pending_operations.event_about(pending), *decision.events)
    return decision._replace(events=events, run_seconds=seen.now - epoch_of(run.start_time))


def _may_have_left_lock(run: CurrentUpdate, report: RunReport) -> bool:
    """The agent reports a run as ended only after it has seen the run's Pulumi exit.

    A Pulumi that crashes, or that cannot reach its backend, exits without removing its lock. Runs
    that never took a lock are left out, so that they do not push a real holder off the list.
    """
    was_locked_out = report.failure is not None and report.failure.reason is Reason.UPDATE_CONFLICT
    takes_lock = kind_named(run.type).takes_lock and not was_locked_out
    return takes_lock and report.state is not RunState.SUCCEEDED


def _with_success(status: StackStatus, run: CurrentUpdate, report: RunReport) -> StackStatus:
    if kind_named(run.type).is_check:
        return status
    if not kind_named(run.type).changes_state:
        return replace(status, project_info=report.project)
    return replace(
        status,
        project_info=report.project,
        dead_lock_holder=None,
        empty=run.empty or None,
        outputs=report.status_outputs,
    )


def _record_loss(seen: Observation, run: CurrentUpdate, pod: Pod | None) -> Decision:
    status = seen.stack.status
    if seen.dead_pod:
        status = with_dead_holders(status, run.lock_holder or "", seen.dead_pod.lock_holder)
    else:
        # Pulumi may still be running, with the same host name and pid as an earlier process that
        # died. Its lock must stay, so forget the earlier ones.
        status = replace(status, dead_lock_holder=None)
    if kind_named(run.type).changes_state:
        status = replace(status, pending_operations_unknown=True)
    how = pod.ending if pod else "the pod was deleted"
    reason = Reason.CANCELLED if _is_cancelled(seen, run) else Reason.POD_LOST
    failure = Failure(reason, f"the workspace pod ended during {run.name}: {how}")
    return record_end(seen, status, run, failure)


def _failure_in(seen: Observation, run: CurrentUpdate, report: RunReport) -> Failure | None:
    if report.state is RunState.SUCCEEDED and kind_named(run.type).plans and not report.plan_id:
        return Failure(Reason.UPDATE_FAILED, "the agent gave the plan no id")
    if report.state is not RunState.CANCELLED and not report.was_killed:
        return report.failure
    how = report.failure.message if report.failure else "Pulumi stopped and saved its state"
    if _is_cancelled(seen, run):
        return Failure(Reason.CANCELLED, f"the run was cancelled; {how}")
    if _has_timed_out(seen, run):
        message = f"the run was interrupted after the timeout of {seen.stack.policy.timeout}; {how}"
        return Failure(Reason.TIMEOUT, message)
    if seen.task and isinstance(seen.task.action, CancelRun):
        message = (
            f"the run was interrupted for a timeout or a request that has been withdrawn; {how}"
        )
        return Failure(Reason.TIMEOUT, message)
    return report.failure or Failure(Reason.POD_LOST, f"the pod was deleted during the run; {how}")


def is_cancelled_or_late(seen: Observation, run: CurrentUpdate) -> bool:
    return _is_cancelled(seen, run) or _has_timed_out(seen, run)


def _is_cancelled(seen: Observation, run: CurrentUpdate) -> bool:
    return seen.stack.annotations.cancel_run == run.name


def _has_timed_out(seen: Observation, run: CurrentUpdate) -> bool:
    left = _seconds_left(seen, run)
    return left is not None and left <= 0


def _seconds_left(seen: Observation, run: CurrentUpdate) -> float | None:
    """An invalid timeout counts as none. It is reported when this run has ended."""
    try:
        timeout = seconds(seen.stack.policy.timeout)
    except ValueError:
        return None
    if timeout < 1:
        return None
    # The start time is rounded down to a whole second, so allow one more.
    return epoch_of(run.start_time) + 1 + timeout - seen.now
