"""Finds the values that a step changes. If one side of a change is secret, both count as secret.

The old side may be the same credential before its rotation, which the agent no longer knows.
"""

import json
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from agent.engine.changes.alignment import aligned
from agent.engine.changes.paths import PropertyPath, overlap
from agent.engine.changes.values import UNKNOWN_VALUE, VOLATILE_VALUE, is_secret, json_in
from agent.redaction import Redactor
from agent.redaction.names import is_credential_property


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT

_DYNAMIC_PROVIDER = "__provider"
"""This input has a dynamic provider's code, in a form that nobody can read."""


class Place(NamedTuple):
    path: PropertyPath = ()
    json_path: PropertyPath | None = None
    """The place within the JSON that the text at `path` holds."""

    def at(self, key: str | int) -> "Place":
        if self.json_path is None:
            return Place((*self.path, key))
        return Place(self.path, (*self.json_path, key))

    @property
    def is_for_credential(self) -> bool:
        """Tell whether the nearest name is a credential's, or an outer one means several."""
        names = [key for key in (*self.path, *(self.json_path or ())) if isinstance(key, str)]
        is_among_several = any(name.lower().endswith("credentials") for name in names)
        return is_among_several or is_credential_property(names[-1])


class Difference(NamedTuple):
    place: Place
    old: Any
    new: Any
    is_secret: bool = False
    is_reformatted: bool = False
    """Both texts hold the same JSON."""


class Comparison:
    def __init__(self, redactor: Redactor, named: tuple[PropertyPath, ...]) -> None:
        self._redactor = redactor
        self._named = named

    def of_properties(self, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Difference]:
        """Yield the differences. Like Pulumi, show no value whose name starts with "__"."""
        for key in sorted(old.keys() | new.keys()):
            sides = (old.get(key, ABSENT), new.get(key, ABSENT))
            if key.startswith("__"):
                if key == _DYNAMIC_PROVIDER and ABSENT not in sides and sides[0] != sides[1]:
                    yield Difference(Place((key,)), ABSENT, ABSENT)
            elif not self._has_secret(key):
                yield from self._compare(Place((key,)), *sides)
            elif sides[0] != sides[1]:
                yield Difference(Place((self._redactor.text(key),)), *sides, is_secret=True)

    def _compare(self, place: Place, old: Any, new: Any) -> Iterator[Difference]:
        if is_secret(old) and is_secret(new):
            # Without their plaintexts, only the provider can tell whether they differ.
            if old != new or ("value" not in new and self._is_named(place)):
                yield Difference(place, old, new, is_secret=True)
        elif old == new and repr(old) == repr(new):  # To Python, 1 equals true.
            if _has_entries(old) and self._is_named(place) and not self._hides(place, old):
                yield from self._compare_entries(place, old, new)
        elif self._hides(place, old) or self._hides(place, new):
            yield Difference(place, old, new, is_secret=True)
        elif _has_entries(old) or _has_entries(new):
            yield from self._compare_entries(place, old, new)
        elif json_in(old) or json_in(new):
            yield from self._compare_json(place, old, new)
        else:
            yield Difference(place, old, new)

    def _compare_json(self, place: Place, old: Any, new: Any) -> Iterator[Difference]:
        within = place._replace(json_path=place.json_path or ())
        found = list(self._compare(within, json_in(old) or old, json_in(new) or new))
        yield from found or [Difference(place, old, new, is_reformatted=True)]

    def _compare_entries(self, place: Place, old: Any, new: Any) -> Iterator[Difference]:
        if isinstance(old, dict) and isinstance(new, dict):
            for key in sorted(old.keys() | new.keys()):
                yield from self._compare(place.at(key), old.get(key, ABSENT), new.get(key, ABSENT))
        elif isinstance(old, list) and isinstance(new, list):
            for left, right in aligned(_fingerprints(old), _fingerprints(new)):
                index = right if right is not None else left or 0
                before = ABSENT if left is None else old[left]
                after = ABSENT if right is None else new[right]
                yield from self._compare(place.at(index), before, after)
        elif new is ABSENT or new in (UNKNOWN_VALUE, VOLATILE_VALUE):
            for key, inner in _entries(old):
                yield from self._compare(place.at(key), inner, new)
        elif old is ABSENT:
            for key, inner in _entries(new):
                yield from self._compare(place.at(key), ABSENT, inner)
        else:  # The value changes its type.
            yield from self._compare(place, old, ABSENT)
            yield from self._compare(place, ABSENT, new)

    def _is_named(self, place: Place) -> bool:
        return any(overlap(place.path, path) for path in self._named)

    def _hides(self, place: Place, value: Any) -> bool:
        """Tell whether the value is secret. One secret key makes its whole map secret."""
        if isinstance(value, dict):
            return is_secret(value) or any(map(self._has_secret, value))
        if type(value) not in (str, int, float) or value in ("", UNKNOWN_VALUE):
            return False
        return place.is_for_credential or self._has_secret(str(value))

    def _has_secret(self, text: str) -> bool:
        return self._redactor.text(text) != text


def _has_entries(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _entries(value: dict[str, Any] | list[Any]) -> list[tuple[Any, Any]]:
    if isinstance(value, list):
        return list(enumerate(value))
    return sorted(value.items())


def _fingerprints(entries: list[Any]) -> list[str]:
    """Return a text for each entry. All secrets look alike, since not all are known."""

    def without_plaintext(node: dict[str, Any]) -> Any:
        return None if is_secret(node) else sorted(node.items())

    return [repr(json.loads(json.dumps(each), object_hook=without_plaintext)) for each in entries]
