"""The messages with which a Stack stops at another Stack's Pulumi stack. Each gives the way on."""

from controllers.api.annotations import DESTROY_ANYWAY, TAKE_OVER_FROM, annotate_command
from controllers.api.reasons import Reason
from controllers.api.stack import OwnershipConflict
from controllers.stack.model.results import Failure
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import is_newcomer
from controllers.stack.rules.ownership.identity import describe


def refusal_of_update(stack: Stack, conflict: OwnershipConflict) -> Failure:
    command = _take_over_command(stack, conflict.stack)
    if not is_newcomer(stack):
        command = f"turn destroyOnFinalize off, delete this Stack, create it again and {command}"
    return Failure(
        Reason.IDENTITY_CONFLICT,
        f"{_describe_conflict(stack, conflict)}, and each would delete the other's resources."
        " Give this Stack another stack name, as ORG/NAME if the two are in different"
        f" organizations. Or, to take the stack over, {command}",
    )


def refusal_of_destroy(stack: Stack, conflict: OwnershipConflict) -> Failure:
    doubt = _describe_conflict(stack, conflict)
    return Failure(Reason.DESTROY_BLOCKED, explain_blocked_destroy(stack, doubt))


def explain_blocked_destroy(stack: Stack, doubt: str, heir: Stack | None = None) -> str:
    """Return the doubt with both ways on. Offer a hand-over only if that heir could take over."""
    if heir and is_newcomer(heir):
        keep = f"To hand it over, {_take_over_command(heir, str(stack.key))}"
    else:
        namespace, name = stack.key
        keep = (
            f"To keep its resources, run `kubectl -n {namespace} patch stack {name} --type=merge -p"
            """ '{"spec":{"destroyOnFinalize":false}}'`"""
        )
    return f"{doubt}, so it is not destroyed. {keep}. {how_to_destroy_anyway(stack)}"


def how_to_destroy_anyway(stack: Stack) -> str:
    return f"To destroy it anyway, {annotate_command(stack.key, DESTROY_ANYWAY, 'true')}"


def _take_over_command(taker: Stack, owner: str) -> str:
    owners = ",".join(sorted({*taker.annotations.take_over_from, owner}))
    return annotate_command(taker.key, TAKE_OVER_FROM, owners)


def _describe_conflict(stack: Stack, conflict: OwnershipConflict) -> str:
    where = " in another cluster or installation" if conflict.stack == str(stack.key) else ""
    return f"Stack {conflict.stack}{where} manages, or last managed, {describe(conflict.identity)}"
