"""Stacks, Programs and Flux sources, each as the API server returned it at one moment.

A part is parsed when it is first used, so a caller that only needs names pays for no more.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

from controllers.api.annotations import REQUEST, Annotations
from controllers.api.approvals import Approvals, approvals_of
from controllers.api.plans import Plan
from controllers.api.signatures import Signature
from controllers.api.stack import STACKS, StackStatus, read_status
from controllers.api.summary import DRIFTED, StackState, StackSummary, summarize
from controllers.api.workspace_pods import pod_key_for
from fileserver.programs import PROGRAMS, REQUESTED_AT
from flumi.cluster.decoding import read_leniently
from flumi.cluster.source_status import SourceStatus, read_source_status
from kube.conditions import READY, RECONCILING, STALLED
from kube.objects import Json, ObjectKey, Resource

if TYPE_CHECKING:
    from controllers.stack.spec.outline import SpecOutline

_CONDITION_OF_WAIT = {StackState.WAITING: RECONCILING, StackState.STALLED: STALLED}


class StoredObject:
    """The parts that objects of every kind have."""

    def __init__(self, manifest: Json) -> None:
        metadata = manifest["metadata"]
        self.manifest = manifest
        """The whole object, for printing it. Everything else reads the typed attributes."""
        self.key = ObjectKey.of(manifest)
        self.uid: str = metadata.get("uid", "")
        self.version: str = metadata.get("resourceVersion", "")
        self.generation: int = metadata.get("generation", 0)
        self.creation_time: str | None = metadata.get("creationTimestamp")
        self.labels: dict[str, str] = metadata.get("labels") or {}
        self.is_being_deleted = "deletionTimestamp" in metadata
        self.is_suspended = (manifest.get("spec") or {}).get("suspend") is True

    def annotation(self, name: str) -> str:
        value: str = self.manifest["metadata"].get("annotations", {}).get(name, "")
        return value


class StoredSource(StoredObject):
    """An object that publishes an artifact."""

    @cached_property
    def status(self) -> SourceStatus:
        return read_source_status(self.manifest)

    @property
    def awaits_poll(self) -> bool:
        """True until the source's controller has handled the newest request for a poll."""
        return self.annotation(REQUESTED_AT) not in ("", self.status.last_handled_reconcile_at)


class ManagedObject(StoredObject, ABC):
    """An object that flumi's manager reconciles: a Stack or a Program."""

    resource: ClassVar[Resource]
    request_annotation: ClassVar[str]
    """A new value of this annotation asks for a reconciliation."""

    def __str__(self) -> str:
        return f"{self.resource.kind} {self.key}"

    def updated(self, manifest: Json) -> Self:
        """Return another version of this object."""
        return type(self)(manifest)

    @property
    @abstractmethod
    def summary(self) -> StackSummary: ...

    def is_in_any(self, states: Collection[str]) -> bool:
        """True if the object has one of those states. DRIFTED may be among them."""
        return self.summary.state in states or (DRIFTED in states and self.summary.has_drifted)

    @property
    def is_observed(self) -> bool:
        """True if the status describes the newest edit and the newest request.

        Another user's request may have replaced ours. The answer to that one serves ours too.
        """
        if self.summary.state is StackState.PENDING:
            return False
        return self.annotation(self.request_annotation) in ("", self._observed_request())

    @abstractmethod
    def _observed_request(self) -> str | None: ...

    def _summary_of(self, status: StackStatus) -> StackSummary:
        return summarize(
            status,
            generation=self.generation,
            is_suspended=self.is_suspended,
            is_being_deleted=self.is_being_deleted,
        )


class StoredProgram(ManagedObject, StoredSource):
    resource = PROGRAMS
    request_annotation = REQUESTED_AT

    @cached_property
    def summary(self) -> StackSummary:
        """A Program's state follows from its conditions, by the same rules as a Stack's."""
        status = self.status
        return self._summary_of(
            StackStatus(
                observed_generation=status.observed_generation, conditions=status.conditions
            )
        )

    def _observed_request(self) -> str | None:
        return self.status.last_handled_reconcile_at


class StoredStack(ManagedObject):
    resource = STACKS
    request_annotation = REQUEST

    @cached_property
    def status(self) -> StackStatus:
        return read_leniently(read_status, self.manifest)

    @cached_property
    def summary(self) -> StackSummary:
        return self._summary_of(self.status)

    @cached_property
    def annotations(self) -> Annotations:
        return Annotations.from_metadata(self.manifest["metadata"])

    @property
    def awaits_poll(self) -> bool:
        """True until the manager has handled the newest request to poll the git repository."""
        return self.annotations.poll_request not in ("", self.status.last_handled_reconcile_at)

    @property
    def approvals(self) -> Approvals:
        return approvals_of(self.status, self.annotations)

    @property
    def plan_or_rejected(self) -> Plan | None:
        """The plan of the run that is due, or else the plan that a person has rejected."""
        rejection = self.status.rejection
        return self.status.plan or (rejection.plan if rejection else None)

    @property
    def current_run(self) -> str:
        """The name of the run in progress, or "" if there is none."""
        run = self.status.current_update
        return (run.name if run else None) or ""

    @property
    def awaits_decision(self) -> bool:
        """True if the Stack's plan needs approval, and nobody has approved it."""
        plan = self.status.plan
        return bool(plan and plan.needs_approval and plan.id not in self.approvals)

    @property
    def approver(self) -> Signature | None:
        """Who has approved the Stack's plan, if the approval has a name."""
        plan = self.status.plan
        return self.approvals.get(plan.id) if plan else None

    @property
    def waiting_since(self) -> str | None:
        """When the Stack began to wait for a person, a window or something that it needs."""
        status = self.status
        state = self.summary.state
        if state in (StackState.AWAITING_APPROVAL, StackState.AWAITING_WINDOW) and status.plan:
            return status.plan.time
        if state not in _CONDITION_OF_WAIT:
            return None
        condition = status.condition(_CONDITION_OF_WAIT[state]) or status.condition(READY)
        return condition.last_transition_time if condition else None

    @property
    def pod_key(self) -> ObjectKey:
        return pod_key_for(self.key, self.uid)

    @cached_property
    def spec(self) -> "SpecOutline":
        # Most commands never read the spec, and so need not load its parser.
        from controllers.stack.spec.outline import outline_spec

        return outline_spec(self.manifest)

    def _observed_request(self) -> str | None:
        return self.status.observed_reconcile_request
