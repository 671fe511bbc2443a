"""The two ways in which getting a workspace ready can end."""

import hashlib
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from controllers.api.stack import Identity, OwnershipConflict, StackStatus
from controllers.stack.model.actions import DeletePod, SelectStack
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Failure

Request = TypeVar("Request", bound=WorkspaceRequest)


@dataclass(frozen=True)
class ReadyWorkspace(Generic[Request]):
    """The pod has loaded the project and selected the Pulumi stack."""

    request: Request
    selection: SelectStack
    status: StackStatus
    """The Stack's status, with what the state has shown."""
    identity: Identity
    resource_count: int | None
    has_owner: bool
    """The backend has the mark of a Stack, which may be this one."""
    conflict: OwnershipConflict | None
    """Another Stack owns the Pulumi stack, and the request can do without owning it."""


@dataclass(frozen=True)
class FailedWorkspace(Generic[Request]):
    """The work has failed. Whoever has asked for it records that."""

    request: Request
    failure: Failure
    started_at: float
    conflict: OwnershipConflict | None = None
    """The conflict that is the cause, if one is."""
    cleanup: DeletePod | None = None
    """The action that removes a pod which will never start."""


def failed_without_step(
    seen: Observation, request: Request, failure: Failure, cleanup: DeletePod | None = None
) -> FailedWorkspace[Request]:
    """Fail before the agent has had a step to do, under a name that is the same in every pass.

    The attempt's record is created before the status is written. If that write is refused, the next
    pass must find the record, and not create another.
    """
    status = seen.stack.status
    earlier = [each.name for each in (status.last_update, status.last_check) if each]
    attempt = repr((seen.stack.uid, request.inputs, earlier))
    suffix = hashlib.sha256(attempt.encode()).hexdigest()[:12]
    name = request.name.removesuffix(request.name_suffix) + suffix
    return FailedWorkspace(replace(request, name=name), failure, seen.now, cleanup=cleanup)
