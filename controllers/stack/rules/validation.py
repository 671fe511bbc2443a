"""Reads a Stack's spec, and refuses one that asks for something that flumi would ignore."""

import re
from collections.abc import Iterator
from typing import Any

import orjson
from pydantic import ValidationError

from agent.nesting import nesting_depth
from controllers.api.stack_spec import ConfigMapKey, Named, ResourceRef, SecretKey, StackSpec
from controllers.stack.record import Stack
from controllers.stack.rules import size
from controllers.stack.workspace.pod_spec import InvalidSpec
from fileserver.errors import Diagnostic, KeyPath
from fileserver.language import keys_of
from fileserver.suggestions import dotted, unknown_key
from kube.durations import seconds
from kube.objects import ObjectKey
from kube.schema import Model

_UNSUPPORTED = "Not supported: "
_DATA_KEY = re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}")
_MAX_CONFIG_DEPTH = 30  # Protobuf reads at most 100 nested messages, and a level takes three.
_PROBLEMS_SHOWN = 5
# A destroy needs no source, so a Stack that another operator deployed from git can be deleted.
_ABOUT_THE_SOURCE = re.compile(r"spec\.(projectRepo|repoDir|branch|commit|shallow|gitAuth)")

_SPEC = ("spec",)


def parse_spec(stack: Stack) -> StackSpec | InvalidSpec:
    checked = check_spec(stack)
    if isinstance(checked, StackSpec):
        return checked
    return InvalidSpec("; ".join(problem.text for problem in checked[:_PROBLEMS_SHOWN]))


def check_spec(stack: Stack) -> StackSpec | list[Diagnostic]:
    """Return the spec, or else its problems."""
    if not stack.spec_json:
        return [Diagnostic.about(_SPEC, "is nested too deeply")]
    if too_large := size.problem_of(stack):
        return [Diagnostic(_SPEC, too_large)]
    try:
        spec = StackSpec.model_validate(orjson.loads(stack.spec_json))
    except ValidationError as error:  # The error's own text may quote secret values.
        places = ((*_SPEC, *map(str, problem["loc"])) for problem in error.errors())
        return [Diagnostic.about(place, "is missing or malformed") for place in places]
    problems = [*_in_fields(_SPEC, spec, stack.key.namespace), *_in_durations(spec)]
    if nesting_depth(spec.config) > _MAX_CONFIG_DEPTH:
        too_deep = f"is nested more than {_MAX_CONFIG_DEPTH} levels deep"
        problems.append(Diagnostic.about((*_SPEC, "config"), too_deep))
    if stack.deleted_at and not spec.destroy_runs_program:
        problems = [problem for problem in problems if not _ABOUT_THE_SOURCE.match(problem.text)]
    elif not problems:
        problems = [*_in_source(spec), *_in_numbers((*_SPEC, "config"), spec.config)]
    return problems or spec


def _in_fields(keys: KeyPath, node: Any, namespace: str) -> Iterator[Diagnostic]:
    if isinstance(node, Model):
        yield from _in_object(keys, node, namespace)
    elif isinstance(node, dict | list):
        for key, inner in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(inner, Model):
                yield from _in_object((*keys, str(key)), inner, namespace)


def _in_object(keys: KeyPath, node: Model, namespace: str) -> Iterator[Diagnostic]:
    for key in node.model_extra or ():
        yield Diagnostic((*keys, key), unknown_key(key, dotted(keys), keys_of(type(node))))
    for name, field in type(node).model_fields.items():
        value, place = getattr(node, name), (*keys, field.alias or name)
        if not (field.description or "").startswith(_UNSUPPORTED):
            yield from _in_fields(place, value, namespace)
        elif value:
            alternative = (field.description or "").removeprefix(_UNSUPPORTED).rstrip(".")
            yield Diagnostic.about(place, f"is not supported: {alternative}")
    yield from _in_reference(keys, node, namespace)


def _in_reference(keys: KeyPath, node: Model, namespace: str) -> Iterator[Diagnostic]:
    if isinstance(node, Named) and not ObjectKey(namespace, node.name).is_valid():
        advice = "use lowercase letters, digits, - and ."
        yield Diagnostic.about((*keys, "name"), f"is not a valid name: {advice}")
    if isinstance(node, SecretKey | ConfigMapKey) and not _DATA_KEY.fullmatch(node.key):
        yield Diagnostic.about(
            (*keys, "key"), "is not a valid key: use letters, digits, -, _ and ."
        )
    if isinstance(node, SecretKey) and node.namespace not in (None, "", namespace):
        advice = f"copy the Secret into {namespace}"
        yield Diagnostic.about((*keys, "namespace"), f"must be the Stack's own: {advice}")
    if isinstance(node, ResourceRef):
        companion = {"Secret": node.secret, "Literal": node.literal}
        if not companion.get(node.type) or all(companion.values()):
            wanted = "type Secret and a secret, or type Literal and a literal"
            yield Diagnostic.about(keys, f"must have {wanted}")


def _in_durations(spec: StackSpec) -> Iterator[Diagnostic]:
    durations: dict[KeyPath, str | None] = {(*_SPEC, "timeout"): spec.timeout}
    for index, prerequisite in enumerate(spec.prerequisites or ()):
        if prerequisite.requirement:
            keys = (*_SPEC, "prerequisites", str(index), "requirement", "succeededWithinDuration")
            durations[keys] = prerequisite.requirement.succeeded_within_duration
    for place, text in durations.items():
        try:
            if text and seconds(text) < 1:
                yield Diagnostic.about(place, "must be at least 1s")
        except ValueError:
            yield Diagnostic.about(place, "is not a duration such as 90s or 1h30m")


def _in_source(spec: StackSpec) -> Iterator[Diagnostic]:
    if bool(spec.program_ref) == bool(spec.flux_source):
        yield Diagnostic.about(_SPEC, "must have exactly one of programRef and fluxSource")


def _in_numbers(keys: KeyPath, value: Any) -> Iterator[Diagnostic]:
    """Numbers are sent to the agent as doubles, which cannot hold every integer."""
    if isinstance(value, int) and float(value) != value:
        cause = "has more digits than a floating-point number can keep: put it in quotes"
        yield Diagnostic.about(keys, cause)
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_numbers((*keys, str(key)), inner)
