"""Checks the parts that every object has: apiVersion, kind and metadata."""

from collections.abc import Iterator, Sequence

from fileserver.errors import Diagnostic
from fileserver.suggestions import near_miss, quoted, unknown_key
from kube.labels import is_label
from kube.objects import Json, ObjectKey, Resource, is_namespace

_METADATA = {
    "name",
    "generateName",
    "namespace",
    "labels",
    "annotations",
    "finalizers",
    "selfLink",
    "ownerReferences",
    "uid",
    "resourceVersion",
    "generation",
    "managedFields",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
}


def is_meant_as(resource: Resource, obj: Json, has_typical_fields: bool) -> bool:
    """Tell whether the object is of that kind, even if its apiVersion or kind is misspelt."""
    kind, group = str(obj.get("kind") or ""), str(obj.get("apiVersion") or "").partition("/")[0]
    our_kind = kind == resource.kind or near_miss(kind, [resource.kind])
    our_group = group == resource.group or near_miss(group, [resource.group])
    return bool(our_kind and our_group) or bool((our_kind or our_group) and has_typical_fields)


def problems_of(resource: Resource, obj: Json, also_served: Sequence[str] = ()) -> list[Diagnostic]:
    """Check the apiVersion and the kind. If they are right, check the metadata."""
    return list(_kind_problems(resource, obj, also_served)) or list(_metadata_problems(obj))


def _kind_problems(
    resource: Resource, obj: Json, also_served: Sequence[str]
) -> Iterator[Diagnostic]:
    served = [f"{resource.group}/{version}" for version in (resource.version, *also_served)]
    if obj.get("apiVersion") not in served or obj.get("kind") != resource.kind:
        problem = f"a {resource.kind} has apiVersion {served[0]} and kind {resource.kind}"
        wrong_key = "apiVersion" if obj.get("kind") == resource.kind else "kind"
        yield Diagnostic((wrong_key,), problem)


def _metadata_problems(obj: Json) -> Iterator[Diagnostic]:
    """Check all of the metadata except the name and the namespace."""
    metadata = obj.get("metadata")
    if not isinstance(metadata, dict):
        yield Diagnostic.about(("metadata",), "is missing")
        return
    for key in sorted(metadata.keys() - _METADATA):
        yield Diagnostic(("metadata", key), unknown_key(key, "metadata", _METADATA))
    for field in ("labels", "annotations"):
        entries = metadata.get(field) or {}
        if not (
            isinstance(entries, dict) and all(isinstance(v, str | None) for v in entries.values())
        ):
            yield Diagnostic.about(("metadata", field), "must hold text: use quotes")
            continue
        for key, value in entries.items():
            if not _is_valid_entry(field, key, value or ""):
                yield Diagnostic(("metadata", field, key), f"{quoted(key)} is not valid in {field}")


def _is_valid_entry(field: str, key: str, value: str) -> bool:
    if field == "labels":
        return is_label(key, value)
    # An annotation may have any value, and capitals anywhere in its key.
    return is_label(key.lower(), "")


def text_entries(obj: Json, field: str) -> dict[str, str]:
    """Return the labels or the annotations of an object whose metadata has no problems."""
    return {key: value or "" for key, value in (obj["metadata"].get(field) or {}).items()}


def key_of(metadata: Json, default_namespace: str = "default") -> ObjectKey | Diagnostic:
    name = metadata.get("name")
    given = metadata.get("namespace")
    namespace = default_namespace if given in (None, "") else given
    if not (isinstance(namespace, str) and is_namespace(namespace)):
        return Diagnostic.about(("metadata", "namespace"), "is not a valid name")
    if not (isinstance(name, str) and ObjectKey(namespace, name).is_valid()):
        rule = 'must be text of lower-case letters, digits, "-" and "."'
        return Diagnostic.about(("metadata", "name"), rule)
    return ObjectKey(namespace, name)
