"""Makes the JSON Schemas with which an editor checks and completes Programs and Stacks."""

from collections.abc import Sequence

from pydantic import BaseModel

from kube.objects import Json, Resource
from kube.schema import root_schema

_KUBERNETES_ONLY = ("nullable", "format", "x-kubernetes-preserve-unknown-fields")


def editor_schema(resource: Resource, model: type[BaseModel], versions: Sequence[str]) -> Json:
    crd = root_schema(model)
    crd["properties"] |= {
        "apiVersion": {"enum": [f"{resource.group}/{version}" for version in versions]},
        "kind": {"enum": [resource.kind]},
        "status": {"type": "object", "description": "The manager writes the status."},
    }
    crd["required"] = ["apiVersion", "kind", "metadata", *crd.get("required", ())]
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": resource.kind}
    return head | _closed(crd)


def _closed(crd: Json) -> Json:
    """Return a CRD's schema as plain JSON Schema that allows no unknown key.

    The CRD keeps an unknown key so that the manager can name it. An editor should mark it.
    """
    schema = {key: value for key, value in crd.items() if key not in _KUBERNETES_ONLY}
    if crd.get("nullable") and "type" in crd:
        schema["type"] = [crd["type"], "null"]
    for key in crd.keys() & {"items", "additionalProperties"}:
        schema[key] = _closed(crd[key])
    if "properties" in crd:
        schema["properties"] = {key: _closed(inner) for key, inner in crd["properties"].items()}
        schema["additionalProperties"] = False
    return schema
