"""Finds out whether an action's button is enabled, and if not, why."""

from typing import NamedTuple

from flumi.cluster.objects import StoredStack
from flumi.cluster.rights import why_refused
from flumi.web.actions.action import Action, Order
from flumi.web.site import A_MINUTE, BRIEFLY, Visit, if_readable


class Offer(NamedTuple):
    action: Action
    subject: str
    why_not: str | None


async def offer(visit: Visit, stack: StoredStack, action: Action, subject: str) -> Offer:
    """Return the state of the button. A submitted form is checked again, whatever that was."""
    order = Order(visit.client, stack, subject)
    obstacle = await visit.kept(
        ("check", stack.uid, stack.version, action.name, subject),
        BRIEFLY,
        lambda: if_readable(action.check(order)),
    )
    if obstacle:
        return Offer(action, subject, obstacle.why)
    refusal = await visit.kept(
        ("rights", stack.uid, action.decision),
        A_MINUTE,
        lambda: why_refused(visit.client, stack.key, action.decision),
    )
    return Offer(action, subject, refusal)
