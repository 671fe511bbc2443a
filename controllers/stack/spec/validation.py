"""Finds where a spec asks for something that flumi would ignore or cannot do."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from agent.nesting import nesting_depth
from controllers.api.references import ConfigMapKey, Named, ResourceRef, SecretKey, StackOutput
from controllers.api.stack_spec import DownloadCache, PolicyPack, StackSpec
from controllers.stack.model.origin import Origin
from controllers.stack.model.spec import MAX_CONFIG_DEPTH
from controllers.stack.spec.origin import TEMPLATE
from controllers.stack.spec.pull_requests import pull_request_problems
from controllers.stack.spec.source_checks import source_problems
from controllers.stack.spec.windows import window_problems
from fileserver.errors import Diagnostic, KeyPath
from fileserver.language import keys_of
from fileserver.suggestions import dotted, unknown_key
from kube.durations import seconds
from kube.objects import ObjectKey
from kube.quantities import QUANTITY, amount
from kube.schema import Model

SPEC = ("spec",)
SHORTEST_DRIFT_SECONDS = 60

_UNSUPPORTED = "Not supported: "
_DATA_KEY = re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}")
_ABOUT_THE_SOURCE = re.compile(r"spec\.(gitAuth|pullRequests|workspaceTemplate\.spec\.git)\b")
_INSTEAD_OF_A_TYPE = (
    "use spec.preview or spec.destroyOnFinalize. For a refresh that deploys nothing, run"
    " `flumi pulumi NAME -- refresh --yes`"
)


def problems_in(
    spec: StackSpec, origin: Origin, stack: ObjectKey, *, is_deleted: bool
) -> Iterator[Diagnostic]:
    """Yield the problems. Each is looked for only when it is asked for, since some are costly."""
    in_form = chain(
        _in_fields(SPEC, spec, stack.namespace),
        _in_durations(spec),
        _in_run_options(spec, stack.name),
        _in_template_stacks(spec),
        _in_drift_interval(spec),
        _in_config_depth(spec),
        window_problems(spec),
    )
    if is_deleted and not spec.always_runs_program:
        # A destroy can do without its source, so a mistake there does not block the deletion.
        yield from (each for each in in_form if not _ABOUT_THE_SOURCE.match(dotted(each.keys)))
    elif first := next(in_form, None):
        yield first
        yield from in_form
    else:
        yield from source_problems(spec, origin)
        yield from pull_request_problems(spec, origin, stack.namespace)
        yield from _in_numbers((*SPEC, "config"), spec.config)


def duration_in(text: str) -> float | None:
    """Return the seconds of a duration such as 1h30m, or None if the text is not one."""
    try:
        return seconds(text)
    except ValueError:
        return None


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
        value = getattr(node, name)
        if not value:
            continue
        place = (*keys, field.alias or name)
        if not (field.description or "").startswith(_UNSUPPORTED):
            yield from _in_fields(place, value, namespace)
        else:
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
    if isinstance(node, DownloadCache):
        if not ObjectKey(namespace, node.claim_name).is_valid():
            yield Diagnostic.about(
                (*keys, "claimName"), "is not the name of a claim in this namespace"
            )
        if node.max_size and not (
            QUANTITY.fullmatch(node.max_size) and 1 <= amount(node.max_size) < 2**63
        ):
            yield Diagnostic.about((*keys, "maxSize"), "is not a size such as 500Mi or 10Gi")
    if isinstance(node, PolicyPack) and (node.path.startswith("-") or set(node.path) & set(',"')):
        advice = "must not start with a dash, or have a comma or a quote"
        yield Diagnostic.about((*keys, "path"), advice)
    if isinstance(node, StackOutput):
        if not ObjectKey(namespace, node.stack).is_valid():
            yield Diagnostic.about((*keys, "stack"), "is not the name of a Stack in this namespace")
        if not _DATA_KEY.fullmatch(node.output):
            advice = "write it as status.outputs does, with _ for each other character"
            yield Diagnostic.about(
                (*keys, "output"), f"may have letters, digits, - _ and .: {advice}"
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
    durations: dict[KeyPath, str | None] = {(*SPEC, "timeout"): spec.timeout}
    for index, prerequisite in enumerate(spec.prerequisites or ()):
        if prerequisite.requirement:
            keys = (*SPEC, "prerequisites", str(index), "requirement", "succeededWithinDuration")
            durations[keys] = prerequisite.requirement.succeeded_within_duration
    for place, text in durations.items():
        if not text:
            continue
        duration = duration_in(text)
        if duration is None:
            yield Diagnostic.about(place, "is not a duration such as 90s or 1h30m")
        elif duration < 1:
            yield Diagnostic.about(place, "must be at least 1s")


def _in_drift_interval(spec: StackSpec) -> Iterator[Diagnostic]:
    if spec.drift_detection is None:
        return
    if (duration_in(spec.drift_detection.interval) or 0) < SHORTEST_DRIFT_SECONDS:
        keys = (*SPEC, "driftDetection", "interval")
        yield Diagnostic.about(keys, "must be a duration of at least 1m, such as 1h")


def _in_config_depth(spec: StackSpec) -> Iterator[Diagnostic]:
    if nesting_depth(spec.config) > MAX_CONFIG_DEPTH:
        too_deep = f"is nested more than {MAX_CONFIG_DEPTH} levels deep"
        yield Diagnostic.about((*SPEC, "config"), too_deep)


def _in_run_options(spec: StackSpec, name: str) -> Iterator[Diagnostic]:
    """Accept these fields only where they repeat what the Stack does anyway."""
    given = spec.run_options
    kind = "preview" if spec.preview else "up"
    for field, value, usual, advice in (
        ("type", given.type, kind, _INSTEAD_OF_A_TYPE),
        ("stackName", given.stack_name, spec.stack, "use spec.stack"),
        ("workspaceName", given.workspace_name, name, "a Stack runs only in its own workspace pod"),
    ):
        if value and value != usual:
            keys = (*SPEC, "updateTemplate", "spec", field)
            yield Diagnostic.about(keys, f"is not supported with this value: {advice}")


def _in_template_stacks(spec: StackSpec) -> Iterator[Diagnostic]:
    for index, each in enumerate(spec.workspace.stacks or ()):
        for position, entry in enumerate(each.config or ()):
            keys = (*SPEC, *TEMPLATE, "stacks", str(index), "config", str(position))
            found = entry.value_from
            places = [found.env, found.path] if found else []
            if sum(value is not None for value in (entry.value, *places)) != 1:
                yield Diagnostic.about(keys, "needs one of value, valueFrom.env and valueFrom.path")
            elif nesting_depth(entry.value) > MAX_CONFIG_DEPTH:
                yield Diagnostic.about(keys, f"is nested more than {MAX_CONFIG_DEPTH} levels deep")
            else:
                yield from _in_numbers((*keys, "value"), entry.value)


def _in_numbers(keys: KeyPath, value: Any) -> Iterator[Diagnostic]:
    """Find the integers that a double cannot hold, since the agent gets numbers as doubles."""
    if isinstance(value, int) and float(value) != value:
        cause = "has more digits than a floating-point number can keep: put it in quotes"
        yield Diagnostic.about(keys, cause)
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_numbers((*keys, str(key)), inner)
