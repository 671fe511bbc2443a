"""The status fields about what a killed run has left unfinished.

They are pendingOperations, pendingOperationsUnknown and unfinishedCreates.

Pulumi notes each operation in the state before it begins. A create that is still noted there may
have made a resource that the state does not have, and Pulumi would simply make another.
"""

import hashlib
from dataclasses import replace

from controllers.api.annotations import REPEAT_CREATES, annotate_command
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import StackStatus, UnfinishedCreates
from controllers.stack.model.events import Notice
from controllers.stack.model.results import Failure, StackSelected
from controllers.stack.model.stack import Stack

_KEPT = 20
_NAMED_IN_A_MESSAGE = 3


def with_state_read(stack: Stack, selected: StackSelected, new_id: str) -> StackStatus:
    return replace(
        stack.status,
        pending_operations=selected.pending_operations or None,
        pending_operations_unknown=None,
        unfinished_creates=_creates_in(stack, selected, new_id),
    )


def with_operations(status: StackStatus, operations: tuple[str, ...]) -> StackStatus:
    return replace(status, pending_operations=operations[:_KEPT] or None)


def with_operations_unknown(status: StackStatus) -> StackStatus:
    return replace(status, pending_operations_unknown=True)


def refusal_to_repeat(stack: Stack) -> Failure | None:
    creates = stack.status.unfinished_creates
    if not creates or creates.may_repeat or stack.spec.repeat_unfinished_creates:
        return None
    command = annotate_command(stack.key, REPEAT_CREATES, creates.id)
    return Failure(
        Reason.UNFINISHED_CREATE,
        "a run was killed while it created a resource, or is still running, so an update might"
        f" make a second one: {_listing(stack.status)}. If such a resource exists, delete it, or"
        f" give it the option `import`. Then {command}",
    )


def is_refusal_answered(stack: Stack) -> bool:
    """Tell whether a person has allowed the creates that stopped the last attempt."""
    last = stack.status.last_update
    creates = stack.status.unfinished_creates
    was_refused = last is not None and last.reason == Reason.UNFINISHED_CREATE
    return was_refused and creates is not None and stack.annotations.repeat_creates == creates.id


def note_about(status: StackStatus) -> str | None:
    """Return words for a condition's message, if any operation is or may be unfinished."""
    if status.pending_operations_unknown:
        return "the state has not been read yet, so unfinished operations are not known"
    if status.pending_operations:
        return f"status.pendingOperations needs checking: {_listing(status)}"
    return None


def events_about(operations: tuple[str, ...]) -> tuple[Notice, ...]:
    if not operations:
        return ()
    advice = f"an interrupted run left these unfinished, so check them: {'; '.join(operations)}"
    return (Notice("Warning", EventReason.PENDING_OPERATIONS, advice),)


def _creates_in(stack: Stack, selected: StackSelected, new_id: str) -> UnfinishedCreates | None:
    """Give other creates a new id, so that no old annotation can answer for them."""
    count = selected.pending_creates
    if not count:
        return None
    text = repr((count, selected.pending_operations[:count]))
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    creates = stack.status.unfinished_creates
    if creates is None or creates.digest != digest:
        return UnfinishedCreates(id=new_id, digest=digest)
    if stack.annotations.repeat_creates == creates.id:
        return replace(creates, may_repeat=True)
    return creates


def _listing(status: StackStatus) -> str:
    pending = status.pending_operations or ()
    named = "; ".join(pending[:_NAMED_IN_A_MESSAGE])
    return f"{named}; and more" if len(pending) > _NAMED_IN_A_MESSAGE else named
