"""The status fields about the source: deployedSource, followedRef and lastHandledReconcileAt."""

from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import NotListed, Source, Unresolved


def with_deployed_source(status: StackStatus, source: Source) -> StackStatus:
    return replace(status, deployed_source=source.as_deployed())


def with_poll_recorded(seen: Observation, status: StackStatus) -> StackStatus:
    """Record the kind of ref that a name means, and the request that the last poll answers."""
    match seen.source:
        case NotListed() | Unresolved(Reason.STACK_PROCESSING):
            return status
        case Source(ref=ref) if ref and ref != status.followed_ref:
            status = replace(status, followed_ref=ref)
    request = seen.stack.annotations.poll_request or None
    if seen.awaits_poll or request == status.last_handled_reconcile_at:
        return status
    return replace(status, last_handled_reconcile_at=request)
