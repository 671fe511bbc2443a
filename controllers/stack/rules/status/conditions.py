"""The status fields that say how the Stack stands, and which request of the user that answers.

They are conditions, state, failureIsCurrent, specVersion, observedGeneration and
observedReconcileRequest. Each function returns the very status that it got if nothing changes.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

from controllers.api.plans import Drift
from controllers.api.reasons import REASONS, Reason
from controllers.api.stack import StackStatus
from controllers.api.summary import DRIFTED
from controllers.stack.model.decision import Progress
from controllers.stack.model.results import MAX_MESSAGE_LENGTH
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import drift
from kube.conditions import READY, RECONCILING, STALLED, Condition
from kube.objects import timestamp

MAX_CONDITION_LENGTH = MAX_MESSAGE_LENGTH + 100
"""A failure's message may have the time of the next attempt after it."""

_NOT_READY = {RECONCILING: Reason.NOT_READY_IN_PROGRESS, STALLED: Reason.NOT_READY_STALLED}


class _ConditionValue(NamedTuple):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str


def with_conditions(stack: Stack, progress: Progress, now: float) -> StackStatus:
    status = stack.status
    values = [*_values_for(progress), *_values_for_drift(status.drift)]
    conditions = tuple(_condition(stack, value, now) for value in values)
    request = stack.annotations.reconcile_request or None
    if (
        status.conditions == conditions
        and status.observed_generation == stack.generation
        and status.observed_reconcile_request == request
    ):
        return status
    return replace(
        status,
        conditions=conditions,
        observed_generation=stack.generation,
        observed_reconcile_request=request,
    )


def with_state(stack: Stack) -> StackStatus:
    """Store the word that follows from the conditions, for `kubectl get stacks`."""
    state = stack.summary.state.value
    return stack.status if stack.status.state == state else replace(stack.status, state=state)


def with_inputs_noted(stack: Stack, *, failure_is_current: bool) -> StackStatus:
    """Note which edit the status describes, and whether its last failure still counts."""
    status = stack.status
    version = stack.spec_version
    if status.spec_version == version and bool(status.failure_is_current) == failure_is_current:
        return status
    return replace(status, spec_version=version, failure_is_current=failure_is_current or None)


def _values_for(progress: Progress) -> list[_ConditionValue]:
    reason = progress.reason
    message = progress.message[:MAX_CONDITION_LENGTH]
    shown_by = REASONS[reason].condition
    if reason is Reason.PROCESSING_COMPLETED:
        return [_ConditionValue(READY, "True", reason, message)]
    if shown_by not in _NOT_READY:
        return [_ConditionValue(READY, "False", reason, message)]
    return [
        _ConditionValue(READY, "False", _NOT_READY[shown_by], message),
        _ConditionValue(shown_by, "True", reason, message),
    ]


def _values_for_drift(found: Drift | None) -> list[_ConditionValue]:
    if found is None or not (found.time or found.error):
        return []
    failure = f"the last check failed: {found.error}"
    if found.counts:
        findings = drift.describe(found)
        message = f"{findings}; {failure}" if found.error else findings
        return [_ConditionValue(DRIFTED, "True", "DriftDetected", message)]
    if found.error:
        return [_ConditionValue(DRIFTED, "Unknown", "CheckFailed", failure)]
    return [_ConditionValue(DRIFTED, "False", "NoDrift", "the resources match the state")]


def _condition(stack: Stack, value: _ConditionValue, now: float) -> Condition:
    """Build the condition. It keeps its transition time for as long as its status stays."""
    before = stack.status.condition(value.type)
    if before and before.status == value.status:
        since = before.last_transition_time
    else:
        since = timestamp(now)
    return Condition(
        type=value.type,
        status=value.status,
        reason=str(value.reason),
        message=value.message,
        last_transition_time=since,
        observed_generation=stack.generation,
    )
