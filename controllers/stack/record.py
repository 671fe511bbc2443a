"""A Stack as the manager holds it in memory."""

from dataclasses import dataclass
from typing import NamedTuple

import orjson

from fileserver.programs import PROGRAMS
from kube.codec import compact_json
from kube.objects import Json, ObjectKey, Resource, epoch_of

STACKS = Resource("pulumi.com", "v1", "stacks", "Stack")
FINALIZER = "finalizer.stack.pulumi.com"
REQUEST = "pulumi.com/reconciliation-request"


class SourceKind(NamedTuple):
    group: str
    version: str
    kind: str


PROGRAM_KIND = SourceKind(PROGRAMS.group, PROGRAMS.version, PROGRAMS.kind)


@dataclass(frozen=True, slots=True)
class Stack:
    key: ObjectKey
    version: int
    uid: str
    generation: int
    deleted_at: float | None
    finalizers: tuple[str, ...]
    annotated: bool
    request: str
    source: tuple[SourceKind, ObjectKey] | None
    prerequisites: tuple[ObjectKey, ...]
    spec_json: bytes
    """Empty if the spec is too deep to encode."""
    status_json: bytes

    @classmethod
    def from_object(cls, obj: Json) -> "Stack":
        metadata, spec, key = obj["metadata"], obj.get("spec") or {}, ObjectKey.of(obj)
        try:
            spec_json = compact_json(spec)
        except orjson.JSONEncodeError:
            spec_json = b""
        deleted = metadata.get("deletionTimestamp")
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            deleted_at=epoch_of(deleted) if deleted else None,
            finalizers=tuple(metadata.get("finalizers", ())),
            annotated="annotations" in metadata,
            request=metadata.get("annotations", {}).get(REQUEST, ""),
            source=_source_in(spec, key),
            prerequisites=tuple(
                key._replace(name=p["name"]) for p in spec.get("prerequisites", ())
            ),
            spec_json=spec_json,
            status_json=compact_json(obj.get("status") or {}),
        )

    def status(self) -> Json:
        status: Json = orjson.loads(self.status_json)
        return status

    def raw_spec(self) -> Json:
        spec: Json = orjson.loads(self.spec_json or b"{}")
        return spec


def _source_in(spec: Json, key: ObjectKey) -> tuple[SourceKind, ObjectKey] | None:
    if reference := spec.get("fluxSource", {}).get("sourceRef"):
        group, _, version = reference["apiVersion"].rpartition("/")
        return SourceKind(group, version, reference["kind"]), key._replace(name=reference["name"])
    if reference := spec.get("programRef"):
        return PROGRAM_KIND, key._replace(name=reference["name"])
    return None
