"""The page of a plan, and that of a run. Both show steps and a log.

A plan's address has its id, so the page never puts another plan in its place.
"""

from collections import Counter
from typing import Any, NamedTuple

from agent.diffs import ResourceChange
from flumi.cluster.changes import Changes, changes_of_plan_id, changes_of_record
from flumi.cluster.objects import StoredStack
from flumi.cluster.records import RecordedRun, get_run_of_namesake
from flumi.cluster.run_listing import list_own_runs_briefly
from flumi.cluster.selection import find_object
from flumi.views.runs import as_log
from flumi.views.values import value_lines
from flumi.web.actions import decisions, requests
from flumi.web.actions.offering import offer
from flumi.web.pages.gone import gone_page
from flumi.web.search import matches
from flumi.web.site import Page, Unreadable, Visit, if_readable

_UNFOLDED_STEPS = 40


class ShownStep(NamedTuple):
    position: int
    step: ResourceChange
    is_open: bool


class Log(NamedTuple):
    run: str
    text: str | Unreadable
    result: str = ""
    is_live: bool = False


async def plan_page(visit: Visit) -> Page:
    plan_id = visit.part("plan")
    stack = await find_object(visit.client, StoredStack, visit.key)
    if stack is None:
        return await gone_page(visit)
    status = stack.status
    changes = await _changes_of_plan(visit, stack, plan_id)
    listed = await if_readable(list_own_runs_briefly(visit.client, stack))
    runs = [] if isinstance(listed, Unreadable) else listed
    runs = [run for run in runs if run.record.plan == plan_id]
    carried_out = [run for run in runs if run.changes_state]
    current = status.current_update
    running = current.name if current and current.plan == plan_id else None

    # The Stack's present plan may have the id of an earlier one that has run. It is undecided.
    is_own = status.plan is not None and status.plan.id == plan_id
    has_started = running or carried_out or status.last_approval_used == plan_id
    is_undecided = is_own or not (has_started or (changes and changes.is_rejected))
    actions = decisions.actions_for(stack, plan_id, changes) if is_undecided else []

    log = None
    if running:
        log = await _live_log(visit, stack, running)
    elif changes and changes.run:
        log = await _recorded_log(visit, stack, runs[0].name if runs else changes.run)
    values = _steps(visit, changes) | {
        "stack": stack,
        "plan_id": plan_id,
        "is_replaced": is_undecided and not is_own and not (changes and changes.previewed),
        "running": running,
        "carried_out": carried_out,
        "offers": [await offer(visit, stack, action, plan_id) for action in actions],
        "log": log,
    }
    return Page("plan.html", f"Plan {plan_id} of {stack.key.name}", values)


async def run_page(visit: Visit) -> Page:
    name = visit.part("run")
    title = f"Run {name} of {visit.key.name}"
    stack = await find_object(visit.client, StoredStack, visit.key)
    current = stack.status.current_update if stack else None
    if stack and current and current.name == name:
        planned = await _changes_of_plan(visit, stack, current.plan) if current.plan else None
        values = _steps(visit, planned) | {
            "stack": stack,
            "run": current,
            "offers": [await offer(visit, stack, requests.Cancel(), name)],
            "log": await _live_log(visit, stack, name),
        }
        return Page("running.html", title, values)
    run = await _record(visit, stack, name)
    changes = await visit.from_records(
        stack, ("changes", name), lambda: changes_of_record(visit.client, run)
    )
    values = _steps(visit, changes) | {"run": run, "log": await _recorded_log(visit, stack, name)}
    return Page("run.html", title, values)


async def _changes_of_plan(visit: Visit, stack: StoredStack, plan_id: str) -> Changes | None:
    return await visit.from_records(
        stack, ("plan", plan_id), lambda: changes_of_plan_id(visit.client, stack, plan_id)
    )


async def _record(visit: Visit, stack: StoredStack | None, name: str) -> RecordedRun:
    return await visit.from_records(
        stack, ("record", name), lambda: get_run_of_namesake(visit.client, visit.key, name)
    )


async def _recorded_log(visit: Visit, stack: StoredStack | None, name: str) -> Log:
    async def read() -> Log:
        run = await _record(visit, stack, name)
        return Log(name, as_log(run), run.record.state)

    log = await if_readable(read())
    return Log(name, log) if isinstance(log, Unreadable) else log


async def _live_log(visit: Visit, stack: StoredStack, name: str) -> Log:
    text = await if_readable(visit.site.logs.so_far(stack, name))
    return Log(name, text, is_live=not isinstance(text, Unreadable))


def _steps(visit: Visit, changes: Changes | None) -> dict[str, Any]:
    """Return the steps that the filters leave, with the destructive ones first."""
    steps = sorted(changes.steps if changes else (), key=lambda step: not step.is_destructive)
    found = [(position, step) for position, step in enumerate(steps) if _is_wanted(visit, step)]
    return {
        "changes": changes,
        "ops": Counter(step.op for step in steps),
        "shown": [
            ShownStep(position, step, is_open=rank < _UNFOLDED_STEPS)
            for rank, (position, step) in enumerate(found)
        ],
    }


def _is_wanted(visit: Visit, step: ResourceChange) -> bool:
    if visit.asked("op") not in ("", step.op):
        return False
    if not (search := visit.asked("q")):
        return True
    values = (f"{line.label}{line.old or ''} {line.text}" for line in value_lines(step))
    return matches(search, step.urn, *step.properties or (), *values)
