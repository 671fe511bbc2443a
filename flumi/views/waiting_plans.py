"""Lists the plans that wait, as a table, JSON or Markdown."""

import json
from collections.abc import Sequence

from controllers.api.changes import summary_of
from flumi.cluster.waiting_plans import WaitingPlan
from flumi.text import one_line
from flumi.views.encoding import as_stored
from flumi.views.markup import Markdown
from flumi.views.tables import TableRow, age_cell, aligned, cell, window_cell
from kube.objects import Json

_OPTIONAL = ("APPROVED BY", "WINDOW")


def format_waiting_plans(plans: Sequence[WaitingPlan], style: str, *, namespaces: bool) -> str:
    """Return the plans as "text", "json" or "markdown"."""
    if style == "json":
        return json.dumps([_json_value(each) for each in plans], indent=2) + "\n"
    if style == "markdown":
        return "".join(map(_markdown_item, plans))
    rows = [_row(each, namespaces=namespaces) for each in plans]
    return aligned(rows, _OPTIONAL) if rows else ""


def _row(waiting: WaitingPlan, *, namespaces: bool) -> TableRow:
    stack, plan = waiting
    row = {"NAMESPACE": stack.key.namespace} if namespaces else {}
    return row | {
        "STACK": stack.key.name,
        "PLAN": cell(plan.id),
        "TYPE": cell(plan.type),
        "STATE": stack.summary.state,
        "WAITED": age_cell(plan.time),
        "REVISION": cell(plan.commit),
        "APPROVED BY": cell(str(stack.approver or "")),
        "WINDOW": window_cell(stack.status.closed_window),
        "CHANGES": cell(summary_of(plan.counts)),
    }


def _json_value(waiting: WaitingPlan) -> Json:
    """A key that the JSON of a single plan has too means the same there."""
    stack, plan = waiting
    return {
        "stack": str(stack.key),
        "id": plan.id,
        "run": plan.run,
        "type": plan.type,
        "state": stack.summary.state,
        "time": plan.time,
        "revision": plan.commit or None,
        "needsApproval": stack.awaits_decision,
        "approvedBy": as_stored(stack.approver),
        "closedWindow": as_stored(stack.status.closed_window),
        "counts": plan.counts or {},
    }


def _markdown_item(waiting: WaitingPlan) -> str:
    stack, plan = waiting
    markup = Markdown()
    quote = markup.quote
    window = stack.status.closed_window
    awaited = ["approval"] if stack.awaits_decision else []
    if window:
        awaited.append(f"the window {quote(window.name)}")
    text = f"Plan {quote(plan.id)} of Stack {quote(str(stack.key))} has waited"
    text += f" {age_cell(plan.time)} for {' and '.join(awaited) or 'its run'}"
    return markup.item(f"{text}: {quote(one_line(summary_of(plan.counts)))}.\n")
