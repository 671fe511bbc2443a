"""Reads the result of a run from the agent's last report, or from the loss of its pod."""

from controllers.api.reasons import Reason
from controllers.api.stack import CurrentUpdate, StackStatus
from controllers.stack.model.actions import CancelRun, WriteOutputs
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.run.ending import record_end
from controllers.stack.rules.run.interruption import has_timed_out, is_cancelled
from controllers.stack.rules.status import deletion, locks, outputs, project, unfinished
from kube.objects import epoch_of


def record_report(seen: Observation, run: CurrentUpdate, report: RunReport) -> Decision:
    """Record the run. If it has outputs for a Secret, first ask for those to be written."""
    former = seen.stack.status.outputs_secret
    name = seen.stack.spec.outputs_secret
    if report.state is RunState.SUCCEEDED and kind_named(run.type).deploys and (former or name):
        return Decision(action=WriteOutputs(report, former, name), pod_need=PodNeed.IN_USE)
    return _record(seen, seen.stack.status, run, report, _failure_in(seen, run, report))


def record_with_outputs(
    seen: Observation, run: CurrentUpdate, report: RunReport, written: OutputsWritten
) -> Decision:
    status = outputs.with_secret(seen.stack.status, written.secret)
    return _record(seen, status, run, report, written.failure)


def record_loss(seen: Observation, run: CurrentUpdate, pod: Pod | None) -> Decision:
    status = seen.stack.status
    if seen.dead_pod:
        status = locks.with_dead_holders(status, run.lock_holder or "", seen.dead_pod.lock_holder)
    else:
        # Pulumi may still be running, with the same host name and pid as an earlier process that
        # died. Its lock must stay, so forget the earlier ones.
        status = locks.without_dead_holders(status)
    if kind_named(run.type).changes_state:
        status = unfinished.with_operations_unknown(status)
    how = pod.ending if pod else "the pod was deleted"
    reason = Reason.CANCELLED if is_cancelled(seen, run) else Reason.POD_LOST
    failure = Failure(reason, f"the workspace pod ended during {run.name}: {how}")
    return record_end(seen, status, run, failure)


def _record(
    seen: Observation,
    status: StackStatus,
    run: CurrentUpdate,
    report: RunReport,
    failure: Failure | None,
) -> Decision:
    """Record what a run of any kind may have left behind, and then its end."""
    kind = kind_named(run.type)
    if _may_have_left_lock(kind, report):
        status = locks.with_dead_holders(status, report.lock_holder)
    if report.state is RunState.FAILED and not report.was_killed:
        status = deletion.with_removal(status, has_started=False)
    if report.was_killed and kind.changes_state:
        status = unfinished.with_operations_unknown(status)
    status = project.with_secret_places(status, report.details.secret_places)
    if report.pending_operations:
        status = unfinished.with_operations(status, report.pending_operations)
    decision = record_end(seen, status, run, failure, report)
    return decision._replace(
        events=(*unfinished.events_about(report.pending_operations), *decision.events),
        run_seconds=seen.now - epoch_of(run.start_time),
    )


def _may_have_left_lock(kind: RunKind, report: RunReport) -> bool:
    """Tell whether the run's Pulumi, which the agent has seen exit, may still be named in a lock.

    A Pulumi that crashes, or that cannot reach its backend, exits without removing its lock. Runs
    that never took a lock are left out, so that they do not push a real holder off the list.
    """
    was_locked_out = report.failure is not None and report.failure.reason is Reason.UPDATE_CONFLICT
    return kind.takes_lock and not was_locked_out and report.state is not RunState.SUCCEEDED


def _failure_in(seen: Observation, run: CurrentUpdate, report: RunReport) -> Failure | None:
    if report.state is RunState.SUCCEEDED and kind_named(run.type).plan_of and not report.plan_id:
        return Failure(Reason.UPDATE_FAILED, "the agent gave the plan no id")
    if report.state is RunState.CANCELLED or report.was_killed:
        return _cause_of_interruption(seen, run, report)
    return report.failure


def _cause_of_interruption(seen: Observation, run: CurrentUpdate, report: RunReport) -> Failure:
    how = report.failure.message if report.failure else "Pulumi stopped and saved its state"
    if is_cancelled(seen, run):
        return Failure(Reason.CANCELLED, f"the run was cancelled; {how}")
    if has_timed_out(seen, run):
        cause = f"the run was interrupted after the timeout of {seen.stack.spec.timeout}"
        return Failure(Reason.TIMEOUT, f"{cause}; {how}")
    if seen.last_action and isinstance(seen.last_action.action, CancelRun):
        cause = "the run was interrupted for a timeout or a request that has been withdrawn"
        return Failure(Reason.TIMEOUT, f"{cause}; {how}")
    return report.failure or Failure(Reason.POD_LOST, f"the pod was deleted during the run; {how}")
