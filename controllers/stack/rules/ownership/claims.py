"""Who may change a Pulumi stack. When in doubt, a Stack stops and a person decides.

There are two kinds of evidence. The Stacks in this cluster record their claims in their status.
The backend has the mark of the Stack that last changed it, whichever cluster that is in and however
it names the backend.
"""

from dataclasses import replace

from agent.ownership import Owner
from controllers.api.annotations import DESTROY_ANYWAY, TAKE_OVER_FROM
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import SUCCEEDED, Conflict, Identity, StackStatus
from controllers.stack.model.actions import Notice
from controllers.stack.model.decision import Decision, Progress, stall, wait
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.results import Failure, StackSelected
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.identity import as_claim, describe, is_same

RECHECK_SECONDS = 2


def may_take_from(stack: Stack, other: str) -> bool:
    """The annotation counts only until the Stack's first success, so it may stay in a manifest."""
    return other in stack.annotations.take_over_from and is_newcomer(stack)


def conflict_in_cluster(seen: Observation, found: Identity) -> Conflict | None:
    stack = seen.stack
    for key, claim in seen.neighbours.claims:
        if key == stack.key or not is_same(claim, found) or may_take_from(stack, str(key)):
            continue
        other = seen.neighbours.stacks.get(key)
        is_taking_over = other is not None and may_take_from(other, str(stack.key))
        if is_taking_over or not as_claim(stack.status.identity):
            return Conflict(str(key), found)
    return None


def conflict_in_backend(
    stack: Stack, own: Owner, found: Identity, selected: StackSelected
) -> Conflict | None:
    """A stack that has no resources belongs to nobody, since nothing in it can be lost."""
    last, earlier = selected.owner, stack.status.conflict
    if last:
        other = None if _is_heir_of(last, stack, own) else last.stack
    else:  # Earlier versions of flumi left no mark, so the status has to remember their Stack.
        other = earlier.stack if earlier and _still_applies(earlier, found) else None
    if other is None or selected.resource_count == 0 or may_take_from(stack, other):
        return None
    return Conflict(other, found)


def refusal_of_update(stack: Stack, conflict: Conflict) -> Failure:
    command = take_over_command(stack, conflict.stack)
    if not is_newcomer(stack):
        command = f"turn destroyOnFinalize off, delete this Stack, create it again and {command}"
    return Failure(
        Reason.IDENTITY_CONFLICT,
        f"{_owner_of(stack, conflict)} {describe(conflict.identity)}, and each would delete the"
        " other's resources. Give this Stack another stack name, as ORG/NAME if the two are in"
        f" different organizations. Or, to take the stack over, {command}",
    )


def refusal_of_destroy(stack: Stack, conflict: Conflict) -> Failure:
    doubt = f"{_owner_of(stack, conflict)} {describe(conflict.identity)}"
    return Failure(Reason.DESTROY_BLOCKED, _explain_blocked_destroy(stack, doubt))


def block_destroy(stack: Stack, doubt: str, heir: Stack | None = None) -> Decision:
    """Stall the deleted Stack, and recheck it often to see if another wants its Pulumi stack."""
    message = _explain_blocked_destroy(stack, doubt, heir)
    return stall(Reason.DESTROY_BLOCKED, message, RECHECK_SECONDS)


def _explain_blocked_destroy(stack: Stack, doubt: str, heir: Stack | None = None) -> str:
    """Offer the hand-over only if the annotation would count on that heir."""
    if heir and is_newcomer(heir):
        keep = f"To hand it over, {take_over_command(heir, str(stack.key))}"
    else:
        namespace, name = stack.key
        keep = (
            f"To keep its resources, run `kubectl -n {namespace} patch stack {name} --type=merge -p"
            """ '{"spec":{"destroyOnFinalize":false}}'`"""
        )
    return f"{doubt}, so it is not destroyed. {keep}. {how_to_destroy_anyway(stack)}"


def doubt_about_newcomer(stack: Stack) -> str | None:
    """A move that is given up, or a trial restore, must not destroy what the original deployed."""
    if not is_newcomer(stack):
        return None
    if stack.annotations.take_over_from:
        owners = " or ".join(stack.annotations.take_over_from)
        return f"no update has succeeded since this Stack took the Pulumi stack over from {owners}"
    if stack.status.deployed_by:
        return "this Stack was restored from a backup, and has not updated the Pulumi stack since"
    return None


def take_over_command(taker: Stack, owner: str) -> str:
    owners = ",".join(sorted({*taker.annotations.take_over_from, owner}))
    return annotate_command(taker, f"{TAKE_OVER_FROM}={owners}")


def how_to_destroy_anyway(stack: Stack) -> str:
    return f"To destroy it anyway, {annotate_command(stack, f'{DESTROY_ANYWAY}=true')}"


def is_answered(stack: Stack) -> bool:
    """Tell whether a person has overruled the conflict that stopped the last attempt."""
    last, conflict = stack.status.last_update, stack.status.conflict
    if last is None or conflict is None:
        return False
    if last.reason == Reason.DESTROY_BLOCKED:
        return stack.annotations.destroy_anyway
    return last.reason == Reason.IDENTITY_CONFLICT and may_take_from(stack, conflict.stack)


def wait_for_former_owner(seen: Observation) -> Decision | None:
    for other in seen.neighbours.former_owners:
        if other.status.current_update and may_take_from(seen.stack, str(other.key)):
            return wait(f"waiting for the run of Stack {other.key} to end", RECHECK_SECONDS)
    return None


def hand_over(seen: Observation) -> Decision | None:
    """Give up the claim once a Stack that may take it over has recorded it as its own."""
    stack, own = seen.stack, as_claim(seen.stack.status.identity)
    for other in seen.neighbours.takers if own else ():
        theirs = as_claim(other.status.identity)
        if own and theirs and is_same(own, theirs) and _gives_way(stack, other):
            status = replace(stack.status, identity=None, conflict=Conflict(str(other.key), own))
            progress = progress_after_hand_over(status)
            assert progress is not None
            event = Notice("Normal", EventReason.HANDED_OVER, progress.message)
            return Decision(progress, status, (event,))
    return None


def progress_after_hand_over(status: StackStatus) -> Progress | None:
    if status.conflict is None:
        return None
    return Progress(
        Reason.IDENTITY_CONFLICT,
        f"Stack {status.conflict.stack} has taken over {describe(status.conflict.identity)}."
        " Delete this Stack; that destroys nothing",
    )


def _gives_way(stack: Stack, other: Stack) -> bool:
    return may_take_from(other, str(stack.key)) and not may_take_from(stack, str(other.key))


def _still_applies(conflict: Conflict, found: Identity) -> bool:
    """A person may settle a conflict by adding an organization to the stack's name."""
    return conflict.identity.stack == found.stack and is_same(conflict.identity, found)


def is_newcomer(stack: Stack) -> bool:
    """Tell whether no update has succeeded under this Stack's uid."""
    if stack.status.deployed_by:
        return stack.status.deployed_by != stack.uid
    # Format version 1 recorded no uid.
    history = stack.status.history or ()
    return not any(past.state == SUCCEEDED and kind_named(past.type).deploys for past in history)


def _is_heir_of(last: Owner, stack: Stack, own: Owner) -> bool:
    """A Stack goes on after itself, and a newcomer after the Stack of its name that it replaces.

    It replaces that Stack if it is in the same installation, or was restored with its status.
    """
    replaces = last.installation == own.installation or last.uid == stack.status.deployed_by
    return last.uid == own.uid or (last.stack == own.stack and replaces and is_newcomer(stack))


def _owner_of(stack: Stack, conflict: Conflict) -> str:
    where = " in another cluster or installation" if conflict.stack == str(stack.key) else ""
    return f"Stack {conflict.stack}{where} manages, or last managed,"


def annotate_command(stack: Stack, annotation: str) -> str:
    namespace, name = stack.key
    return f"run `kubectl -n {namespace} annotate --overwrite stack {name} {annotation}`"
