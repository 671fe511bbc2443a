"""The overview: what needs a person, and then all Stacks."""

from collections import Counter
from typing import NamedTuple

from controllers.api.summary import DRIFTED, StackState
from flumi.cluster.objects import StoredStack
from flumi.cluster.waiting_plans import waiting_plans_of
from flumi.views.listing import row_of
from flumi.views.tables import TableRow
from flumi.web.search import matches, namespace_choices
from flumi.web.site import Page, Visit

_FAILING = (StackState.STALLED, StackState.FAILED)


class Listed(NamedTuple):
    stack: StoredStack
    cells: TableRow


async def overview_page(visit: Visit) -> Page:
    stacks = await visit.site.stacks.current()
    rows = [Listed(stack, row_of(stack, namespaces=True, wide=True)) for stack in stacks]
    namespace = visit.asked("namespace")
    search = visit.asked("q")
    found = [
        row
        for row in rows
        if namespace in ("", row.stack.key.namespace) and (not search or _is_found(row, search))
    ]
    states = [state for state in visit.asked("state").split(",") if state]
    values = {
        "total": len(rows),
        "waiting": waiting_plans_of(stacks),
        "failing": [row for row in rows if row.stack.is_in_any(_FAILING)],
        "drifted": [row for row in rows if row.stack.summary.has_drifted],
        "namespaces": namespace_choices(stacks, namespace),
        "counts": _count_states(found, states),
        "states": states,
        "rows": [row for row in found if not states or row.stack.is_in_any(states)],
    }
    return Page("overview.html", "Overview", values)


def _is_found(row: Listed, search: str) -> bool:
    labels = (f"{name}={value}" for name, value in row.stack.labels.items())
    return matches(search, str(row.stack.key), *row.cells.values(), *labels)


def _count_states(rows: list[Listed], chosen: list[str]) -> dict[str, int]:
    """Count the Stacks in each state that occurs or is chosen."""
    counts = Counter[str](row.stack.summary.state for row in rows)
    counts[DRIFTED] = sum(row.stack.summary.has_drifted for row in rows)
    return {
        state: counts[state] for state in (*StackState, DRIFTED) if counts[state] or state in chosen
    }
