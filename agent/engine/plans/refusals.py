"""Recognises Pulumi's refusal of a step outside the plan, and removes the values from it.

That error quotes the planned and the actual value of each property. One may be a secret that the
program has just made, which nothing can recognize.
"""

import re
from pathlib import Path

from agent.engine.changes.events import last_step_of_root
from agent.engine.command import CommandResult
from agent.engine.event_log import payloads
from agent.engine.policies import mandatory_violations_in

MARKER = "violates plan: properties changed: "

_REFUSAL = re.compile(r" violates plan: | is not allowed by the plan: |no plan for resource ")
# Pulumi lists the planned steps that it has not taken, also if a failure has kept it from them.
_NOT_TAKEN = re.compile(r"expected resource operations for (.*) but none were seen")
_CLOSING_ERROR = "update failed"
# Each entry is two signs, a name, and the values in brackets. A property that is gone has none.
_ENTRY = re.compile(r"[-+~=]{2}([\w.:/-]{1,100})(\[|, |$)")
_AFTER_VALUES = re.compile(r"\}\], (?=[-+~=]{2})")


def refusal_in(event_log: Path, result: CommandResult) -> str | None:
    """Return why Pulumi has stopped an update that was held to a plan, if the plan is the cause."""
    if _has_failed(event_log, result):
        return None
    errors = _errors_in(event_log)
    for message, urn in errors.items():
        if _REFUSAL.search(message):
            return message if urn in message else f"{urn}: {message}"
    if not all(map(is_step_not_taken, errors)):
        return None
    if errors:
        return min(errors)
    # Pulumi 3.125 gives no error at all if it refuses the outputs of the stack or of a component.
    if next(payloads(event_log, "summaryEvent"), None) and "error: " not in result.stderr:
        return "the outputs of the stack or of a component differ from the plan"
    return None


def has_done_all_it_needed(event_log: Path, result: CommandResult) -> bool:
    """Tell whether the update's only fault is that some resources needed less than was planned.

    A preview plans a replacement if it does not know a value, which may then prove unchanged.
    Pulumi finishes such an update, and only then reports the steps that it has not taken.
    """
    if _has_failed(event_log, result) or not last_step_of_root(event_log):
        return False
    ended = {payload["metadata"]["urn"] for payload in payloads(event_log, "resOutputsEvent")}
    not_taken = list(map(_NOT_TAKEN.match, _errors_in(event_log)))
    return bool(not_taken) and all(match and match[1] in ended for match in not_taken)


def is_step_not_taken(message: str) -> bool:
    return bool(_NOT_TAKEN.match(message))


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


def _has_failed(event_log: Path, result: CommandResult) -> bool:
    """Tell whether a signal, a provider or a policy has ended the update."""
    is_violated = bool(mandatory_violations_in(event_log))
    return result.code <= 0 or is_violated or any(payloads(event_log, "resOpFailedEvent"))


def _errors_in(event_log: Path) -> dict[str, str]:
    """Return each error without its values, and the URN that it is about."""
    events = payloads(event_log, "diagnosticEvent", "error")
    return {
        without_values(event["message"]).strip(): event.get("urn") or ""
        for event in events
        if event["severity"] == "error" and event["message"].strip() != _CLOSING_ERROR
    }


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
