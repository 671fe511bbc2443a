"""The invariants about the conditions and the state in one status."""

from controllers.api.reasons import REASONS, Reason
from controllers.api.summary import summarize
from kube.conditions import READY, RECONCILING, STALLED
from tests.simulation.invariants import CONDITIONS_AGREE, STATE_AGREES
from tests.simulation.violation import require

_CAUSES = {"NotReadyInProgress": [RECONCILING], "NotReadyStalled": [STALLED]}


def cause_in(status):
    """Return the condition that says most exactly how the Stack stands."""
    return _without_drift(status)[-1]


def check_conditions(stack):
    status = stack.status
    ready, *causes = _without_drift(status)
    is_changing = status.current_update and status.current_update.type != "drift"
    is_ready = ready.status == "True"
    agree = (
        ready.type == READY
        and is_ready == (ready.reason == "ProcessingCompleted")
        and [cause.type for cause in causes] == _CAUSES.get(ready.reason, [])
        and ready.observed_generation == status.observed_generation == stack.generation
        and not (is_ready and (is_changing or status.last_update.state != "succeeded"))
        and all(_explains(cause, ready) for cause in causes)
    )
    require(agree, CONDITIONS_AGREE, "%s", status.conditions)


def check_state(stack):
    """Check that `status.state` is true, and is the word that a command derives from the Stack."""
    status = stack.status
    is_suspended = bool(stack.spec.get("suspend"))
    summary = summarize(
        status,
        generation=stack.generation,
        is_suspended=is_suspended,
        is_being_deleted=stack.is_deleted,
    )
    require(status.state == summary.state, STATE_AGREES, "it is %s, not %s", status.state, summary)
    cause = cause_in(status)
    is_ready = cause.reason == Reason.PROCESSING_COMPLETED
    is_in_progress = cause.type == RECONCILING
    is_true = {
        "Stalled": cause.type == STALLED,
        "Suspended": is_suspended and not status.current_update and cause.type != STALLED,
        "AwaitingApproval": cause.reason == Reason.AWAITING_APPROVAL and status.plan,
        "AwaitingWindow": cause.reason == Reason.AWAITING_WINDOW and status.plan,
        "Rejected": cause.reason == Reason.REJECTED and status.rejection and not status.plan,
        "Deleting": stack.is_deleted and cause.type != STALLED,
        "Failed": is_in_progress and status.last_update and status.last_update.state == "failed",
        "Ready": is_ready,
        "Running": is_in_progress and status.current_update,
        "Waiting": is_in_progress and not status.current_update,
    }
    require(is_true.get(status.state), STATE_AGREES, "it is %s with %s", status.state, cause)


def _explains(cause, ready):
    return (
        cause.status == "True"
        and cause.message == ready.message
        and cause.type == REASONS[cause.reason].condition
    )


def _without_drift(status):
    return [condition for condition in status.conditions if condition.type != "Drifted"]
