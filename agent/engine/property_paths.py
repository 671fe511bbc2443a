"""Names the properties that a step changes. A path ends at its first secret part.

A provider names a changed entry by its key, even in a map that is secret as a whole. Pulumi hides
such a map in the event's values, but not in its paths.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from agent.engine.event_log import Event
from agent.redaction import MASK

# A part is a name after a dot, an index in brackets, or a quoted key in brackets.
_PART = re.compile(r'\.?(?P<name>[^.\[]+)|\[(?P<index>\d+)\]|\["(?P<key>(?:[^"\\]|\\.)*)"\]')
_ESCAPE = re.compile(r"\\(.)")
# Pulumi marks secrets, assets and resource references with this key. Its value gives the kind.
SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"


def changed_properties(step: Event) -> tuple[str, ...]:
    """Return the visible paths of the properties that the step changes, in sorted order."""
    named = step.get("detailedDiff") or step.get("diffs") or step.get("keys")
    if named or step["op"] != "update":
        return tuple(sorted({visible_part(path, step) for path in named or ()}))
    # Some providers name no properties, and a refresh may find a change in the outputs alone.
    old = _properties_of(step["old"])
    new = _properties_of(step["new"])
    return tuple(sorted(key for key in new if old.get(key) != new[key]))


def visible_part(path: str, step: Event) -> str:
    """Return the path's first name, and each further part that the step's own values show."""
    states = (step.get(side) or {} for side in ("old", "new"))
    values = [state.get(group) for state in states for group in ("inputs", "outputs")]
    end = 0
    while (part := _PART.match(path, end)) and not any(map(_is_secret, values)):
        values = [inner for value in values for inner in _entry(value, part)]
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


def masked_paths(paths: Iterable[str], mask: Callable[[str], str]) -> list[str]:
    """Mask the paths. If a secret is a key, end every path into that map at the map.

    Another key there may be the same secret before its rotation, which nothing can recognize.
    """
    paths = list(paths)
    secret_maps = {_map_with_secret_key(path, mask) for path in paths} - {""}

    def shortened(path: str) -> str:
        starts = (path[: part.end()] for part in _PART.finditer(path))
        return next((start for start in starts if start in secret_maps), path)

    return list(dict.fromkeys(mask(shortened(path)) for path in paths))


def _properties_of(state: Event) -> Event:
    return {**(state.get("outputs") or {}), **(state.get("inputs") or {})}


def _map_with_secret_key(path: str, mask: Callable[[str], str]) -> str:
    """Return the path up to its first part with a secret, or "" if no part has one."""
    if (masked := mask(path)) == path:
        return ""
    clear = len(masked.partition(MASK)[0])
    ends = (part.end() for part in _PART.finditer(path) if part.end() <= clear)
    return path[: max(ends, default=0)]


def _entry(value: Any, part: re.Match[str]) -> list[Any]:
    """Return a list with the value's entry for this part, or an empty list."""
    key = part["name"] or part["index"] or _ESCAPE.sub(r"\1", part["key"])
    if isinstance(value, list) and key.isdecimal():
        return value[int(key) : int(key) + 1]
    return [value[key]] if isinstance(value, dict) and key in value else []


def _is_secret(value: Any) -> bool:
    return isinstance(value, dict) and value.get(SIGNATURE_KEY) == SECRET_SIGNATURE
