"""The Events for a rejection, a rollback and a closed window. Each follows from the status."""

from collections.abc import Iterator

from controllers.api.plans import Plan
from controllers.api.reasons import EventReason
from controllers.api.signatures import by
from controllers.api.stack import StackStatus
from controllers.stack.model.decision import Progress
from controllers.stack.model.events import Notice
from controllers.stack.rules.status.plan import rejection_of


def events_between(
    before: StackStatus, after: StackStatus, progress: Progress, seen_plan: Plan | None
) -> Iterator[Notice]:
    """The pass has begun with `seen_plan`, and may have replaced or removed it since."""
    if seen_plan and after.plans_rejected != before.plans_rejected:
        yield Notice("Normal", EventReason.PLAN_REJECTED, rejection_of(seen_plan))
    if after.closed_window and not before.closed_window:
        yield Notice("Normal", EventReason.AWAITING_WINDOW, progress.message)

    earlier = before.active_rollback
    rollback = after.active_rollback
    if rollback and not (earlier and earlier.request == rollback.request):
        what = f"a rollback from {rollback.instead_of} to {rollback.commit}"
        message = f"{what} was requested{by(rollback.requested_by)}"
        yield Notice("Normal", EventReason.ROLLBACK_REQUESTED, message)
    if earlier and not rollback:
        why = "a newer commit has arrived" if after.rollback else "its annotation was removed"
        message = f"the rollback to {earlier.commit} has ended, because {why}"
        yield Notice("Normal", EventReason.ROLLBACK_ENDED, message)
