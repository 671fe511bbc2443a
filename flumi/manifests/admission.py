"""Validates and prunes a Program as the API server does, so that the digest matches a cluster's."""

from collections.abc import Iterator
from typing import Any

from controllers.api.program import ProgramSchema
from fileserver.checks import check_keys
from fileserver.errors import Diagnostic, InvalidProgram, KeyPath
from fileserver.render import RenderedArtifact, render
from flumi.manifests.schema_check import SchemaCheck
from kube.codec import compact_json
from kube.objects import Json

MAX_OBJECT_BYTES = 3 * 2**19
_CLIENT_SIDE_BYTES = 2**18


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
    admission = SchemaCheck(body, ProgramSchema)
    stored = admission.body
    report = check_keys(stored)
    if problems := admission.problems + report.problems:
        raise InvalidProgram(problems)
    warnings = admission.warnings + report.warnings
    if len(encoded) > _CLIENT_SIDE_BYTES:
        warnings.append(
            Diagnostic(("program",), "a Program of over 256 KB needs kubectl apply --server-side")
        )
    if b":null" in encoded:
        advice = "without --server-side, kubectl apply drops it, which changes the digest"
        for keys in _nulls_in(stored, ()):
            warnings.append(Diagnostic.about(keys, f"is null: {advice}"))
    return render(name, stored), warnings


def as_admitted(body: Json) -> Json:
    """Return the body of a valid Program as the API server would store it."""
    stored: Json = SchemaCheck(body, ProgramSchema).body
    return stored


def _nulls_in(node: Any, keys: KeyPath) -> Iterator[KeyPath]:
    if not isinstance(node, dict):
        return
    for key, value in node.items():
        if value is None:
            yield (*keys, key)
        else:
            yield from _nulls_in(value, (*keys, key))
