"""The conditions that follow from a Stack's progress."""

from dataclasses import replace
from typing import Literal

from controllers.api.reasons import REASONS, EventReason, Reason
from controllers.api.stack import FAILED, TOO_LARGE, LastUpdate, StackStatus
from controllers.stack.model.actions import Notice
from controllers.stack.model.decision import Decision, Progress
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.rules.inputs import rotation
from controllers.stack.rules.inputs.current import has_current_inputs
from controllers.stack.rules.ownership import claims as ownership
from controllers.stack.rules.run.ending import MAX_MESSAGE_LENGTH
from controllers.stack.rules.status import drift
from controllers.stack.rules.status import source as polling
from controllers.stack.rules.status import unfinished as pending_operations
from kube.conditions import READY, RECONCILING, STALLED, Condition
from kube.objects import timestamp

# A failure's message may have the time of the next attempt after it.
_MAX_CONDITION_LENGTH = MAX_MESSAGE_LENGTH + 100
_Holds = Literal["True", "False", "Unknown"]
_HOLDS: dict[bool | None, _Holds] = {True: "True", False: "False", None: "Unknown"}
_NOT_READY = {RECONCILING: Reason.NOT_READY_IN_PROGRESS, STALLED: Reason.NOT_READY_STALLED}


def with_inputs_noted(seen: Observation, decision: Decision) -> Decision:
    """Note which spec and poll the status describes, and which of its results still count."""
    if decision.progress is None:
        return decision
    status = polling.with_poll_recorded(seen, decision.status or seen.stack.status)
    status = drift.without_abandoned_drift(seen.stack, status)
    version = seen.stack.spec_version
    has_failed = _is_failure_current(seen, status) or None
    if (status.spec_version, status.failure_is_current) != (version, has_failed):
        status = replace(status, spec_version=version, failure_is_current=has_failed)
    return decision._replace(status=status)


def _is_failure_current(seen: Observation, status: StackStatus) -> bool:
    last = status.last_update
    if last is None or last.state != FAILED:
        return False
    stack = replace(seen.stack, status=status)
    is_settled = pending_operations.is_decided(stack) or ownership.is_answered(stack)
    return has_current_inputs(seen, last) and not is_settled


def with_conditions(seen: Observation, decision: Decision) -> Decision:
    """Add the conditions, observedGeneration and observedReconcileRequest to the status.

    If the spec is invalid, also add a warning Event.
    """
    progress, stack = decision.progress, seen.stack
    if progress is None:
        return decision
    status = decision.status or stack.status
    progress = _with_pending_operations(status, _with_last_error(status, progress))
    conditions = (*_conditions_for(seen, progress), *_drift_condition(seen, status))
    observed = (conditions, stack.generation, stack.annotations.reconcile_request or None)
    if observed != (
        status.conditions,
        status.observed_generation,
        status.observed_reconcile_request,
    ):
        status = replace(
            status,
            conditions=observed[0],
            observed_generation=observed[1],
            observed_reconcile_request=observed[2],
        )
    if progress.reason is Reason.SPEC_INVALID:
        warning = Notice("Warning", EventReason.CONFIG_INVALID, progress.message)
        return decision._replace(status=status, events=(*decision.events, warning))
    return decision._replace(status=status)


def progress_after_success(seen: Observation, last: LastUpdate) -> Progress:
    status, configs = seen.stack.status, seen.installation.configs
    revision = last.last_successful_commit
    what = f"revision {revision}" if revision else "the project in the pod"
    notes = [f"{kind_named(last.type).past_tense} {what}"]
    if last.seen_commit:
        notes.append(f"revision {last.seen_commit} changes none of its paths")
    if configs.list_problem and rotation.used_by(seen.stack, configs):
        notes.append(f"its Secrets and ConfigMaps are not watched: {configs.list_problem}")
    if large := [key for key, value in (status.outputs or {}).items() if value == TOO_LARGE]:
        notes.append(f"outputs too large for the status: {', '.join(sorted(large)[:5])}")
    return Progress(Reason.PROCESSING_COMPLETED, "; ".join(notes))


def _with_last_error(status: StackStatus, progress: Progress) -> Progress:
    """While a failed attempt is being retried, the conditions still say why it failed."""
    last = status.last_update
    is_retrying = status.failure_is_current and progress.reason is Reason.STACK_PROCESSING
    if not (is_retrying and last and last.message):
        return progress
    return progress._replace(message=f"{progress.message}. The last error was: {last.message}")


def _with_pending_operations(status: StackStatus, progress: Progress) -> Progress:
    """A Stack that is not at work says what a killed run has left, or that this is not known."""
    note = pending_operations.note_about(status)
    if not note or progress.reason in (Reason.STACK_PROCESSING, Reason.UNFINISHED_CREATE):
        return progress
    ending = f". Note that {note}"
    return progress._replace(
        message=progress.message[: _MAX_CONDITION_LENGTH - len(ending)] + ending
    )


def _conditions_for(seen: Observation, progress: Progress) -> tuple[Condition, ...]:
    reason, message = progress.reason, progress.message[:_MAX_CONDITION_LENGTH]
    shown_by = REASONS[reason].condition
    if shown_by not in _NOT_READY:
        is_ready = reason is Reason.PROCESSING_COMPLETED
        return (_condition(seen, READY, "True" if is_ready else "False", reason, message),)
    return (
        _condition(seen, READY, "False", _NOT_READY[shown_by], message),
        _condition(seen, shown_by, "True", reason, message),
    )


def _drift_condition(seen: Observation, status: StackStatus) -> list[Condition]:
    if (found := drift.condition_of(status.drift)) is None:
        return []
    has_drifted, reason, message = found
    return [_condition(seen, drift.DRIFTED, _HOLDS[has_drifted], reason, message)]


def _condition(seen: Observation, kind: str, holds: _Holds, reason: str, message: str) -> Condition:
    """A condition keeps its transition time for as long as its status stays the same."""
    before = seen.stack.status.condition(kind)
    since = (
        before.last_transition_time if before and before.status == holds else timestamp(seen.now)
    )
    return Condition(kind, holds, str(reason), message, since, seen.stack.generation)
