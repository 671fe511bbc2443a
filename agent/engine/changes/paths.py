"""Reads and writes the paths of properties. A path ends at its first secret part.

A provider names a changed entry by its key, even in a map that is secret as a whole. Pulumi hides
such a map in the event's values, but not in its paths.
"""

import json
import re
from typing import Any

from agent.engine.changes.values import is_secret
from agent.engine.event_log import Event

PropertyPath = tuple[str | int, ...]

# A part is a name after a dot, an index in brackets, or a quoted key in brackets.
_PART = re.compile(r'\.?(?P<name>[^.\[]+)|\[(?P<index>\d+)\]|\["(?P<key>(?:[^"\\]|\\.)*)"\]')
_ESCAPE = re.compile(r"\\(.)")
_PLAIN_NAME = re.compile(r"[\w-]+")


def parse_path(text: str) -> PropertyPath:
    return tuple(map(_key_in, _PART.finditer(text)))


def format_path(path: PropertyPath) -> str:
    """Return the path as Pulumi writes it, such as `rules[0].labels["a.b"]`."""
    parts = (
        f".{key}"
        if isinstance(key, str) and _PLAIN_NAME.fullmatch(key)
        else json.dumps([key], ensure_ascii=False)
        for key in path
    )
    return "".join(parts).removeprefix(".")


def overlap(one: PropertyPath, other: PropertyPath) -> bool:
    """Tell whether one path leads to the other, or both are the same."""
    return all(str(mine) == str(theirs) for mine, theirs in zip(one, other, strict=False))


def visible_part(path: str, step: Event) -> str:
    """Return the path's first name, and each further part that the step's own values show."""
    states = (step.get(side) or {} for side in ("old", "new"))
    values = [state.get(group) for state in states for group in ("inputs", "outputs")]
    end = 0
    while (part := _PART.match(path, end)) and not any(map(is_secret, values)):
        values = [inner for value in values for inner in _entry(value, str(_key_in(part)))]
        if end and not values:
            break
        end = part.end()
    return path[:end]


def with_visible_paths(step: Event) -> Event:
    """Return a copy of the step in which each path is cut to its visible part."""
    copy = dict(step)
    for field in ("diffs", "keys"):
        if paths := step.get(field):
            copy[field] = [visible_part(path, step) for path in paths]
    if details := step.get("detailedDiff"):
        copy["detailedDiff"] = {visible_part(path, step): kind for path, kind in details.items()}
    return copy


def _key_in(part: re.Match[str]) -> str | int:
    if part["index"]:
        return int(part["index"])
    return part["name"] or _ESCAPE.sub(r"\1", part["key"])


def _entry(value: Any, key: str) -> list[Any]:
    """Return a list with the value's entry for this key, or an empty list."""
    if isinstance(value, list) and key.isdecimal():
        return value[int(key) : int(key) + 1]
    return [value[key]] if isinstance(value, dict) and key in value else []
