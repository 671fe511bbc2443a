"""Finds what the API server would refuse in a Stack, or the manager would stall it for."""

from collections.abc import Iterator

import orjson

from controllers.api import stack as api
from controllers.stack.record import Stack
from controllers.stack.rules.validation import check_spec
from controllers.stack.workspace.pod_spec import InvalidSpec, PodSettings, build_pod
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic
from fileserver.programs import body_of
from fileserver.suggestions import dotted, near_miss, unknown_key
from flumi.manifests.envelope import text_entries
from flumi.manifests.schema_check import SchemaCheck
from kube.codec import compact_json, decode
from kube.objects import Json, ObjectKey
from kube.pod_fields import UnknownField, unknown_fields

_WORKSPACE = ("spec", "workspaceTemplate", "spec")
_ANY_PROJECT = api.ProjectInfo("any", "yaml")
_ANY_MANAGER = PodSettings("flumi", "IfNotPresent", {}, "", ObjectKey("", ""), frozenset())


def check_stack(key: ObjectKey, obj: Json) -> KeyReport:
    """The object's metadata must have no problems."""
    try:
        body = decode(compact_json(body_of(obj)))
    except orjson.JSONEncodeError:
        return KeyReport([Diagnostic.about(("spec",), "is nested too deeply")])
    schema = SchemaCheck(body, api.Stack)
    report = KeyReport([*schema.unknown_keys(), *schema.problems], schema.warnings)
    if schema.problems:  # The manager's rules apply only to what the API server has accepted.
        return report
    stack = _as_stored(key, obj, body)
    spec = check_spec(stack)
    if isinstance(spec, list):
        # A tool such as kustomize may set the namespace later.
        later = () if obj["metadata"].get("namespace") else ("secret", "namespace")
        report.problems += (problem for problem in spec if problem.keys[-2:] != later)
    elif isinstance(pod := build_pod(stack, spec, _ANY_PROJECT, _ANY_MANAGER), InvalidSpec):
        report.problems.append(Diagnostic(_WORKSPACE[:2], pod.message))
    for keys, known in _unknown_pod_fields(body["spec"]):
        # Any other key may come from a Kubernetes that is newer than flumi.
        found = report.problems if near_miss(keys[-1], known) else report.warnings
        found.append(Diagnostic(keys, unknown_key(keys[-1], dotted(keys[:-1]), known)))
    return report


def _as_stored(key: ObjectKey, obj: Json, body: Json) -> Stack:
    metadata = {field: text_entries(obj, field) for field in ("labels", "annotations")}
    assigned = {"uid": "", "resourceVersion": "1", "generation": 1}
    return Stack.from_object(body | {"metadata": metadata | key._asdict() | assigned})


def _unknown_pod_fields(spec: Json) -> Iterator[UnknownField]:
    """The API server would refuse the workspace pod for these."""
    workspace = spec.get("workspaceTemplate", {}).get("spec", {})
    container = {key: workspace[key] for key in workspace.keys() & {"env", "envFrom", "resources"}}
    yield from unknown_fields(container, "V1Container", _WORKSPACE)
    pod = workspace.get("podTemplate", {}).get("spec")
    yield from unknown_fields(pod, "V1PodSpec", (*_WORKSPACE, "podTemplate", "spec"))
