"""Writes the outputs Secret again after a failed write, without repeating the update.

The agent keeps the results of its last runs, so the manager asks for the outputs at each try and
stores none. Between tries the pod is idle, and gives way like any other. Without that pod, the
retry is a new update.
"""

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import LastUpdate, PastRun
from controllers.stack.model.actions import GetRun, WriteOutputs
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import LastAction, Observation
from controllers.stack.model.results import (
    OutputsWritten,
    RunReport,
    RunState,
)
from controllers.stack.rules.inputs.current import has_current_inputs
from controllers.stack.rules.last_attempt import RECORDING, progress_after_failure
from controllers.stack.rules.schedule import next_run_time
from controllers.stack.rules.status import outputs, runs
from kube.objects import epoch_of

_LONGEST_WAIT_SECONDS = 60


def write_instead_of_running(seen: Observation) -> Decision | None:
    """A gate: if only the write of the outputs is missing, take its next step and start no run."""
    status = seen.stack.status
    last = status.last_update
    if not (last and status.history and last.reason == Reason.OUTPUTS_NOT_WRITTEN):
        return None
    run = status.history[0]
    if status.rounds or not has_current_inputs(seen, last) or _is_resync_due(seen, last, run):
        return None
    pod = seen.pod
    match seen.last_action:
        case LastAction(GetRun(), RunReport(last.name, RunState.SUCCEEDED) as report):
            write = WriteOutputs(report, status.outputs_secret, seen.stack.spec.outputs_secret)
            return Decision(action=write, pod_need=PodNeed.UNCHANGED)
        case LastAction(WriteOutputs(RunReport(last.name)), OutputsWritten() as written):
            return _record_write(seen, last, run, written)
        case None if pod and pod.uid == last.pod_uid and pod.is_in_service:
            return Decision(action=GetRun(pod.agent, last.name or ""), pod_need=PodNeed.UNCHANGED)
    return None


def _record_write(
    seen: Observation, last: LastUpdate, run: PastRun, written: OutputsWritten
) -> Decision:
    status = outputs.with_secret(seen.stack.status, written.secret)
    if written.failure is None:
        event = Notice("Normal", EventReason.RUN_SUCCEEDED, f"{last.name} succeeded")
        status = runs.with_outputs_written(status, last, run)
        return Decision(RECORDING, status, (event,), pod_need=PodNeed.UNCHANGED)
    retry_in = _seconds_to_next_write(seen, run)
    status = runs.with_write_failed_again(status, last, written.failure, seen.now, retry_in)
    progress = progress_after_failure(status.last_update or last)
    return Decision(progress, status, pod_need=PodNeed.UNCHANGED)


def _is_resync_due(seen: Observation, last: LastUpdate, run: PastRun) -> bool:
    due = next_run_time(seen.stack.spec, runs.as_succeeded(last, run))
    return due is not None and due <= seen.now


def _seconds_to_next_write(seen: Observation, run: PastRun) -> float:
    longest = min(_LONGEST_WAIT_SECONDS, seen.stack.spec.longest_backoff or _LONGEST_WAIT_SECONDS)
    # Each wait is as long as all the earlier ones together, so the waits double.
    return min(longest, max(1, seen.now - epoch_of(run.end_time)))
