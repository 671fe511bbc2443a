"""What a killed run has left unfinished, and whether the next update may repeat it.

Pulumi notes each operation in the state before it begins. A create that is still noted there may
have made a resource that the state does not have, and Pulumi would simply make another.
"""

import hashlib
from dataclasses import replace

from controllers.api.annotations import REPEAT_CREATES
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import StackStatus, UnfinishedCreates
from controllers.stack.model.actions import Notice
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, StackSelected
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import annotate_command

_NAMED_IN_A_MESSAGE = 3


def with_state_read(stack: Stack, request: RunRequest, selected: StackSelected) -> StackStatus:
    return replace(
        stack.status,
        pending_operations=selected.pending_operations or None,
        pending_operations_unknown=None,
        unfinished_creates=_creates_in(stack, request, selected),
    )


def refusal_to_repeat(stack: Stack, request: RunRequest) -> Failure | None:
    creates = stack.status.unfinished_creates
    if not creates or creates.may_repeat or request.spec.repeat_unfinished_creates:
        return None
    command = annotate_command(stack, f"{REPEAT_CREATES}={creates.id}")
    return Failure(
        Reason.UNFINISHED_CREATE,
        "a run was killed while it created a resource, or is still running, so an update might"
        f" make a second one: {_listing(stack.status)}. If such a resource exists, delete it, or"
        f" give it the option `import`. Then {command}",
    )


def is_decided(stack: Stack) -> bool:
    """Tell whether a person has answered the refusal that stopped the last attempt."""
    last, creates = stack.status.last_update, stack.status.unfinished_creates
    was_refused = last is not None and last.reason == Reason.UNFINISHED_CREATE
    return was_refused and creates is not None and stack.annotations.repeat_creates == creates.id


def note_about(status: StackStatus) -> str | None:
    """Return words for a condition's message, if any operation is or may be unfinished."""
    if status.pending_operations_unknown:
        return "the state has not been read yet, so unfinished operations are not known"
    if status.pending_operations:
        return f"status.pendingOperations needs checking: {_listing(status)}"
    return None


def event_about(pending: tuple[str, ...]) -> tuple[Notice, ...]:
    advice = f"an interrupted run left these unfinished, so check them: {'; '.join(pending)}"
    return (Notice("Warning", EventReason.PENDING_OPERATIONS, advice),) if pending else ()


def _creates_in(
    stack: Stack, request: RunRequest, selected: StackSelected
) -> UnfinishedCreates | None:
    """The id is new whenever the creates are, so that no old annotation can answer for them."""
    count = selected.pending_creates
    if not count:
        return None
    text = repr((count, selected.pending_operations[:count]))
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    creates = stack.status.unfinished_creates
    if creates is None or creates.digest != digest:
        return UnfinishedCreates(id=request.name.rpartition("-")[2], digest=digest)
    return (
        replace(creates, may_repeat=True)
        if stack.annotations.repeat_creates == creates.id
        else creates
    )


def _listing(status: StackStatus) -> str:
    pending = status.pending_operations or ()
    named = "; ".join(pending[:_NAMED_IN_A_MESSAGE])
    return f"{named}; and more" if len(pending) > _NAMED_IN_A_MESSAGE else named
