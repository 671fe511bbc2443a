"""Shows the steps of a plan, a run or a drift check as text, JSON or Markdown."""

import json
import re
from collections.abc import Callable

from controllers.api.changes import DRIFT_WORDS, drift_summary_of, summary_of, type_and_name
from controllers.api.plans import Step
from flumi.cluster.changes import Changes
from flumi.text import literal, one_line
from flumi.views.encoding import as_stored

_SIGNS = {"create": "+", "import": "=", "update": "~", "replace": "+-", "delete": "-"}

_Quote = Callable[[str], str]
"""Makes a user's text safe for the output format."""


def format_changes(changes: Changes, style: str) -> str:
    """Return the changes as "text", "json" or "markdown"."""
    if style == "json":
        return _as_json(changes)
    if style == "markdown":
        return _as_prose(changes, _code_span, _markdown_bullet)
    return _as_prose(changes, literal, _text_bullet)


def _as_json(changes: Changes) -> str:
    value = {
        "stack": str(changes.stack),
        "id": changes.plan_id or None,
        "run": changes.run,
        "revision": changes.revision or None,
        "needsApproval": changes.needs_approval,
        "error": changes.error or None,
        "counts": changes.counts,
        "steps": as_stored(changes.steps),
        "omittedSteps": changes.omitted,
    }
    return json.dumps(value, indent=2)


def _as_prose(changes: Changes, quote: _Quote, bullet: Callable[[Step, str], str]) -> str:
    blocks = [f"{_title(changes, quote)}: {_totals(changes, quote)}."]
    rows = []
    for step in changes.steps:
        word = DRIFT_WORDS.get(step.op, step.op) if changes.is_drift else step.op
        rows.append(f"{bullet(step, word)} {_describe(step, quote)}")
    if rows:
        blocks.append("\n".join(rows))
    if changes.omitted:
        blocks.append(f"{changes.omitted} more are not listed, for lack of room.")
    if changes.needs_approval:
        stack = changes.stack
        command = f"flumi approve {stack.name} {changes.plan_id} -n {stack.namespace}"
        blocks.append(f"To approve it: {quote(command)}")
    return "\n\n".join(blocks)


def _title(changes: Changes, quote: _Quote) -> str:
    title = f"Plan {quote(changes.plan_id)}" if changes.plan_id else f"Run {quote(changes.run)}"
    title += f" of Stack {quote(str(changes.stack))}"
    if changes.revision:
        title += f" at {quote(one_line(changes.revision))}"
    return title


def _totals(changes: Changes, quote: _Quote) -> str:
    if changes.error:
        return f"failed, so its steps are incomplete: {quote(one_line(changes.error))}"
    if changes.is_drift:
        return drift_summary_of(changes.counts) or "no drift"
    return summary_of(changes.counts)


def _describe(step: Step, quote: _Quote) -> str:
    resource_type, name = type_and_name(step.urn)
    text = f"{quote(resource_type)} {quote(name)}"
    properties = [quote(each) for each in step.properties or ()]
    if step.more_properties:
        properties.append(f"and {step.more_properties} more")
    if properties:
        text += f": {', '.join(properties)}"
    if step.failed:
        text += " (failed)"
    return text


def _text_bullet(step: Step, word: str) -> str:
    return f"{_SIGNS.get(step.op, '?'):>2} {word:<7}"


def _markdown_bullet(_: Step, word: str) -> str:
    return f"- **{word}**"


def _code_span(text: str) -> str:
    """Return the text as a code span, in which Markdown has no links, mentions or HTML."""
    text = literal(text)
    # The text cannot close a fence that is longer than any of its own runs of backticks.
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if longest_run or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
