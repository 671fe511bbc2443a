"""The status field deadLockHolder, which lists processes whose locks the next run may remove."""

from collections.abc import Sequence
from dataclasses import replace

from controllers.api.plans import Drift
from controllers.api.stack import LastUpdate, StackStatus

_KEPT = 20


def with_dead_holders(status: StackStatus, *holders: str) -> StackStatus:
    """Add the holders. The earlier ones stay, since a run may die before it removes their locks."""
    known = [*(status.dead_lock_holder or "").splitlines(), *holders]
    kept = list(dict.fromkeys(filter(None, known)))[-_KEPT:]
    return replace(status, dead_lock_holder="\n".join(kept) or None)


def without_dead_holders(status: StackStatus) -> StackStatus:
    return replace(status, dead_lock_holder=None)


def holders_to_clear(status: StackStatus, declared_dead: Sequence[str]) -> str:
    """Return the holders whose locks may be removed, one on each line.

    These are the recorded ones, and those that a person has declared dead if their very locks
    stopped the last attempt or the last drift check.
    """
    last = status.last_update or LastUpdate()
    drift = status.drift or Drift()
    in_the_way = (*(last.locks or ()), *(drift.locks or ()))
    named = dict.fromkeys(lock.holder for lock in in_the_way if lock.declaration in declared_dead)
    return "\n".join(filter(None, (status.dead_lock_holder, *named)))
