"""The Pulumi processes that are known to be dead. The next run may remove their locks."""

from dataclasses import replace

from controllers.api.plans import Drift
from controllers.api.stack import LastUpdate, StackStatus
from controllers.stack.model.observation import Observation
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import is_newcomer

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
    """Return the holders whose locks may be removed.

    These are the recorded ones, and those in pulumi.com/dead-lock that stopped the last attempt or
    the last drift check.
    """
    last, drift = status.last_update or LastUpdate(), status.drift or Drift()
    message = f"{last.message} {drift.error}"
    locks = (lock for lock in stack.annotations.dead_locks if f"@{lock}" in message)
    named = (lock.rpartition(" at ")[0] for lock in locks)
    return "\n".join(filter(None, (status.dead_lock_holder, *named)))
