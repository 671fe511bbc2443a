"""Completes a decision's status with what follows from it, such as the conditions."""

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import FAILED, StackStatus
from controllers.stack.model.decision import Decision, Progress, stall
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.stack import Stack
from controllers.stack.rules import approval, drift, windows
from controllers.stack.rules.announcements import events_since
from controllers.stack.rules.inputs.current import has_current_inputs
from controllers.stack.rules.ownership.claims import is_conflict_overruled
from controllers.stack.rules.status import conditions, plan, unfinished
from controllers.stack.rules.status.source import with_poll_recorded

_RECHECK_SECONDS = 5


def with_whole_status(seen: Observation, decision: Decision, stored: StackStatus) -> Decision:
    """Return the decision with the status to write over `stored`. Without a progress, none is."""
    progress = decision.progress
    if progress is None:
        return decision
    stack = seen.stack.with_status(decision.status or seen.stack.status)
    stack = stack.with_status(approval.without_outdated_plan(stack, progress))
    stack = stack.with_status(approval.without_outdated_rejection(stack.status, progress))
    stack = stack.with_status(drift.without_abandoned_drift(stack))
    stack = stack.with_status(with_poll_recorded(seen, stack.status))
    closed = windows.closed_window(seen) if progress.reason is Reason.AWAITING_WINDOW else None
    stack = stack.with_status(plan.with_closed_window(stack.status, closed))
    is_current = _is_failure_current(seen, stack)
    stack = stack.with_status(conditions.with_inputs_noted(stack, failure_is_current=is_current))
    progress = _with_notes(stack.status, progress)
    stack = stack.with_status(conditions.with_conditions(stack, progress, seen.now))

    events = (*events_since(stored, stack, progress), *decision.events)
    if progress.reason is Reason.SPEC_INVALID:
        events += (Notice("Warning", EventReason.CONFIG_INVALID, progress.message),)
    return decision._replace(status=conditions.with_state(stack), events=events)


def report_outdated_crd(seen: Observation, refusal: str) -> Decision:
    """Change only the conditions, since the API server has refused another part of the status."""
    message = f"the Stack CRD does not match this flumi ({refusal}). Install this version's CRDs"
    decision = stall(Reason.CRD_OUTDATED, message, _RECHECK_SECONDS)
    progress = _with_notes(seen.stack.status, Progress(Reason.CRD_OUTDATED, message))
    status = conditions.with_conditions(seen.stack, progress, seen.now)
    if status.state:  # The CRD has this field, so it has to agree with the conditions.
        status = conditions.with_state(seen.stack.with_status(status))
    return decision._replace(status=status)


def _is_failure_current(seen: Observation, stack: Stack) -> bool:
    last = stack.status.last_update
    if last is None or last.state != FAILED:
        return False
    is_answered = unfinished.is_refusal_answered(stack) or is_conflict_overruled(stack)
    return has_current_inputs(seen, last) and not is_answered


def _with_notes(status: StackStatus, progress: Progress) -> Progress:
    """Add to the message what the reason alone would hide."""
    message = progress.message
    last = status.last_update
    if progress.reason is Reason.STACK_PROCESSING:
        if status.failure_is_current and last and last.message:  # This is a retry.
            message += f". The last error was: {last.message}"
    elif progress.reason is not Reason.UNFINISHED_CREATE and (
        note := unfinished.note_about(status)
    ):
        suffix = f". Note that {note}"
        message = message[: conditions.MAX_CONDITION_LENGTH - len(suffix)] + suffix
    return progress._replace(message=message)
