"""The Pulumi processes that are known to be dead. The next run may remove their locks."""

from dataclasses import replace

from controllers.api.stack import StackStatus
from controllers.stack.rules.observation import Observation
from controllers.stack.rules.ownership import is_newcomer

_KEPT = 20


def with_dead_holders(status: StackStatus, *holders: str) -> StackStatus:
    """Keep the earlier holders too, since a run may die before it has removed their locks."""
    known = [*(status.dead_lock_holder or "").splitlines(), *holders]
    kept = list(dict.fromkeys(filter(None, known)))[-_KEPT:]
    return replace(status, dead_lock_holder="\n".join(kept) or None)


def with_inherited_holders(seen: Observation) -> StackStatus:
    """A Stack that replaces another one may meet the lock of that Stack's last run."""
    inherited = seen.neighbours.dead_lock_holders if is_newcomer(seen.stack) else ()
    return with_dead_holders(seen.stack.status, *inherited)
