"""Finds the steps of a plan, a run or a drift check, and shows them as text, JSON or Markdown."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from controllers.api.changes import drift_summary_of, summary_of, type_and_name
from controllers.api.stack_run import RUN_TYPE
from flumi.cluster.outcome import status_part
from flumi.cluster.records import record_named, records_of
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from flumi.text import literal, one_line, printable, state_of
from kube.client import Client
from kube.errors import Forbidden, KindNotServed
from kube.objects import Json, ObjectKey

_SIGNS = {"create": "+", "import": "=", "update": "~", "replace": "+-", "delete": "-"}
_DRIFT_WORDS = {"update": "changed", "delete": "gone"}


class Changes(NamedTuple):
    stack: ObjectKey
    run: str
    counts: dict[str, int]
    steps: list[Json]
    revision: str = ""
    plan: str = ""
    is_drift: bool = False
    needs_approval: bool = False
    error: str = ""

    @property
    def omitted(self) -> int:
        return sum(self.counts.values()) - sum(not step.get("failed") for step in self.steps)


async def of_plan(client: Client, stack: Json) -> Changes:
    """A Stack that only previews has no plan, so its last preview takes that place."""
    plan, last = status_part(stack, "plan"), status_part(stack, "lastUpdate")
    if (state := state_of(stack)).name in ("Pending", "Reconciling"):
        raise FlumiError(
            f"{display_name(stack)} is not at rest, so any plan may be outdated: use `flumi wait`"
            f" first. Its status says: {one_line(state.message)}"
        )
    if not plan and (last.get("type"), last.get("state")) == ("preview", "succeeded"):
        return await of_run(client, stack, last["name"])
    if not plan:
        says = one_line(state.message)
        raise FlumiError(f"{display_name(stack)} has no plan now. Its status says: {says}")
    changes = _of_part(stack, plan["run"], plan, plan.get("steps", []))
    changes = changes._replace(plan=plan["id"], needs_approval=plan.get("needsApproval", False))
    return await _completed(client, stack, changes)


async def of_drift(client: Client, stack: Json) -> Changes:
    """Return the findings of the check that has just ended, or raise if it has failed."""
    drift = status_part(stack, "drift")
    if "error" in drift:
        raise _check_failed(stack, drift["error"])
    if drift.get("run", "").startswith("drift-"):
        changes = _of_part(stack, drift["run"], drift, drift.get("resources", []))
        return await _completed(client, stack, changes._replace(is_drift=True))
    # An update has ended since, so only the check's record still has its result.
    for record in await records_of(client, stack, f"{RUN_TYPE}=drift"):
        changes = await of_run(client, stack, record["name"])
        if changes.error:
            raise _check_failed(stack, changes.error)
        return changes
    raise FlumiError(f"an update of {display_name(stack)} has overtaken the check, so check again")


def _check_failed(stack: Json, error: str) -> FlumiError:
    return FlumiError(f"the drift check of {display_name(stack)} failed: {printable(error)}")


async def of_run(client: Client, stack: Json, name: str) -> Changes:
    record = await record_named(client, stack, name)
    changes = _of_part(stack, name, record, record.get("steps", []))
    error = record.get("message", "it failed") if record["state"] == "failed" else ""
    is_drift = record["type"] == "drift"
    return changes._replace(plan=record.get("plan", ""), is_drift=is_drift, error=error)


def _of_part(stack: Json, run: str, part: Json, steps: list[Json]) -> Changes:
    return Changes(ObjectKey.of(stack), run, part.get("counts", {}), steps, part.get("commit", ""))


async def _completed(client: Client, stack: Json, changes: Changes) -> Changes:
    """A record has room for more steps than the status has."""
    if changes.omitted:
        with suppress(FlumiError, Forbidden, KindNotServed):
            steps = (await of_run(client, stack, changes.run)).steps
            return changes._replace(steps=max(changes.steps, steps, key=len))
    return changes


def shown(changes: Changes, style: str) -> str:
    if style == "json":
        return json.dumps(_as_json(changes), indent=2)
    is_markdown = style == "markdown"
    quote = _code_span if is_markdown else literal
    title = f"Plan {quote(changes.plan)}" if changes.plan else f"Run {quote(changes.run)}"
    title += f" of Stack {quote(str(changes.stack))}"
    title += f" at {quote(one_line(changes.revision))}" if changes.revision else ""
    if changes.error:
        summary = f"failed, so its steps are incomplete: {quote(one_line(changes.error))}"
    elif changes.is_drift:
        summary = drift_summary_of(changes.counts) or "no drift"
    else:
        summary = summary_of(changes.counts)
    rows = []
    for step in changes.steps:
        op = _DRIFT_WORDS.get(step["op"], step["op"]) if changes.is_drift else step["op"]
        kind, name = map(quote, type_and_name(step["urn"]))
        lead = f"- **{op}**" if is_markdown else f"{_SIGNS.get(step['op'], '?'):>2} {op:<7}"
        properties = [*map(quote, step.get("properties", ()))]
        properties += [f"and {more} more"] if (more := step.get("moreProperties")) else []
        row = f"{lead} {kind} {name}"
        if properties:
            row += f": {', '.join(properties)}"
        rows.append(f"{row} (failed)" if step.get("failed") else row)
    blocks = [f"{title}: {summary}.", "\n".join(rows)]
    if changes.omitted:
        blocks.append(f"{changes.omitted} more are not listed, for lack of room.")
    if changes.needs_approval:
        namespace, name = changes.stack
        blocks.append(
            f"To approve it: {quote(f'flumi approve {name} {changes.plan} -n {namespace}')}"
        )
    return "\n\n".join(filter(None, blocks))


def _as_json(changes: Changes) -> Json:
    return {
        "stack": str(changes.stack),
        "id": changes.plan or None,
        "run": changes.run,
        "revision": changes.revision or None,
        "needsApproval": changes.needs_approval,
        "error": changes.error or None,
        "counts": changes.counts,
        "steps": changes.steps,
        "omittedSteps": changes.omitted,
    }


def _code_span(text: str) -> str:
    """In a code span, Markdown has no links, mentions or HTML. A longer fence cannot be closed."""
    text = literal(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
