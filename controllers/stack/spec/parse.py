"""Parses a Stack's spec as far as it can be read, and lists its problems."""

from typing import NamedTuple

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


class ParsedSpec(NamedTuple):
    fields: StackSpec
    """A field that is malformed is unset here."""
    origin: Origin
    problems: list[Diagnostic]
    json: bytes
    """This is empty if the spec is nested too deeply to encode."""
    size: int
    """The bytes of the spec and the metadata."""


def parse_spec(obj: Json) -> ParsedSpec:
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
        problems = malformed
    else:
        problems = problems_in(fields, origin, key, is_deleted="deletionTimestamp" in metadata)
    return ParsedSpec(fields, origin, problems, json, size)


def readable_fields(given: Json) -> tuple[StackSpec, list[Diagnostic]]:
    """Leave out each malformed field, and say where it is malformed. Another CRD may allow one."""
    try:
        return StackSpec.model_validate(given), []
    except ValidationError as error:  # The error's own text may quote secret values.
        places = [tuple(map(str, problem["loc"])) for problem in error.errors()]
    malformed = {place[0] for place in places}
    readable = {name: value for name, value in given.items() if name not in malformed}
    # `stack` is the one required field, so the model needs a stand-in for it.
    fields = StackSpec.model_validate({"stack": "-"} | readable)
    fields.stack = readable.get("stack", "")
    problems = [Diagnostic.about((*SPEC, *place), "is missing or malformed") for place in places]
    return fields, problems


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
