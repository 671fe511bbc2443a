"""Recognises Pulumi's refusal of a step outside the plan, and removes the values from it.

That error quotes the planned and the actual value of each property. One may be a secret that the
program has just made, which nothing can recognize.
"""

import re
from pathlib import Path

from agent.engine.command import CommandResult
from agent.engine.event_log import payloads

MARKER = "violates plan: properties changed: "

_REFUSAL = re.compile(
    r" violates plan: | is not allowed by the plan: |no plan for resource "
    r"|expected resource operations for .* but none were seen"
)
# Each entry is two signs, a name, and the values in brackets. A property that is gone has none.
_ENTRY = re.compile(r"[-+~=]{2}([\w.:/-]{1,100})(\[|, |$)")
_AFTER_VALUES = re.compile(r"\}\], (?=[-+~=]{2})")


def refusal_in(event_log: Path, result: CommandResult) -> str | None:
    """Return why Pulumi has stopped an update that was held to a plan, if the plan is the cause."""
    if result.code <= 0 or next(payloads(event_log, "resOpFailedEvent"), None):
        return None
    events = payloads(event_log, "diagnosticEvent", "error")
    errors = [event for event in events if event["severity"] == "error"]
    for error in errors:
        message = without_values(error["message"]).strip()
        if _REFUSAL.search(message):
            urn = error.get("urn") or ""
            return message if urn in message else f"{urn}: {message}"
    # Pulumi 3.125 gives no error at all if it refuses the outputs of the stack or of a component.
    has_summary = next(payloads(event_log, "summaryEvent"), None)
    if has_summary and not errors and "error: " not in result.stderr:
        return "the outputs of the stack or of a component differ from the plan"
    return None


def without_values(message: str) -> str:
    """Return the message with the properties' names, and without their values.

    The values reach to the end of the message.
    """
    start, marker, entries = message.partition(MARKER)
    if not marker:
        return message
    names = ", ".join(_names_in(entries.rstrip())) or "a property"
    return f"{start}violates plan: {names} changed after the plan was made"


def lines_of_values(message: str) -> set[str]:
    """Return the lines after the first over which the values go on, without their indentation."""
    return {line.strip() for line in message.partition(MARKER)[2].split("\n")[1:]} - {""}


def _names_in(entries: str) -> list[str]:
    names = []
    position = 0
    while entry := _ENTRY.match(entries, position):
        names.append(entry[1])
        position = entry.end()
        if entry[2] == "[":
            following = _AFTER_VALUES.search(entries, position)
            position = following.end() if following else len(entries)
    return list(dict.fromkeys(names))
