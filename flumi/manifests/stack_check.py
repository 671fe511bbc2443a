"""Finds what the API server would refuse in a Stack, or the manager would stall it for."""

from collections.abc import Iterator

from controllers.api import stack as api
from controllers.stack.spec.lint import lint_stack
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic
from fileserver.suggestions import dotted, unknown_key
from flumi.manifests.envelope import text_entries
from flumi.manifests.schema_check import TYPE_ADVICE, SchemaCheck
from kube.objects import Json, ObjectKey
from kube.pod_fields import WrongType, refused_fields

_WORKSPACE = ("spec", "workspaceTemplate", "spec")


def check_stack(key: ObjectKey, obj: Json) -> KeyReport:
    """Return the problems and warnings of a Stack whose metadata has no problems."""
    schema = SchemaCheck(obj, api.StackSchema)
    report = KeyReport([*schema.unknown_keys(), *schema.problems], schema.warnings)
    if schema.problems:  # The manager's rules apply only to what the API server has accepted.
        return report
    body = schema.body
    in_pod = list(_pod_problems(body["spec"]))
    # The manager would only call the template malformed, and `in_pod` has the exact places.
    # It finds some unknown keys again, and the linter drops those repeats.
    by_manager = lint_stack(_as_stored(key, obj, body), check_pod=not in_pod)
    report.problems += (*in_pod, *by_manager.problems)
    report.warnings += by_manager.warnings
    return report


def _as_stored(key: ObjectKey, obj: Json, body: Json) -> Json:
    if not obj["metadata"].get("namespace"):
        # A tool such as kustomize may set it later, so any Secret's namespace may be the right one.
        for field in ("envRefs", "secretsRef", "gitAuth"):
            _drop_namespaces(body["spec"].get(field))
    metadata = {field: text_entries(obj, field) for field in ("labels", "annotations")}
    assigned = {"uid": "", "resourceVersion": "1", "generation": 1}
    return body | {"metadata": metadata | key._asdict() | assigned}


def _drop_namespaces(references: object) -> None:
    for key, inner in references.items() if isinstance(references, dict) else ():
        if key == "secret" and isinstance(inner, dict):
            inner.pop("namespace", None)
        _drop_namespaces(inner)


def _pod_problems(spec: Json) -> Iterator[Diagnostic]:
    """Yield what the API server would refuse in the workspace pod."""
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
            key = found.keys[-1]
            place = dotted(found.keys[:-1])
            advice = "check its indentation, or remove it"
            yield Diagnostic(found.keys, unknown_key(key, place, found.known, advice))
