"""Gives a Stack's state as one word, from the object alone.

The status, the commands and the metrics all take the word from here. Argo CD's health check
repeats these rules in Lua, and a test holds the two equal.
"""

from enum import StrEnum
from typing import NamedTuple

from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from kube.conditions import READY, RECONCILING, STALLED, Condition

DRIFTED = "Drifted"
"""The type of the condition that a drift check sets."""


class StackState(StrEnum):
    PENDING = "Pending"
    """No manager has seen the last edit yet."""
    STALLED = "Stalled"
    """A person must act."""
    SUSPENDED = "Suspended"
    """`spec.suspend` is set, and no run is in progress."""
    AWAITING_APPROVAL = "AwaitingApproval"
    """A plan waits for a person to approve it."""
    AWAITING_WINDOW = "AwaitingWindow"
    """A window or a freeze keeps a plan from running for now."""
    REJECTED = "Rejected"
    """A person has rejected the plan, and the Stack rests at what is deployed."""
    DELETING = "Deleting"
    """The Stack is being deleted, and its destroy may still be to come."""
    FAILED = "Failed"
    """The last attempt failed, and the manager will try again."""
    READY = "Ready"
    """The last run succeeded, and no other run is due. A drift check may be running."""
    RUNNING = "Running"
    """Pulumi is running."""
    WAITING = "Waiting"
    """The Stack waits for its source, a prerequisite, its workspace or the end of a hold."""

    @property
    def rests_with_plan(self) -> bool:
        """True if a plan does not run, because of a person's decision or the lack of one."""
        return self in _STATES_WITH_A_PLAN.values()


class StackSummary(NamedTuple):
    state: StackState
    reason: str
    """The root cause, as one word. It is a `Reason`, unless another version wrote the status.

    It is empty while the Stack is pending.
    """
    message: str
    """The root cause, as text."""
    has_drifted: bool


_STATES_WITH_A_PLAN: dict[str, StackState] = {
    Reason.AWAITING_APPROVAL: StackState.AWAITING_APPROVAL,
    Reason.AWAITING_WINDOW: StackState.AWAITING_WINDOW,
    Reason.REJECTED: StackState.REJECTED,
}
_FAILURE_REASONS = frozenset((Reason.RETRYING_AFTER_FAILURE, Reason.PREVIEW_FAILED))


def summarize(
    status: StackStatus, *, generation: int, is_suspended: bool, is_being_deleted: bool
) -> StackSummary:
    """Return the first state that applies, in the order of `StackState`, with its root cause."""
    has_drifted = bool(status.drift and status.drift.counts)
    ready = status.condition(READY)
    if ready is None or status.observed_generation != generation:
        message = f"waiting for a manager to see generation {generation}"
        return StackSummary(StackState.PENDING, "", message, has_drifted)

    stalled = _condition_that_holds(status, STALLED)
    cause = stalled or _condition_that_holds(status, RECONCILING) or ready
    if stalled:
        state = StackState.STALLED
    elif is_suspended and not status.current_update:
        state = StackState.SUSPENDED
    elif cause.reason in _STATES_WITH_A_PLAN:
        state = _STATES_WITH_A_PLAN[cause.reason]
    elif is_being_deleted:
        state = StackState.DELETING
    elif cause.reason in _FAILURE_REASONS:
        state = StackState.FAILED
    elif ready.status == "True":
        state = StackState.READY
    elif status.current_update:
        state = StackState.RUNNING
    else:
        state = StackState.WAITING
    return StackSummary(state, cause.reason, cause.message, has_drifted)


def _condition_that_holds(status: StackStatus, condition_type: str) -> Condition | None:
    condition = status.condition(condition_type)
    return condition if condition and condition.status == "True" else None
