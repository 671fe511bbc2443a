"""Removes the values from Pulumi's error about a departure from the plan.

That error quotes the planned and the actual value of each property. One may be a secret that the
program has just made, which nothing can recognize.
"""

import re

MARKER = "violates plan: properties changed: "

# Each entry is two signs, a name, and the values in brackets. A property that is gone has none.
_ENTRY = re.compile(r"[-+~=]{2}([\w.:/-]{1,100})(\[|, |$)")
_AFTER_VALUES = re.compile(r"\}\], (?=[-+~=]{2})")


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
