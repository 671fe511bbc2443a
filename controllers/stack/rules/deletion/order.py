"""The order among Stacks that are deleted together: a prerequisite goes last."""

from collections.abc import Iterable

from controllers.api.stack import FINALIZER
from controllers.stack.model.decision import Decision, wait
from controllers.stack.model.observation import Observation
from controllers.stack.rules.dependencies import chain_between
from kube.objects import ObjectKey

DELETED_TOGETHER_SECONDS = 3
"""One `kubectl delete` marks its objects one after another, so allow it this long."""


def wait_for_dependents(seen: Observation) -> Decision | None:
    """A gate: a Stack that depends on this one, and is being deleted too, has to go first."""
    return _wait_for_deletion_of(seen, seen.neighbours.dependents)


def wait_for_readers(seen: Observation) -> Decision | None:
    """Keep a Stack that is not destroyed until the destroys that need its outputs are done."""
    stacks = seen.neighbours.stacks
    readers = [
        key
        for key in seen.neighbours.dependents
        if seen.stack.key in stacks[key].producers and stacks[key].spec.destroy_on_finalize
    ]
    return _wait_for_deletion_of(seen, readers)


def _wait_for_deletion_of(seen: Observation, dependents: Iterable[ObjectKey]) -> Decision | None:
    stacks = seen.neighbours.stacks
    left = (seen.stack.deleted_at or 0) + DELETED_TOGETHER_SECONDS - seen.now
    for key in sorted(dependents):
        if chain_between(stacks, seen.stack.key, key):  # In a cycle, each would wait for the other.
            continue
        if stacks[key].deleted_at and FINALIZER in stacks[key].finalizers:
            return wait(f"waiting for {key.name}, which depends on this Stack, to be deleted first")
        if left > 0:
            return wait("waiting to see whether the Stacks that depend on it are deleted too", left)
    return None
