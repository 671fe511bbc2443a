"""The Pulumi processes that are known to be dead. The next run may remove their locks."""

from dataclasses import replace

from controllers.api.stack import StackStatus
from controllers.stack.record import Stack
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


def holders_to_clear(stack: Stack, status: StackStatus) -> str:
    """A person's word counts only for the very lock that stopped the last attempt to take it."""
    message = (status.last_update and status.last_update.message) or ""
    locks = (lock for lock in stack.orders.dead_lock.split("; ") if f"@{lock}" in message)
    named = (lock.rpartition(" at ")[0] for lock in locks)
    return "\n".join(filter(None, (status.dead_lock_holder, *named)))
