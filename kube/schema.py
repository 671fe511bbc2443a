"""Generates CustomResourceDefinitions from typed models."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from kube.objects import Json, Resource

Int64 = Annotated[int, Field(json_schema_extra={"format": "int64"})]
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]

_PRESERVE = "x-kubernetes-preserve-unknown-fields"


class Model(BaseModel):
    """The API server removes from an object any key that its model lacks."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class OpenModel(Model):
    """The API server keeps unknown keys here, so that flumi can report a misspelt one."""

    model_config = ConfigDict(extra="allow")


def _describe_by_docstring(schema: Json, cls: type) -> None:
    schema["description"] = cls.__doc__


class Value:
    """The base of frozen dataclasses that are part of a CRD.

    They are smaller than models, and mypy checks the fields given to `dataclasses.replace`.
    """

    __slots__ = ()
    __pydantic_config__ = ConfigDict(
        alias_generator=to_camel, json_schema_extra=_describe_by_docstring
    )


def about(description: str) -> Any:
    """Describe a field of a Value, inside `Annotated`."""
    return Field(description=description)


def optional(description: str, **options: Any) -> Any:
    return Field(None, description=description, **options)


def custom_resource_definition(
    resource: Resource,
    model: type[BaseModel],
    *,
    columns: list[Json],
    categories: list[str],
    also_served: Sequence[str] = (),
    scope: str = "Namespaced",
) -> Json:
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": str(resource)},
        "spec": {
            "group": resource.group,
            "scope": scope,
            "names": {
                "kind": resource.kind,
                "listKind": f"{resource.kind}List",
                "plural": resource.plural,
                "singular": resource.kind.lower(),
                "categories": categories,
            },
            "versions": [
                {
                    "name": version,
                    "served": True,
                    "storage": version == resource.version,
                    "subresources": {"status": {}} if "status" in model.model_fields else {},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": root_schema(model)},
                }
                for version in (resource.version, *also_served)
            ],
        },
    }


def root_schema(model: type[BaseModel]) -> Json:
    json_schema = model.model_json_schema(by_alias=True)
    root = _structural(json_schema, json_schema.pop("$defs", {}))
    standard = {"apiVersion": "string", "kind": "string", "metadata": "object"}
    root["properties"] = {k: {"type": t} for k, t in standard.items()} | root["properties"]
    return root


def _structural(node: Json, definitions: Json) -> Json:
    """Rewrite JSON Schema in the subset that Kubernetes calls structural."""
    node = {k: v for k, v in node.items() if k != "title" and v is not None}
    choices = [choice for choice in node.pop("anyOf", ()) if choice.get("type") != "null"]
    if len(choices) == 1:  # This is an optional field. A real union has to stay untyped.
        return _structural(choices[0] | node, definitions)
    if reference := node.pop("$ref", None):
        return _structural(definitions[reference.rpartition("/")[2]] | node, definitions)

    if "description" in node:
        node = {"description": " ".join(node.pop("description").split()), **node}
    values: Any = node.pop("additionalProperties", None)
    if "type" not in node:
        node |= {_PRESERVE: True, "nullable": True}
    elif "items" in node:
        node["items"] = _structural(node["items"], definitions)
    elif "properties" in node:
        fields = node.pop("properties")
        if values:
            node[_PRESERVE] = True
        node["properties"] = {k: _structural(v, definitions) for k, v in fields.items()}
    elif values:
        # Without nullable, the API server would silently drop an entry that has no value.
        entry = _structural({} if values is True else values, definitions)
        node["additionalProperties"] = entry | {"nullable": True}
    return node
