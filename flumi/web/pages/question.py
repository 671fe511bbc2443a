"""The page that names what an action will do, and asks."""

from flumi.cluster.objects import StoredStack
from flumi.cluster.selection import find_object
from flumi.web.actions.action import Order
from flumi.web.actions.offering import offer
from flumi.web.actions.submitting import action_named, require_same_stack
from flumi.web.pages.gone import gone_page
from flumi.web.site import BRIEFLY, Page, Visit


async def question_page(visit: Visit) -> Page:
    action = action_named(visit.part("action"))
    stack = await find_object(visit.client, StoredStack, visit.key)
    if stack is None:
        return await gone_page(visit)
    require_same_stack(stack, visit.asked("uid"))
    subject = visit.asked("subject")
    offered = await offer(visit, stack, action, subject)
    question = None
    if not offered.why_not:
        key = ("question", stack.uid, stack.version, action.name, subject)
        order = Order(visit.client, stack, subject)
        question = await visit.kept(key, BRIEFLY, lambda: action.question(order))
    values = {
        "stack": stack,
        "offer": offered,
        "question": question,
        "back": action.page(visit.links, stack.key, subject),
    }
    return Page("question.html", f"{action.label}: {stack.key.name}", values)
