"""Follows the run that the status names until it has ended.

The status is all that this needs, so a new leader can follow a run that another leader started.
"""

from dataclasses import replace

from controllers.api.stack import CurrentUpdate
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
from controllers.stack.model.observation import LastAction, Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Answer, Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.run import interruption, results
from controllers.stack.rules.run.ending import record_end
from controllers.stack.rules.status import runs
from controllers.stack.rules.workspace.pod_waits import stall_if_unreachable


def follow(seen: Observation, run: CurrentUpdate, *, must_stop: bool = False) -> Decision:
    """Wait for the run, interrupt it if it must stop, or record how it has ended."""
    # A final report comes first, since an agent that is shutting down cannot be asked again.
    match seen.last_action:
        case LastAction(_, RunReport(run.name, state) as report) if state is not RunState.RUNNING:
            return results.record_report(seen, run, report)
        case LastAction(WriteOutputs(RunReport(run.name) as report), OutputsWritten() as written):
            return results.record_with_outputs(seen, run, report, written)
        case LastAction(StartRun(_, run.name), Failure() as refusal):
            return record_end(seen, seen.stack.status, run, refusal)
    pod = seen.pod if seen.pod_uid == run.pod_uid else None
    if pod is None and seen.result_of(ReadPod(run.name)) is not Answer.DONE:
        # The cache may lag. Ask the API server before reporting the pod as lost.
        return ask_for(seen, ReadPod(run.name), PodNeed.IN_USE)
    if pod is None or pod.ending:
        return results.record_loss(seen, run, pod)
    return _ask_agent(seen, run, pod, must_stop or interruption.is_cancelled(seen, run))


def progress_of(run: CurrentUpdate) -> Progress:
    revision = f" of revision {run.commit}" if run.commit else ""
    return in_progress(f"running {run.name}{revision}")


def _ask_agent(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    status = seen.stack.status
    match seen.last_action:
        case LastAction(WaitForRun(_, run.name) | CancelRun(_, run.name), None):
            return _wait_for_end(seen, run, pod, must_stop)
        case LastAction(_, RunReport(run.name) as report):
            run = replace(run, lock_holder=report.lock_holder or None)
            waiting = _wait_for_end(seen, run, pod, must_stop)
            return waiting._replace(status=runs.with_current(status, run))
        case LastAction(GetRun(_, run.name), Answer.NO_SUCH_RUN):
            # A manager recorded the run, and stopped before it could start the run.
            progress = in_progress(f"{run.name} did not start, so it will be started again")
            return Decision(progress, runs.with_current(status, None), pod_need=PodNeed.IN_USE)
        case LastAction(GetRun(_, run.name) | CancelRun(_, run.name, force=True), Answer.NO_REPLY):
            return _wait_for_answer(seen, run, pod, must_stop)
        case LastAction(DeletePod(), _):
            return _wait_for_answer(seen, run, pod, must_stop)
    return ask_for(seen, GetRun(pod.agent, run.name or ""), PodNeed.IN_USE)


def _wait_for_answer(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    """Wait for a silent agent. Pulumi may still run, so the run is current until its pod ends."""
    delete = DeletePod(pod.uid, pod)
    must_stop = must_stop or interruption.has_timed_out(seen, run)
    if must_stop and not pod.deleting and seen.result_of(delete) is not Answer.DONE:
        # The agent cannot be told to interrupt the run, but the kubelet can still stop it.
        return ask_for(seen, delete, PodNeed.IN_USE)
    advice = "It is being deleted" if pod.deleting else "If that lasts, delete the pod"
    message = f"{run.name} is in pod {pod.key.name}, which does not answer. {advice}"
    return stall_if_unreachable(seen, pod, wait(message, 1, PodNeed.IN_USE))


def _wait_for_end(seen: Observation, run: CurrentUpdate, pod: Pod, must_stop: bool) -> Decision:
    under_way = (
        seen.last_action.action if seen.last_action and seen.last_action.result is None else None
    )
    name = run.name or ""
    if must_stop or interruption.has_timed_out(seen, run):
        is_forced = interruption.is_cancelled(seen, run) and seen.stack.annotations.cancel_is_forced
        why = "is being interrupted" if must_stop else "has timed out"
        message = f"{name} {why}; Pulumi has a grace period to finish its steps"
        cancel = CancelRun(pod.agent, name, is_forced)
        return Decision(
            in_progress(f"{name} is being killed" if is_forced else message),
            action=KeepWaiting() if under_way == cancel else cancel,
            pod_need=PodNeed.IN_USE,
        )
    action = KeepWaiting() if under_way else WaitForRun(pod.agent, name)
    progress = progress_of(run)
    left = interruption.seconds_left(seen, run)
    if seen.stack.deleted_at and left is None and not kind_named(run.type).tears_down:
        advice = "The deletion waits for it; to interrupt it, run `flumi cancel`"
        progress = in_progress(f"{progress.message}. {advice}")
    return Decision(progress, action=action, recheck=left, pod_need=PodNeed.IN_USE)
