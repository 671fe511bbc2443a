"""Parses a Stack's spec as far as it can be read, and lists its problems."""

from collections import defaultdict
from itertools import islice
from typing import Any, NamedTuple

import orjson
from pydantic import ValidationError

from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import Origin
from controllers.stack.model.spec import MAX_STACK_BYTES
from controllers.stack.spec.origin import origin_in
from controllers.stack.spec.validation import SPEC, problems_in
from fileserver.errors import Diagnostic
from kube.codec import compact_json
from kube.objects import Json, ObjectKey

_Place = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""


class ParsedSpec(NamedTuple):
    fields: StackSpec
    """A value that is malformed is unset here."""
    origin: Origin
    problems: list[Diagnostic]
    json: bytes
    """This is empty if the spec is nested too deeply to encode."""
    size: int
    """The bytes of the spec and the metadata."""


def parse_spec(obj: Json, most_problems: int | None = None) -> ParsedSpec:
    """Parse the spec of a Stack object. This never fails, whatever the spec holds."""
    metadata = obj["metadata"]
    key = ObjectKey.of(obj)
    given = obj.get("spec") or {}
    fields, malformed = readable_fields(given)
    origin = origin_in(fields, key.namespace)
    json = _encoded(given)
    size = len(json) + len(compact_json(metadata | {"managedFields": None}))
    if not json:
        problems = [Diagnostic.about(SPEC, "is nested too deeply")]
    elif size > MAX_STACK_BYTES:
        problems = [_too_large(size)]
    elif malformed:
        problems = malformed[:most_problems]
    else:
        found = problems_in(fields, origin, key, is_deleted="deletionTimestamp" in metadata)
        problems = list(islice(found, most_problems))
    return ParsedSpec(fields, origin, problems, json, size)


def readable_fields(given: Json) -> tuple[StackSpec, list[Diagnostic]]:
    """Leave out each malformed value, and say where it is. Only another CRD allows one."""
    parsed = _validated(given)
    if isinstance(parsed, StackSpec):
        return parsed, []
    places = [(*SPEC, *map(str, place)) for place in parsed]
    # `stack` is the one field that cannot be left out, so the model gets a stand-in for it.
    name = "" if ("stack",) in parsed else given["stack"]
    readable = given | {"stack": "stand-in"}
    # Leaving a value out may leave its parent without a field that it needs.
    while not isinstance(parsed := _validated(readable), StackSpec):
        readable = _without(readable, parsed)
    parsed.stack = name
    return parsed, [Diagnostic.about(place, "is missing or malformed") for place in places]


def _validated(given: Json) -> StackSpec | list[_Place]:
    try:
        return StackSpec.model_validate(given)
    except ValidationError as error:  # The error's own text may quote secret values.
        return [problem["loc"] for problem in error.errors()]


def _without(node: Any, places: list[_Place]) -> Any:
    """Return a copy without the values at those places. An object that lacks a field goes too."""
    below: dict[str | int, list[_Place]] = defaultdict(list)
    for key, *rest in places:
        below[key].append(tuple(rest))
    kept = {}
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if key not in below:
            kept[key] = value
        elif all(place and _has(value, place[0]) for place in below[key]):
            kept[key] = _without(value, below[key])
    return kept if isinstance(node, dict) else list(kept.values())


def _has(node: object, key: str | int) -> bool:
    return isinstance(node, list) or (isinstance(node, dict) and key in node)


def _encoded(given: Json) -> bytes:
    try:
        return compact_json(given)
    except orjson.JSONEncodeError:
        return b""


def _too_large(size: int) -> Diagnostic:
    return Diagnostic(
        SPEC,
        f"the spec and metadata take {size} bytes, and more than {MAX_STACK_BYTES} leave no"
        " room for the status. Move large values to a ConfigMap, and use configRef",
    )
