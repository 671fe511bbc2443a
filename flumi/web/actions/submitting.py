"""Takes a submitted form: checks its action, has it confirmed if need be, and performs it."""

import time
from collections.abc import Mapping

from aiohttp import web

from controllers.api.signatures import parse_comment
from flumi.cluster.objects import StoredStack
from flumi.cluster.selection import get_object
from flumi.errors import FlumiError
from flumi.web.actions import decisions, requests, rollbacks
from flumi.web.actions.action import Action, Order
from flumi.web.site import Notice, Visit
from kube.errors import KubeError

_ACTIONS = (
    requests.Reconcile(),
    requests.CheckDrift(),
    requests.Suspend(),
    requests.Resume(),
    requests.Cancel(),
    decisions.Approve(),
    decisions.OverrideWindow(),
    decisions.Reject(),
    decisions.ApproveEarly(),
    decisions.WithdrawApproval(),
    rollbacks.RollBack(),
    rollbacks.WithdrawRollback(),
    rollbacks.EndRollback(),
)
_BY_NAME = {action.name: action for action in _ACTIONS}


def action_named(name: str) -> Action:
    if name not in _BY_NAME:
        raise FlumiError(f"no action is named {name}")
    return _BY_NAME[name]


def require_same_stack(stack: StoredStack, uid: str) -> None:
    if stack.uid != uid:
        raise FlumiError(f"{stack} was deleted, and another Stack now has its name")


async def submit(visit: Visit, form: Mapping[str, object]) -> str:
    """Return the address to go on to: that of a question, or one that shows the result."""
    fields = {name: value for name, value in form.items() if isinstance(value, str)}
    subject = fields.get("subject", "")
    comment = fields.get("comment", "")
    try:
        action = action_named(visit.part("action"))
        back = action.page(visit.links, visit.key, subject)
    except FlumiError as error:
        raise web.HTTPNotFound(text=f"{error}\n") from None

    def result(text: str, *, is_failure: bool) -> str:
        notice = Notice(text, is_failure, time.time(), comment if is_failure else "")
        return f"{back}?notice={visit.site.remember(notice)}"

    try:
        order = await _checked_order(visit, action, fields)
        needs_answer = "confirmed" not in fields and await action.question(order)
    except (FlumiError, KubeError) as error:
        return result(f"Nothing was done: {error}", is_failure=True)
    if needs_answer:
        draft = visit.site.remember(Notice(comment=comment))
        query = {"uid": order.stack.uid, "subject": subject, "notice": draft}
        return visit.links.action(visit.key, action.name, **query)
    try:
        return result(await action.perform(order), is_failure=False)
    except (FlumiError, KubeError) as error:
        return result(f"{action.label}: {error}", is_failure=True)


async def _checked_order(visit: Visit, action: Action, fields: Mapping[str, str]) -> Order:
    try:
        # A browser sends each line break as two characters, and counts it as one.
        comment = parse_comment(fields.get("comment", "").replace("\r\n", "\n"))
    except ValueError as error:
        raise FlumiError(f"the comment is too long: {error}") from None
    stack = await get_object(visit.client, StoredStack, visit.key)
    require_same_stack(stack, fields.get("uid", ""))
    order = Order(visit.client, stack, fields.get("subject", ""), comment, "option" in fields)
    await action.check(order)
    return order
