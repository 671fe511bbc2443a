"""Whether a Stack may use a source in another namespace. This is pure."""

from typing import NamedTuple

from controllers.api.reasons import Reason
from controllers.stack.model.source import Unresolved
from kube.objects import ObjectKey


class Sharing(NamedTuple):
    """Whether a Stack may use a source in another namespace."""

    is_allowed: bool
    watches_all: bool

    def refusal(self, stack: ObjectKey, source: ObjectKey) -> Unresolved | None:
        if source.namespace == stack.namespace or (self.is_allowed and self.watches_all):
            return None
        why = "but the manager watches only this one"
        if not self.is_allowed:
            why = "and the manager runs without --allow-cross-namespace-sources"
        return Unresolved(Reason.SPEC_INVALID, f"the source is in another namespace, {why}")
