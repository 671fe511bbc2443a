"""Writes the outputs Secret again after a failed write, without repeating the update.

The agent keeps the results of its last runs, so the manager asks for the outputs at each try and
stores none. Between tries the pod is idle, and gives way like any other. Without that pod, the
retry is a new update.
"""

from dataclasses import replace

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import SUCCEEDED, LastUpdate, PastRun
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import GetRun, Notice, WriteOutputs
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.observation import Observation, Task
from controllers.stack.model.requests import Inputs
from controllers.stack.model.results import Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.run.ending import MAX_MESSAGE_LENGTH, progress_after_failure
from controllers.stack.rules.schedule import next_run_time
from kube.objects import epoch_of, timestamp

_LONGEST_WAIT_SECONDS = 60


def instead_of_run(seen: Observation, spec: StackSpec, inputs: Inputs) -> Decision | None:
    """A run is due. Return the next step of the write if that is enough, or else None."""
    status, pod = seen.stack.status, seen.pod
    last, history = status.last_update, status.history
    if not (last and history and last.reason == Reason.OUTPUTS_NOT_WRITTEN):
        return None
    if Inputs.of_last(last) != inputs or _is_resync_due(seen, spec, last, history[0]):
        return None
    match seen.task:
        case Task(GetRun(), RunReport(last.name, RunState.SUCCEEDED) as report):
            write = WriteOutputs(report, status.outputs_secret, seen.stack.policy.outputs_secret)
            return Decision(action=write, pod_need=PodNeed.UNCHANGED)
        case Task(WriteOutputs(RunReport(last.name)), OutputsWritten() as written):
            return _record_write(seen, last, history[0], written)
        case None if pod and pod.uid == last.pod_uid and not (pod.deleting or pod.ending):
            return Decision(action=GetRun(pod.agent, last.name or ""), pod_need=PodNeed.UNCHANGED)
    return None


def _record_write(
    seen: Observation, last: LastUpdate, run: PastRun, written: OutputsWritten
) -> Decision:
    events = []
    if written.failure:
        last = _as_failed_again(seen, last, run, written.failure)
    else:
        last = _as_succeeded(last, run)
        events.append(Notice("Normal", EventReason.CREATED, f"{last.name} succeeded"))
    return Decision(
        progress_after_failure(last) or in_progress("recording the result"),
        replace(seen.stack.status, last_update=last, outputs_secret=written.secret),
        tuple(events),
        pod_need=PodNeed.UNCHANGED,
    )


def _is_resync_due(seen: Observation, spec: StackSpec, last: LastUpdate, run: PastRun) -> bool:
    due = next_run_time(spec, _as_succeeded(last, run))
    return due is not None and due <= seen.now


def _as_succeeded(last: LastUpdate, run: PastRun) -> LastUpdate:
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


def _as_failed_again(
    seen: Observation, last: LastUpdate, run: PastRun, failure: Failure
) -> LastUpdate:
    """Only runs count as failures, since that count sets the backoff of the next run."""
    chosen = seen.stack.policy.longest_backoff
    longest = min(chosen, _LONGEST_WAIT_SECONDS) if chosen > 0 else _LONGEST_WAIT_SECONDS
    # Each wait is as long as all the earlier ones together, so the waits double.
    wait = min(longest, max(1, seen.now - epoch_of(run.end_time)))
    return replace(
        last,
        message=failure.message[:MAX_MESSAGE_LENGTH],
        last_resync_time=timestamp(seen.now),  # The pod's idle timeout counts from this time.
        next_attempt_time=timestamp(seen.now + wait + 1),
    )
