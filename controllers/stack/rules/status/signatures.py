"""The status field signatures, which tells for each name in a request whether it is verified.

That is settled once, when a manager first sees the request. So a policy that is installed later
does not vouch for a name that it has never checked.
"""

from dataclasses import replace

from controllers.api.stack import StackStatus
from controllers.stack.model.stack import Stack


def has_new_name(stack: Stack) -> bool:
    known = stack.status.signatures or {}
    return any(each.digest not in known for each in stack.annotations.requests_with_names)


def with_signatures(stack: Stack, *, names_are_checked: bool) -> StackStatus:
    status = stack.status
    known = status.signatures or {}
    # The policy lets any name pass when a Stack is created, so that a backup can be restored.
    came_with_stack = status.conditions is None
    signatures = {
        each.digest: known.get(each.digest, names_are_checked and not came_with_stack)
        for each in stack.annotations.requests_with_names
    }
    return status if signatures == known else replace(status, signatures=signatures or None)
