"""Validates and prunes an object by its CRD's schema, as the API server does."""

from functools import cache
from typing import Any

import orjson
from pydantic import BaseModel

from fileserver.errors import Diagnostic, KeyPath
from fileserver.programs import body_of
from fileserver.suggestions import dotted, unknown_key
from kube.codec import compact_json, decode
from kube.objects import Json
from kube.schema import root_schema

TYPE_ADVICE: dict[type, str] = {
    dict: "must be a map",
    list: "must be a list",
    str: "must be text: put it in quotes",
    bool: "must be true or false",
    int: "must be a whole number",
}
_TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
_INT64 = 2**63

_schema_of = cache(root_schema)


class SchemaCheck:
    """The result of checking an object, apart from its kind and metadata."""

    def __init__(self, obj: Json, model: type[BaseModel]) -> None:
        self.problems: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self._unknown: list[tuple[KeyPath, str, Json]] = []
        self.body: Json = {}
        """A copy of the checked part, without the empty keys that the API server drops."""
        try:
            self.body = decode(compact_json(body_of(obj)))
        except orjson.JSONEncodeError:
            self.problems.append(Diagnostic.about(("spec",), "is nested too deeply"))
        else:
            self._visit(self.body, _schema_of(model), ())

    def unknown_keys(self) -> list[Diagnostic]:
        diagnostics = []
        for keys, key, known in self._unknown:
            place = dotted(keys) if keys else "the object"
            diagnostics.append(Diagnostic((*keys, key), unknown_key(key, place, known)))
        return diagnostics

    def _visit(self, value: Any, schema: Json, keys: KeyPath) -> None:
        if "type" not in schema or (value is None and schema.get("nullable")):
            return
        if problem := _problem_of(value, schema):
            self.problems.append(Diagnostic.about(keys, problem))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._visit(item, schema["items"], (*keys, str(index)))
        elif isinstance(value, dict):
            self._visit_fields(value, schema, keys)

    def _visit_fields(self, fields: Json, schema: Json, keys: KeyPath) -> None:
        known = schema.get("properties", {})
        any_other = schema.get("additionalProperties")
        for key, value in list(fields.items()):
            inner = known.get(key, any_other)
            if not inner:
                self._unknown.append((keys, key, known))
            elif value is None and not inner.get("nullable"):
                del fields[key]
                self.warnings.append(Diagnostic.about((*keys, key), "has no value, and is dropped"))
            else:
                self._visit(value, inner, (*keys, key))
        for key in schema.get("required", ()):
            if key not in fields:
                self.problems.append(Diagnostic.about((*keys, key), "is missing"))


def _problem_of(value: Any, schema: Json) -> str | None:
    kind = _TYPES[schema["type"]]
    if type(value) is not kind:
        return TYPE_ADVICE[kind]
    if "enum" in schema and value not in schema["enum"]:
        return f"must be {' or '.join(schema['enum'])}"
    if isinstance(value, str) and len(value) < schema.get("minLength", 0):
        return "is empty"
    if isinstance(value, str) and len(value) > schema.get("maxLength", len(value)):
        return f"has more than {schema['maxLength']} characters"
    if kind is int:
        lowest = schema.get("minimum", -_INT64)
        highest = schema.get("maximum", _INT64 - 1)
        return None if lowest <= value <= highest else f"must be from {lowest} to {highest}"
    return None
