"""Validates and prunes a Program as the API server does, so that the digest matches a cluster's."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from controllers.api.program import Program
from fileserver.checks import check_keys
from fileserver.errors import Diagnostic, InvalidProgram, KeyPath
from fileserver.render import RenderedArtifact, render
from fileserver.suggestions import dotted
from kube.codec import compact_json, decode
from kube.objects import Json
from kube.schema import root_schema

MAX_OBJECT_BYTES = 3 * 2**19
_CLIENT_SIDE_BYTES = 2**18
_TYPES = {
    "object": (dict, "a map"),
    "array": (list, "a list"),
    "string": (str, "text: put it in quotes"),
    "boolean": (bool, "true or false"),
}


def admit(name: str, body: Json) -> tuple[RenderedArtifact, list[Diagnostic]]:
    """Return the artifact that a cluster would serve, and any warnings.

    May raise InvalidProgram.
    """
    try:
        encoded = compact_json(body)
    except TypeError:
        raise InvalidProgram("the Program is nested too deeply") from None
    if len(encoded) > MAX_OBJECT_BYTES:
        raise InvalidProgram(
            f"the Program has {len(encoded):,} bytes, and the API server stores about 1.5 MB:"
            " use a Flux source"
        )
    admission, stored = _Admission(), decode(encoded)
    admission.visit(stored, _schema(), ())
    report = check_keys(stored)
    if problems := admission.problems + report.problems:
        raise InvalidProgram(problems)
    warnings = admission.warnings + report.warnings
    if len(encoded) > _CLIENT_SIDE_BYTES:
        warnings.append(
            Diagnostic((), "a Program of over 256 KB needs kubectl apply --server-side")
        )
    for keys in _nulls_in(stored, ()) if b":null" in encoded else ():
        advice = "without --server-side, kubectl apply drops it, which changes the digest"
        warnings.append(Diagnostic(keys, f"{dotted(keys)} is null: {advice}"))
    return render(name, stored), warnings


@cache
def _schema() -> Json:
    return root_schema(Program)


class _Admission:
    def __init__(self) -> None:
        self.problems: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def visit(self, value: Any, schema: Json, keys: KeyPath) -> None:
        if "type" not in schema or (value is None and schema.get("nullable")):
            return
        kind, description = _TYPES[schema["type"]]
        if type(value) is not kind:
            self._refuse(keys, f"must be {description}")
        elif isinstance(value, str) and len(value) < schema.get("minLength", 0):
            self._refuse(keys, "is empty")
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self.visit(item, schema["items"], (*keys, str(index)))
        elif isinstance(value, dict):
            self._visit_fields(value, schema, keys)

    def _visit_fields(self, fields: Json, schema: Json, keys: KeyPath) -> None:
        known, any_other = schema.get("properties", {}), schema.get("additionalProperties")
        for key, value in list(fields.items()):
            if inner := known.get(key, any_other):
                if value is None and not inner.get("nullable"):
                    del fields[key]
                    place = (*keys, key)
                    self.warnings.append(
                        Diagnostic(place, f"{dotted(place)} has no value, and is dropped")
                    )
                else:
                    self.visit(value, inner, (*keys, key))
        for key in schema.get("required", ()):
            if key not in fields:
                self._refuse((*keys, key), "is missing")

    def _refuse(self, keys: KeyPath, cause: str) -> None:
        self.problems.append(Diagnostic(keys, f"{dotted(keys)} {cause}"))


def _nulls_in(node: Any, keys: KeyPath) -> Iterator[KeyPath]:
    for key, value in node.items() if isinstance(node, dict) else ():
        yield from [(*keys, key)] if value is None else _nulls_in(value, (*keys, key))
