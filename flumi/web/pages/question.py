"""The page that names what an action will do, and asks."""

from flumi.cluster.objects import StoredStack
from flumi.cluster.selection import get_object
from flumi.web.actions.action import Order
from flumi.web.actions.offering import offer
from flumi.web.actions.submitting import action_named, require_same_stack
from flumi.web.site import BRIEFLY, Page, Visit


async def question_page(visit: Visit) -> Page:
    action = action_named(visit.part("action"))
    stack = await get_object(visit.client, StoredStack, visit.key)
    require_same_stack(stack, visit.asked("uid"))
    subject = visit.asked("subject")
    order = Order(visit.client, stack, subject)
    key = ("question", stack.uid, stack.version, action.name, subject)
    values = {
        "stack": stack,
        "offer": await offer(visit, stack, action, subject),
        "question": await visit.kept(key, BRIEFLY, lambda: action.question(order)),
        "back": action.page(visit.links, stack.key, subject),
    }
    return Page("question.html", f"{action.label}: {stack.key.name}", values)
