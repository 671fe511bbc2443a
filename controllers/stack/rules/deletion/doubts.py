"""The doubts that stop a destroy. All but a short wait need a person, who can overrule them."""

from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from controllers.stack.model.decision import Decision, stall, wait
from controllers.stack.model.observation import Cascade, Crd, Observation
from controllers.stack.model.stack import Stack
from controllers.stack.rules.deletion import successors
from controllers.stack.rules.deletion.release import may_be_destroyed
from controllers.stack.rules.ownership.claims import is_newcomer
from controllers.stack.rules.ownership.refusals import (
    explain_blocked_destroy,
    how_to_destroy_anyway,
)
from controllers.stack.rules.status.deletion import with_cascade
from controllers.stack.rules.workspace.pod_waits import START_SECONDS
from kube.conditions import STALLED

DISCOVERY_LAG_SECONDS = 3
"""How long the API server's discovery may take to show that a CRD is being deleted."""
RECHECK_SECONDS = 2
"""A blocked destroy looks this often whether another Stack wants its Pulumi stack."""


def with_cascade_recorded(seen: Observation) -> StackStatus:
    """Record that the deletion had --cascade=orphan, or at its first sight that it may have had.

    The evidence does not last. A pod may go, and new pods and records always have an owner.
    """
    stack = seen.stack
    status = stack.status
    if not may_be_destroyed(stack) or seen.cascade is Cascade.DELETE:
        return status
    stalled = status.condition(STALLED)
    could_not_record = stalled is not None and stalled.reason == Reason.CRD_OUTDATED
    is_first_sight = status.observed_generation != stack.generation or could_not_record
    if seen.cascade is Cascade.UNKNOWN and (status.cascade or not is_first_sight):
        return status
    return with_cascade(status, seen.cascade)


def stop_if_in_doubt(seen: Observation) -> Decision | None:
    """Return the decision to wait or stall, unless it is clear that the destroy is wanted."""
    stack = seen.stack
    is_overruled = stack.annotations.destroy_anyway
    if stack.status.cascade == Cascade.UNKNOWN and not is_overruled:
        doubt = "no manager saw the deletion, and nothing shows whether it had --cascade=orphan"
        return block_destroy(stack, doubt)
    if seen.crd is Crd.UNKNOWN:
        left = (stack.deleted_at or 0) + DISCOVERY_LAG_SECONDS - seen.now
        return wait("checking that the Stack CRD is not being deleted", left)
    return None if is_overruled else _stop_if_still_wanted(seen)


def block_destroy(stack: Stack, doubt: str, heir: Stack | None = None) -> Decision:
    message = explain_blocked_destroy(stack, doubt, heir)
    return stall(Reason.DESTROY_BLOCKED, message, RECHECK_SECONDS)


def _stop_if_still_wanted(seen: Observation) -> Decision | None:
    """Stop if another Stack wants the Pulumi stack, may want it, or may still own it."""
    stack = seen.stack
    rivals = successors.rivals_of(seen)
    for other, is_certain in rivals:
        if is_certain:
            return block_destroy(stack, f"Stack {other.key} wants the same Pulumi stack", other)
        if seen.now >= other.created_at + START_SECONDS:
            doubt = f"Stack {other.key} has not run yet, and may want the same Pulumi stack"
            return block_destroy(stack, doubt, other)
    awaited = [str(rival.stack.key) for rival in rivals]
    for recorded in stack.status.destroy_blocked_by or ():
        if recorded not in awaited:
            doubt = f"Stack {recorded} may have been meant to replace this Stack"
            return block_destroy(stack, doubt)
    if own_doubt := _doubt_about_newcomer(stack):
        return block_destroy(stack, own_doubt)
    if awaited:
        message = f"waiting to see whether the new Stack {awaited[0]} wants the same stack"
        return wait(f"{message}. {how_to_destroy_anyway(stack)}", RECHECK_SECONDS)
    return None


def _doubt_about_newcomer(stack: Stack) -> str | None:
    """Return a doubt if a move that is given up, or a trial restore, would destroy the original."""
    if not is_newcomer(stack):
        return None
    if former_owners := stack.annotations.take_over_from:
        owners = " or ".join(former_owners)
        return f"no update has succeeded since this Stack took the Pulumi stack over from {owners}"
    if stack.status.deployed_by:
        return "this Stack was restored from a backup, and has not updated the Pulumi stack since"
    return None
