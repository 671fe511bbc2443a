"""The Events for a rejection, a rollback and a closed window. Each follows from the status."""

from collections.abc import Iterator

from controllers.api.annotations import END
from controllers.api.reasons import EventReason
from controllers.api.signatures import by_whom
from controllers.api.stack import StackStatus
from controllers.stack.model.decision import Progress
from controllers.stack.model.events import Notice
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import rejection


def events_since(before: StackStatus, stack: Stack, progress: Progress) -> Iterator[Notice]:
    status = stack.status
    if status.plans_rejected != before.plans_rejected:
        request = stack.annotations.rejection
        message = rejection.in_words(request.subject, status.signature_of(request))
        yield Notice("Normal", EventReason.PLAN_REJECTED, message)
    if status.closed_window and not before.closed_window:
        yield Notice("Normal", EventReason.AWAITING_WINDOW, progress.message)
    yield from _about_rollbacks(before, stack)


def _about_rollbacks(before: StackStatus, stack: Stack) -> Iterator[Notice]:
    status = stack.status
    is_new_request = status.last_rollback_request != before.last_rollback_request
    request = stack.annotations.rollback
    who = by_whom(status.signature_of(request))
    if before.proposed_rollback and not any(
        each.request == before.proposed_rollback.request for each in status.rollbacks
    ):
        message = f"the rollback to {before.proposed_rollback.commit} was dropped before it ran"
        yield Notice("Normal", EventReason.ROLLBACK_ENDED, message)
    if before.rollback and not status.rollback:
        is_asked = is_new_request and stack.annotations.rollback_target == END
        how = f"was ended{who}" if is_asked else "has ended, because a newer commit has arrived"
        message = f"the rollback to {before.rollback.commit} {how}"
        yield Notice("Normal", EventReason.ROLLBACK_ENDED, message)
    if is_new_request and (proposal := status.proposed_rollback):
        message = f"a rollback from {proposal.instead_of} to {proposal.commit} was requested{who}"
        yield Notice("Normal", EventReason.ROLLBACK_REQUESTED, message)
