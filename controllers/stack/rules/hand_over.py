"""Passes a Pulumi stack from one Stack to another that names it in pulumi.com/take-over-from."""

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import OwnershipConflict
from controllers.stack.model.decision import Decision, Progress, wait
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import may_take_from
from controllers.stack.rules.ownership.identity import describe, is_same
from controllers.stack.rules.status.ownership import as_claim, with_claim_given_up

_RECHECK_SECONDS = 2


def completed_take_over(seen: Observation) -> OwnershipConflict | None:
    """Name the Stack that may take this one's Pulumi stack, once it has recorded its claim."""
    stack = seen.stack
    own = as_claim(stack.status.identity)
    if own is None:
        return None
    for other in seen.neighbours.takers:
        theirs = as_claim(other.status.identity)
        if theirs and is_same(own, theirs) and _gives_way(stack, other):
            return OwnershipConflict(str(other.key), own)
    return None


def give_up_claim(stack: Stack, taker: OwnershipConflict) -> Decision:
    progress = progress_after_hand_over(taker)
    event = Notice("Normal", EventReason.HANDED_OVER, progress.message)
    return Decision(progress, with_claim_given_up(stack.status, taker), (event,))


def progress_after_hand_over(taker: OwnershipConflict) -> Progress:
    return Progress(
        Reason.IDENTITY_CONFLICT,
        f"Stack {taker.stack} has taken over {describe(taker.identity)}."
        " Delete this Stack; that destroys nothing",
    )


def wait_for_former_owner(seen: Observation) -> Decision | None:
    """A gate: the Stack that this one takes over from has to finish its run first."""
    for other in seen.neighbours.former_owners:
        has_run = other.status.current_update or other.key in seen.neighbours.starting
        if has_run and may_take_from(seen.stack, str(other.key)):
            return wait(f"waiting for the run of Stack {other.key} to end", _RECHECK_SECONDS)
    return None


def _gives_way(stack: Stack, other: Stack) -> bool:
    return may_take_from(other, str(stack.key)) and not may_take_from(stack, str(other.key))
