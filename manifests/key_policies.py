"""Makes the ValidatingAdmissionPolicies that name an unknown key when an object is applied.

The CRDs keep unknown keys, so the API server's own check is silent about them. Each policy has one
CEL expression that follows the CRD's schema. Its value has one "; unknown key ..." for each key.
"""

from collections.abc import Iterator
from textwrap import indent

from pydantic import BaseModel

from kube.objects import Json, Resource
from kube.schema import root_schema

# The API server's time for a loop grows faster than its length, so a long loop is skipped.
_MAX_ENTRIES = 1000
# The generation stays the same when only the metadata changes, as when a finalizer is removed.
_IS_AN_EDIT = (
    "oldObject == null || (!has(object.metadata.deletionTimestamp)"
    " && object.metadata.generation != oldObject.metadata.generation)"
)


def key_policy(resource: Resource, model: type[BaseModel]) -> Json:
    # The rule names no subresource, so it does not apply to a write of the status.
    rule = {"apiGroups": [resource.group], "apiVersions": ["*"], "resources": [resource.plural]}
    return {
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": [rule | {"operations": ["CREATE", "UPDATE"]}]},
        "matchConditions": [{"name": "created-or-edited", "expression": _IS_AN_EDIT}],
        "variables": [
            {"name": "found", "expression": _unknown_keys(root_schema(model), "dyn(object)", "")}
        ],
        "validations": [
            {
                "expression": "variables.found == ''",
                "messageExpression": "variables.found.substring(2)",
                # The API server uses this if the other message is longer than 5 KiB.
                "message": "there are too many unknown keys to list: run flumi lint",
            }
        ],
    }


def _unknown_keys(schema: Json, value: str, place: str) -> str:
    """Return the expression, or "" if nothing in the schema can have an unknown key.

    `value` is the CEL expression for the part that `schema` describes. `place` is that part's path,
    as it is written between the quotes of a CEL string.
    """
    if "properties" in schema:
        return "\n+ ".join(_in_object(schema, value, place))
    each = f"k{place.count('[')}"
    if "items" in schema:
        inner = _unknown_keys(schema["items"], each, f"{place}[*]")
        return inner and _for_each(value, each, inner)
    if "additionalProperties" in schema:
        entry = f"{value}[{each}]"
        entry_place = f"{place}[' + strings.quote({each}) + ']"
        inner = _unknown_keys(schema["additionalProperties"], entry, entry_place)
        return inner and _for_each(value, f"{each}, {entry} != null", inner)
    return ""


def _for_each(value: str, loop: str, body: str) -> str:
    return (
        f"size({value}) > {_MAX_ENTRIES} ? '' : {value}.map({loop},\n{indent(body, '  ')}).join()"
    )


def _in_object(schema: Json, value: str, place: str) -> Iterator[str]:
    if schema.get("x-kubernetes-preserve-unknown-fields"):
        message = f"'; unknown key ' + strings.quote(key) + ' in {place or 'the object'}'"
        yield f"{value}.map(key, !(key in {list(schema['properties'])}),\n  {message}).join()"
    for key, child in schema["properties"].items():
        if inner := _unknown_keys(child, f"{value}['{key}']", f"{place}.{key}".lstrip(".")):
            yield f"(!('{key}' in {value}) ? '' :\n{indent(inner, '  ')})"
