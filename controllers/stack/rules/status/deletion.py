"""The status fields of a deleted Stack.

They are cascade, destroyBlockedBy, destroyFallback and removalStarted.
"""

from dataclasses import replace

from controllers.api.stack import StackStatus
from controllers.stack.model.observation import Cascade


def with_cascade(status: StackStatus, cascade: Cascade) -> StackStatus:
    return replace(status, cascade=cascade.value)


def with_rivals(status: StackStatus, names: tuple[str, ...]) -> StackStatus:
    if names == (status.destroy_blocked_by or ()):
        return status
    return replace(status, destroy_blocked_by=names or None)


def with_fallback(status: StackStatus, why: str | None) -> StackStatus:
    """Record why the next destroy uses an empty project. With None, it tries the source."""
    return replace(status, destroy_fallback=why)


def with_removal(status: StackStatus, *, has_started: bool) -> StackStatus:
    return replace(status, removal_started=has_started or None)
