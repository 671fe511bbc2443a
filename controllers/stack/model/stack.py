"""A Stack as the manager holds it in memory."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import ValidationError

from controllers.api.annotations import Annotations
from controllers.api.approvals import Approvals, approvals_of
from controllers.api.stack import FINALIZER, SpecVersion, StackStatus, read_status
from controllers.api.summary import StackSummary, summarize
from controllers.api.workspace_pods import pod_key_for
from controllers.stack.model.origin import Origin, SourceRef
from controllers.stack.model.source import PathFilter
from controllers.stack.model.spec import ResolvedSpec
from kube.flux_annotations import alert_annotations
from kube.objects import Json, ObjectKey, epoch_of


@dataclass(frozen=True, slots=True)
class Stack:
    key: ObjectKey
    version: int
    uid: str
    generation: int
    created_at: float
    deleted_at: float | None
    finalizers: tuple[str, ...]
    labels: Mapping[str, str]
    has_annotations: bool
    annotations: Annotations
    alert_annotations: tuple[tuple[str, str], ...]
    spec: ResolvedSpec
    status: StackStatus
    status_problem: str
    """Why the stored status could not be read. Only another schema than flumi's allows that."""

    @classmethod
    def from_object(cls, obj: Json, spec: ResolvedSpec) -> "Stack":
        metadata = obj["metadata"]
        status_problem = ""
        try:
            status = read_status(obj)
        except ValidationError as error:
            status = StackStatus()
            place = ".".join(map(str, error.errors()[0]["loc"]))
            status_problem = f"status.{place} is missing or malformed"
        deleted = metadata.get("deletionTimestamp")
        return cls(
            key=ObjectKey.of(obj),
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            created_at=epoch_of(metadata.get("creationTimestamp")),
            deleted_at=epoch_of(deleted) if deleted else None,
            finalizers=tuple(metadata.get("finalizers", ())),
            labels=metadata.get("labels") or {},
            has_annotations="annotations" in metadata,
            annotations=Annotations.from_metadata(metadata),
            alert_annotations=alert_annotations(metadata),
            spec=spec,
            status=status,
            status_problem=status_problem,
        )

    def with_status(self, status: StackStatus) -> "Stack":
        return self if status is self.status else replace(self, status=status)

    @property
    def spec_version(self) -> SpecVersion:
        """The last edit of the spec. A deletion counts as one. See `ResolvedSpec.digest`."""
        # The uid tells a restored Stack, whose generations start again, from the original.
        text = f"{self.uid} {self.deleted_at is None} {self.spec.digest}"
        digest = hashlib.sha256(text.encode()).hexdigest()[:16]
        recorded = self.status.spec_version
        if recorded and recorded.digest == digest:
            return recorded
        # The number always grows. Otherwise a restored Stack's edit could seem to have run already.
        return SpecVersion(max(self.generation, recorded.generation + 1 if recorded else 0), digest)

    @property
    def summary(self) -> StackSummary:
        return summarize(
            self.status,
            generation=self.generation,
            is_suspended=self.spec.suspend,
            is_being_deleted=self.deleted_at is not None,
        )

    @property
    def approvals(self) -> Approvals:
        return approvals_of(self.status, self.annotations)

    @property
    def pod_key(self) -> ObjectKey:
        return pod_key_for(self.key, self.uid)

    @property
    def origin(self) -> Origin:
        return self.spec.origin

    @property
    def source(self) -> SourceRef | None:
        """The object whose artifact the Stack deploys, if it has one."""
        return self.origin.place if isinstance(self.origin.place, SourceRef) else None

    @property
    def path_filter(self) -> PathFilter | None:
        """What selects the Stack's files. This is None if any file may be one of them."""
        if self.spec.paths is None or not self.status.own_paths:
            return None
        return PathFilter((self.origin.dir or ".", *self.status.own_paths), self.spec.paths)

    @property
    def producers(self) -> list[ObjectKey]:
        """The Stacks whose outputs this one uses."""
        return [self.key._replace(name=use.stack) for use in self.spec.outputs_used]

    @property
    def is_released(self) -> bool:
        """True if the Stack is being deleted, and only other controllers' finalizers hold it."""
        return self.deleted_at is not None and FINALIZER not in self.finalizers
