"""Waits until the manager has done what was asked of an object."""

import time
from collections.abc import Awaitable, Callable

from controllers.api.summary import StackState
from flumi.cluster.objects import ManagedObject, StoredStack
from flumi.cluster.progress import (
    Lag,
    Lagging,
    NotSeenByManager,
    ProgressNote,
    Report,
    StatusChanged,
)
from flumi.cluster.selection import Managed
from flumi.cluster.watching import watch
from flumi.errors import FlumiError
from flumi.text import printable
from kube.client import Client

IN_PROGRESS = (StackState.RUNNING, StackState.WAITING)
"""The states that end by themselves."""
_UNSEEN_SECONDS = 15

FindLag = Callable[[Managed], Awaitable[Lag | None]]
"""Returns None if the object's last result counts."""


class PlanWaits(FlumiError):
    """The run will not start until someone approves its plan, or a window opens."""

    def __init__(self, stack: StoredStack) -> None:
        super().__init__(f"{stack}: {printable(stack.summary.message)}")
        self.stack = stack


async def wait_for_outcome(
    client: Client, obj: Managed, report: Report, find_lag: FindLag[Managed] | None = None
) -> Managed | None:
    """Wait until the manager has handled the object's generation and reconcile request.

    Return the object on success, and raise on failure. Return None if the object was being deleted
    and is now gone.
    """
    started = time.monotonic()
    reported = None
    async for latest in watch(client, obj):
        lag = await find_lag(latest) if find_lag else None
        if _has_succeeded(latest, lag):
            return latest
        note = _progress_of(latest, lag, seconds_waited=time.monotonic() - started)
        if note and note != reported:
            report(note)
            reported = note
    return None


def _has_succeeded(obj: ManagedObject, lag: Lag | None) -> bool:
    """Return whether the latest request has succeeded. Raise if it has failed, or cannot go on."""
    if not obj.is_observed or _has_unseen_approval(obj):
        return False
    summary = obj.summary
    message = printable(summary.message)
    if summary.state is StackState.SUSPENDED:
        raise FlumiError(f"{obj} is suspended: {message}")
    if lag and (lag.awaits_source or _has_current_failure(obj)):
        return False  # The next revision may be the fix.
    if summary.state is StackState.STALLED:
        raise FlumiError(f"{obj} is stalled: {summary.reason}: {message}")
    if lag:
        return False
    if summary.state is StackState.REJECTED:
        raise FlumiError(f"{obj}: {message}")
    if isinstance(obj, StoredStack):
        if summary.state.rests_with_plan:
            raise PlanWaits(obj)
        _raise_if_failed(obj)
    return summary.state is StackState.READY


def _raise_if_failed(stack: StoredStack) -> None:
    """Raise for a failure of the present inputs, even while it is retried, unless under a plan."""
    status = stack.status
    run = status.current_update
    has_new_plan = status.plan or status.rounds or (run and run.plan)
    if status.failure_is_current and not has_new_plan:
        message = status.last_update and status.last_update.message
        raise FlumiError(f"{stack} failed: {printable(message or '')}")


def _has_current_failure(obj: ManagedObject) -> bool:
    return isinstance(obj, StoredStack) and bool(obj.status.failure_is_current)


def _has_unseen_approval(obj: ManagedObject) -> bool:
    """True if the plan has the approval that it waits for, and the manager has yet to see that."""
    if not isinstance(obj, StoredStack) or (plan := obj.status.plan) is None:
        return False
    if obj.summary.state is StackState.AWAITING_WINDOW:
        return obj.annotations.overrides_windows_for(plan.id)
    is_waiting = obj.summary.state is StackState.AWAITING_APPROVAL
    return is_waiting and plan.id in obj.approvals


def _progress_of(obj: ManagedObject, lag: Lag | None, seconds_waited: float) -> ProgressNote | None:
    """Return what the wait is for, or None if the status is outdated or says nothing."""
    if not obj.is_observed:
        return NotSeenByManager(obj) if seconds_waited > _UNSEEN_SECONDS else None
    if _has_unseen_approval(obj):
        return None
    if lag and obj.summary.state not in IN_PROGRESS:
        return Lagging(obj, lag)
    return StatusChanged(obj, obj.summary.message) if obj.summary.message else None
