"""A Stack as the manager holds it in memory."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from controllers.api.stack import StackStatus
from fileserver.programs import PROGRAMS
from kube.codec import compact_json
from kube.objects import Json, ObjectKey, Resource, epoch_of

STACKS = Resource("pulumi.com", "v1", "stacks", "Stack")
OLDER_VERSIONS = ("v1alpha1",)
"""The API server also serves Stacks in these versions, with the same schema."""
FINALIZER = "finalizer.stack.pulumi.com"
REQUEST = "pulumi.com/reconciliation-request"
TAKE_OVER_FROM = "pulumi.com/take-over-from"
DESTROY_ANYWAY = "pulumi.com/destroy-anyway"

T = TypeVar("T")


class SourceKind(NamedTuple):
    group: str
    version: str
    kind: str


PROGRAM_KIND = SourceKind(PROGRAMS.group, PROGRAMS.version, PROGRAMS.kind)


class SourceRef(NamedTuple):
    kind: SourceKind
    key: ObjectKey


class Policy(NamedTuple):
    """The fields of the spec that apply even while the rest of the spec is invalid."""

    stack_name: str
    backend: str
    source_dir: str
    preview: bool
    destroy_on_finalize: bool
    timeout: str
    longest_backoff: int
    outputs_secret: str
    reclaim: str

    @classmethod
    def from_spec(cls, spec: Json) -> "Policy":
        secret: Json = _field(spec, "writeOutputsToSecret", {})
        return cls(
            stack_name=_field(spec, "stack", ""),
            backend=_field(spec, "backend", ""),
            source_dir=_field(_field(spec, "fluxSource", {}), "dir", ""),
            preview=bool(spec.get("preview")),
            destroy_on_finalize=bool(spec.get("destroyOnFinalize")),
            timeout=_field(spec, "timeout", ""),
            longest_backoff=_field(spec, "retryMaxBackoffDurationSeconds", 0),
            outputs_secret=_field(secret, "name", ""),
            reclaim=_field(spec, "workspaceReclaimPolicy", ""),
        )


@dataclass(frozen=True, slots=True)
class Stack:
    key: ObjectKey
    version: int
    uid: str
    generation: int
    created_at: float
    deleted_at: float | None
    finalizers: tuple[str, ...]
    has_annotations: bool
    request: str
    """The value of the reconciliation-request annotation."""
    take_over_from: tuple[str, ...]
    """The Stacks that the annotation names, each as NAMESPACE/NAME."""
    destroy_anyway: bool
    source: SourceRef | None
    prerequisites: tuple[ObjectKey, ...]
    policy: Policy
    spec_json: bytes
    """This is empty if the spec is nested too deeply to encode."""
    size: int
    """The bytes of the spec and the metadata. The API server drops managedFields to make room."""
    status: StackStatus
    status_problem: str
    """Why the stored status could not be read. Only another schema than flumi's allows that."""

    @classmethod
    def from_object(cls, obj: Json) -> "Stack":
        metadata, spec, key = obj["metadata"], obj.get("spec") or {}, ObjectKey.of(obj)
        try:
            spec_json = compact_json(spec)
        except orjson.JSONEncodeError:
            spec_json = b""
        try:
            status, status_problem = _status_codec().validate_python(obj.get("status") or {}), ""
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            status, status_problem = StackStatus(), f"status.{place} is missing or malformed"
        deleted, annotations = metadata.get("deletionTimestamp"), metadata.get("annotations", {})
        named = annotations.get(TAKE_OVER_FROM, "").replace(",", " ").split()
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            created_at=epoch_of(metadata.get("creationTimestamp")),
            deleted_at=epoch_of(deleted) if deleted else None,
            finalizers=tuple(metadata.get("finalizers", ())),
            has_annotations="annotations" in metadata,
            request=annotations.get(REQUEST, ""),
            take_over_from=tuple(n if "/" in n else f"{key.namespace}/{n}" for n in named),
            destroy_anyway=annotations.get(DESTROY_ANYWAY) == "true",
            source=_source_in(spec, key),
            prerequisites=tuple(
                key._replace(name=p["name"]) for p in spec.get("prerequisites", ())
            ),
            policy=Policy.from_spec(spec),
            spec_json=spec_json,
            size=len(spec_json) + len(compact_json(metadata | {"managedFields": None})),
            status=status,
            status_problem=status_problem,
        )

    @property
    def is_released(self) -> bool:
        """The Stack is being deleted, and only other controllers' finalizers still hold it."""
        return self.deleted_at is not None and FINALIZER not in self.finalizers


def status_as_json(status: StackStatus) -> Json:
    encoded: Json = _status_codec().dump_python(status, by_alias=True, exclude_none=True)
    return encoded


@cache
def _status_codec() -> TypeAdapter[StackStatus]:
    """Build the codec on first use, so that a manager without Stacks does not pay for it."""
    return TypeAdapter(StackStatus)


def _field(mapping: Json, name: str, default: T) -> T:
    """Another CRD may allow a value of the wrong type. Validation reports it, so it is skipped."""
    value = mapping.get(name)
    return value if isinstance(value, type(default)) else default


def _source_in(spec: Json, key: ObjectKey) -> SourceRef | None:
    if reference := spec.get("fluxSource", {}).get("sourceRef"):
        group, _, version = reference["apiVersion"].rpartition("/")
        kind = SourceKind(group, version, reference["kind"])
        return SourceRef(kind, key._replace(name=reference["name"]))
    if reference := spec.get("programRef"):
        return SourceRef(PROGRAM_KIND, key._replace(name=reference["name"]))
    return None
