"""A Stack as the manager holds it in memory."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from pydantic import ValidationError

from controllers.api.annotations import (
    Annotations,
)
from controllers.api.stack import (
    FINALIZER,
    SpecVersion,
    StackStatus,
    read_status,
)
from controllers.api.workspace_pods import pod_key_for
from controllers.stack.model.origin import Origin, SourceRef
from controllers.stack.model.spec import Config, OutputUse
from controllers.stack.spec.origin import origin_in, value_at
from controllers.stack.spec.uses import configs_used, outputs_used, stacks_needed
from kube.codec import compact_json
from kube.flux_annotations import alert_annotations
from kube.objects import Json, ObjectKey, epoch_of


class Policy(NamedTuple):
    """The fields of the spec that apply even while the rest of the spec is invalid."""

    stack_name: str
    backend: str
    preview: bool
    destroy_on_finalize: bool
    timeout: str
    longest_backoff: int
    outputs_secret: str
    reclaim: str
    suspend: bool
    approval: str
    detects_drift: bool
    always_runs_program: bool

    @classmethod
    def from_spec(cls, spec: Json) -> "Policy":
        runs_program = value_at(spec, False, "runProgram")
        return cls(
            stack_name=value_at(spec, "", "stack"),
            backend=value_at(spec, "", "backend"),
            preview=bool(spec.get("preview")),
            destroy_on_finalize=bool(spec.get("destroyOnFinalize")),
            timeout=value_at(spec, "", "timeout"),
            longest_backoff=value_at(spec, 0, "retryMaxBackoffDurationSeconds"),
            outputs_secret=value_at(spec, "", "writeOutputsToSecret", "name"),
            reclaim=value_at(spec, "", "workspaceReclaimPolicy"),
            approval=value_at(spec, "Never", "approval"),
            detects_drift="driftDetection" in spec,
            suspend=value_at(spec, False, "suspend"),
            always_runs_program=value_at(
                spec, runs_program, "updateTemplate", "spec", "runProgram"
            ),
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
    alert_annotations: tuple[tuple[str, str], ...]
    annotations: Annotations
    origin: Origin
    prerequisites: tuple[ObjectKey, ...]
    """These include the Stacks whose outputs it uses."""
    outputs_used: tuple[OutputUse, ...]
    configs_used: tuple[Config, ...]
    policy: Policy
    spec_json: bytes
    """This is empty if the spec is nested too deeply to encode."""
    spec_digest: str
    """A hash of the spec without `suspend`."""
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
            without_suspend = compact_json(spec | {"suspend": None})
        except orjson.JSONEncodeError:
            spec_json = without_suspend = b""
        try:
            status, status_problem = read_status(obj), ""
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            status, status_problem = StackStatus(), f"status.{place} is missing or malformed"
        deleted = metadata.get("deletionTimestamp")
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            created_at=epoch_of(metadata.get("creationTimestamp")),
            deleted_at=epoch_of(deleted) if deleted else None,
            finalizers=tuple(metadata.get("finalizers", ())),
            has_annotations="annotations" in metadata,
            alert_annotations=alert_annotations(metadata),
            annotations=Annotations.from_metadata(metadata),
            origin=origin_in(spec, key),
            prerequisites=tuple(key._replace(name=name) for name in stacks_needed(spec)),
            outputs_used=outputs_used(spec),
            configs_used=configs_used(spec),
            policy=Policy.from_spec(spec),
            spec_json=spec_json,
            spec_digest=hashlib.sha256(without_suspend).hexdigest(),
            size=len(spec_json) + len(compact_json(metadata | {"managedFields": None})),
            status=status,
            status_problem=status_problem,
        )

    @property
    def spec_version(self) -> SpecVersion:
        """Suspending and resuming raise the generation, but are no edit. A deletion is one."""
        # The uid tells a restored Stack, whose generations start again, from the original.
        text = f"{self.uid} {self.deleted_at is None} {self.spec_digest}"
        digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        recorded = self.status.spec_version
        if recorded and recorded.digest == digest:
            return recorded
        return SpecVersion(self.generation, digest)

    @property
    def pod_key(self) -> ObjectKey:
        return pod_key_for(self.key, self.uid)

    @property
    def source(self) -> SourceRef | None:
        """The object whose artifact the Stack deploys, if it has one."""
        return self.origin.place if isinstance(self.origin.place, SourceRef) else None

    @property
    def producers(self) -> list[ObjectKey]:
        """The Stacks whose outputs this one uses."""
        return [self.key._replace(name=use.stack) for use in self.outputs_used]

    @property
    def is_released(self) -> bool:
        """The Stack is being deleted, and only other controllers' finalizers still hold it."""
        return self.deleted_at is not None and FINALIZER not in self.finalizers
