"""Whether a Stack may use a source in another namespace. This is pure."""

from typing import NamedTuple

from controllers.api.reasons import Reason
from controllers.stack.model.source import Unresolved
from kube.objects import ObjectKey


class Sharing(NamedTuple):
    """The manager's settings for sources in other namespaces."""

    is_allowed: bool
    watches_all: bool
    """The manager watches every namespace."""

    def refusal(self, stack: ObjectKey, source: ObjectKey) -> Unresolved | None:
        """Return why the Stack may not use the source, or None if it may."""
        if source.namespace == stack.namespace or (self.is_allowed and self.watches_all):
            return None
        if self.is_allowed:
            why = "but the manager watches only this one"
        else:
            why = "and the manager runs without --allow-cross-namespace-sources"
        return Unresolved(Reason.SPEC_INVALID, f"the source is in another namespace, {why}")
