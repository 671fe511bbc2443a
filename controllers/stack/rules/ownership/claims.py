"""Who may change a Pulumi stack. When in doubt, a Stack stops and a person decides.

There are two kinds of evidence. The Stacks in this cluster record their claims in their status.
The backend has the mark of the Stack that last changed it, whichever cluster that is in and however
it names the backend.
"""

from agent.ownership import Owner
from controllers.api.reasons import Reason
from controllers.api.stack import SUCCEEDED, Identity, OwnershipConflict
from controllers.stack.model.observation import Observation
from controllers.stack.model.results import StackSelected
from controllers.stack.model.stack import Stack
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.ownership.identity import is_same
from controllers.stack.rules.status.ownership import as_claim


def is_newcomer(stack: Stack) -> bool:
    """Tell whether no update has succeeded under this Stack's uid."""
    if stack.status.deployed_by:
        return stack.status.deployed_by != stack.uid
    # Format version 1 recorded no uid.
    history = stack.status.history or ()
    return not any(past.state == SUCCEEDED and kind_named(past.type).deploys for past in history)


def may_take_from(stack: Stack, other: str) -> bool:
    """Tell whether the Stack's annotation lets it take the other Stack's Pulumi stack.

    The annotation counts only until the Stack's first success, so it may stay in a manifest.
    """
    return other in stack.annotations.take_over_from and is_newcomer(stack)


def conflict_in_cluster(seen: Observation, found: Identity) -> OwnershipConflict | None:
    """Return the conflict with another Stack's claim, if that Stack has the better right."""
    stack = seen.stack
    for key, claim in seen.neighbours.claims:
        if key == stack.key or not is_same(claim, found) or may_take_from(stack, str(key)):
            continue
        other = seen.neighbours.stacks.get(key)
        is_taking_over = other is not None and may_take_from(other, str(stack.key))
        if is_taking_over or not as_claim(stack.status.identity):
            return OwnershipConflict(str(key), found)
    return None


def conflict_in_backend(
    stack: Stack, own: Owner, found: Identity, selected: StackSelected
) -> OwnershipConflict | None:
    """Return the conflict with the Stack that last changed the Pulumi stack, if there is one.

    A stack that has no resources belongs to nobody, since nothing in it can be lost.
    """
    earlier = stack.status.conflict
    if selected.owner:
        other = None if _is_heir_of(selected.owner, stack, own) else selected.owner.stack
    else:  # Format version 1 left no mark in the state, so the status has to remember its Stack.
        other = earlier.stack if earlier and _still_applies(earlier, found) else None
    if other is None or selected.resource_count == 0 or may_take_from(stack, other):
        return None
    return OwnershipConflict(other, found)


def is_conflict_overruled(stack: Stack) -> bool:
    """Tell whether a person has overruled the conflict that stopped the last attempt."""
    last = stack.status.last_update
    conflict = stack.status.conflict
    if last is None or conflict is None:
        return False
    if last.reason == Reason.DESTROY_BLOCKED:
        return stack.annotations.destroy_anyway
    return last.reason == Reason.IDENTITY_CONFLICT and may_take_from(stack, conflict.stack)


def _still_applies(conflict: OwnershipConflict, found: Identity) -> bool:
    """Tell whether the conflict is about this stack. Adding an organization to its name ends it."""
    return conflict.identity.stack == found.stack and is_same(conflict.identity, found)


def _is_heir_of(last: Owner, stack: Stack, own: Owner) -> bool:
    """Tell whether the backend's last owner is this Stack, or an earlier Stack of the same name.

    The earlier Stack must have been in the same installation, or have passed on its status.
    """
    replaces = last.installation == own.installation or last.uid == stack.status.deployed_by
    return last.uid == own.uid or (last.stack == own.stack and replaces and is_newcomer(stack))
