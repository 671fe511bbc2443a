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
from fileserver.language import keys_of
from fileserver.suggestions import child_path, quoted, unknown_key
from kube.durations import seconds
from kube.objects import ObjectKey
from kube.schema import Model

_UNSUPPORTED = "Not supported: "
_DATA_KEY = re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}")
_MAX_CONFIG_DEPTH = 30  # Protobuf reads at most 100 nested messages, and a level takes three.
# A destroy needs no source, so a Stack that another operator deployed from git can be deleted.
_ABOUT_THE_SOURCE = re.compile(r"spec\.(projectRepo|repoDir|branch|commit|shallow|gitAuth)")


def parse_spec(stack: Stack) -> StackSpec | InvalidSpec:
    if not stack.spec_json:
        return _invalid(["spec is nested too deeply"])
    if problem := size.problem_of(stack):
        return _invalid([problem])
    try:
        spec = StackSpec.model_validate(orjson.loads(stack.spec_json))
    except ValidationError as error:  # The error's own text may quote secret values.
        places = (".".join(map(str, problem["loc"])) for problem in error.errors())
        return _invalid([f"spec.{place} is missing or malformed" for place in places])
    problems = [*_in_fields("spec", spec, stack.key.namespace), *_in_durations(spec)]
    if nesting_depth(spec.config) > _MAX_CONFIG_DEPTH:
        problems.append(f"spec.config is nested more than {_MAX_CONFIG_DEPTH} levels deep")
    if stack.deleted_at and not spec.destroy_runs_program:
        problems = [problem for problem in problems if not _ABOUT_THE_SOURCE.match(problem)]
    elif not problems:
        problems = [*_in_source(spec), *_in_numbers("spec.config", spec.config)]
    return _invalid(problems) if problems else spec


def _invalid(problems: list[str]) -> InvalidSpec:
    return InvalidSpec("; ".join(problems[:5]))


def _in_fields(path: str, node: Any, namespace: str) -> Iterator[str]:
    if isinstance(node, Model):
        yield from _in_object(path, node, namespace)
    elif isinstance(node, dict | list):
        for key, inner in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(inner, Model):
                yield from _in_object(child_path(path, str(key)), inner, namespace)


def _in_object(path: str, node: Model, namespace: str) -> Iterator[str]:
    for key in node.model_extra or ():
        yield unknown_key(key, path, keys_of(type(node)))
    for name, field in type(node).model_fields.items():
        value, place = getattr(node, name), f"{path}.{field.alias}"
        if not (field.description or "").startswith(_UNSUPPORTED):
            yield from _in_fields(place, value, namespace)
        elif value:
            alternative = (field.description or "").removeprefix(_UNSUPPORTED).rstrip(".")
            yield f"{place} is not supported: {alternative}"
    if isinstance(node, Named) and not ObjectKey(namespace, node.name).is_valid():
        yield f"{path}.name is not a valid name: use lowercase letters, digits, - and ."
    if isinstance(node, SecretKey | ConfigMapKey) and not _DATA_KEY.fullmatch(node.key):
        yield f"{path}.key is not a valid key: use letters, digits, -, _ and ."
    if isinstance(node, SecretKey) and node.namespace not in (None, "", namespace):
        yield f"{path}.namespace must be the Stack's own: copy the Secret into {namespace}"
    if isinstance(node, ResourceRef):
        companion = {"Secret": node.secret, "Literal": node.literal}
        if not companion.get(node.type) or all(companion.values()):
            yield f"{path} must have type Secret and a secret, or type Literal and a literal"


def _in_durations(spec: StackSpec) -> Iterator[str]:
    durations = {"spec.timeout": spec.timeout} | {
        f"succeededWithinDuration of {quoted(p.name)}": p.requirement.succeeded_within_duration
        for p in spec.prerequisites or ()
        if p.requirement
    }
    for place, text in durations.items():
        try:
            if text and seconds(text) < 1:
                yield f"{place} must be at least 1s"
        except ValueError:
            yield f"{place} is not a duration such as 90s or 1h30m"


def _in_source(spec: StackSpec) -> Iterator[str]:
    if bool(spec.program_ref) == bool(spec.flux_source):
        yield "spec must have exactly one of programRef and fluxSource"


def _in_numbers(path: str, value: Any) -> Iterator[str]:
    """Numbers are sent to the agent as doubles, which cannot hold every integer."""
    if isinstance(value, int) and float(value) != value:
        yield f"{path} has more digits than a floating-point number can keep: put it in quotes"
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_numbers(child_path(path, str(key)), inner)
