"""Finds what the API server would refuse in a Stack, or the manager would stall it for."""

from collections.abc import Iterator

import orjson

from controllers.api import stack as api
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import InPod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.source import IN_POD, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import InvalidSpec, build_pod
from controllers.stack.spec.source_checks import kind_problem
from controllers.stack.spec.validation import check_spec
from controllers.stack.spec.warnings import warnings_for
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic
from fileserver.programs import body_of
from fileserver.suggestions import dotted, unknown_key
from flumi.manifests.envelope import text_entries
from flumi.manifests.schema_check import TYPE_ADVICE, SchemaCheck
from kube.codec import compact_json, decode
from kube.objects import Json, ObjectKey
from kube.pod_fields import WrongType, refused_fields

_WORKSPACE = ("spec", "workspaceTemplate", "spec")
_ANY_SOURCE = Source("", "", "")
_ANY_MANAGER = PodSettings("flumi", "IfNotPresent", {}, "", ObjectKey("", ""), frozenset())


def check_stack(key: ObjectKey, obj: Json) -> KeyReport:
    """The object's metadata must have no problems."""
    try:
        body = decode(compact_json(body_of(obj)))
    except orjson.JSONEncodeError:
        return KeyReport([Diagnostic.about(("spec",), "is nested too deeply")])
    schema = SchemaCheck(body, api.StackSchema)
    report = KeyReport([*schema.unknown_keys(), *schema.problems], schema.warnings)
    if schema.problems:  # The manager's rules apply only to what the API server has accepted.
        return report
    in_pod = list(_pod_problems(body["spec"]))
    stack = _as_stored(key, obj, body)
    spec = check_spec(stack)  # This finds some unknown keys again. The linter drops the repeats.
    # The manager would only call the template malformed, and `in_pod` has the exact places.
    report.problems += (*in_pod, *_spec_problems(stack, spec, check_template=not in_pod))
    if isinstance(spec, StackSpec):
        report.warnings += warnings_for(spec, stack.origin)
    return report


def _spec_problems(
    stack: Stack, spec: StackSpec | list[Diagnostic], check_template: bool
) -> Iterator[Diagnostic]:
    if stack.source and (problem := kind_problem(stack.source.kind)):
        yield Diagnostic(("spec", "fluxSource", "sourceRef", "apiVersion"), problem)
    if isinstance(spec, list):
        yield from spec
    elif check_template:
        pod = build_pod(
            stack,
            spec,
            IN_POD if isinstance(stack.origin.place, InPod) else _ANY_SOURCE,
            _ANY_MANAGER,
        )
        if isinstance(pod, InvalidSpec):
            yield Diagnostic(_WORKSPACE[:2], pod.message)


def _as_stored(key: ObjectKey, obj: Json, body: Json) -> Stack:
    if not obj["metadata"].get("namespace"):
        # A tool such as kustomize may set it later, so any Secret's namespace may be the right one.
        for field in ("envRefs", "secretsRef", "gitAuth"):
            _drop_namespaces(body["spec"].get(field))
    metadata = {field: text_entries(obj, field) for field in ("labels", "annotations")}
    assigned = {"uid": "", "resourceVersion": "1", "generation": 1}
    return Stack.from_object(body | {"metadata": metadata | key._asdict() | assigned})


def _drop_namespaces(references: object) -> None:
    for key, inner in references.items() if isinstance(references, dict) else ():
        if key == "secret" and isinstance(inner, dict):
            inner.pop("namespace", None)
        _drop_namespaces(inner)


def _pod_problems(spec: Json) -> Iterator[Diagnostic]:
    """The API server would refuse the workspace pod for these."""
    workspace = spec.get("workspaceTemplate", {}).get("spec", {})
    container = {key: workspace[key] for key in workspace.keys() & {"env", "envFrom", "resources"}}
    pod = workspace.get("podTemplate", {}).get("spec")
    for found in (
        *refused_fields(container, "V1Container", _WORKSPACE),
        *refused_fields(pod, "V1PodSpec", (*_WORKSPACE, "podTemplate", "spec")),
    ):
        if isinstance(found, WrongType):
            yield Diagnostic.about(found.keys, TYPE_ADVICE[found.wanted])
        else:
            key, place = found.keys[-1], dotted(found.keys[:-1])
            advice = "check its indentation, or remove it"
            yield Diagnostic(found.keys, unknown_key(key, place, found.known, advice))
