"""Says in one line what has come of a request."""

from controllers.api.locks import Lock
from controllers.api.stack import SUCCEEDED
from flumi.cluster.objects import ManagedObject, StoredStack
from flumi.text import literal, one_line


def outcome_line(
    before: ManagedObject, after: ManagedObject | None, *, only_new_changes: bool = False
) -> str:
    """Describe a success, with the changes of the last run. `after` is None after a deletion.

    With `only_new_changes`, leave out the changes of a run that had ended before the request.
    """
    if after is None:
        return f"{before}: deleted"
    line = f"{before}: {one_line(after.summary.message)}"
    if isinstance(before, StoredStack) and isinstance(after, StoredStack):
        counts = _changes_of_last_run(after, unless_seen_in=before if only_new_changes else None)
        if counts:
            line += f" ({', '.join(f'{number} {op}' for op, number in sorted(counts.items()))})"
    return line


def suspension_line(stack: StoredStack) -> str:
    line = f"{stack}: suspended"
    run = stack.status.current_update
    if run and run.name:
        line += f"; the run {run.name} continues until it ends"
    return line


def cancellation_line(stack: StoredStack, run: str) -> str:
    """Say how a cancelled run has ended, and what it has left unfinished."""
    status = stack.status
    last = status.last_update
    if last is None or last.name != run:
        return f"{stack}: {run} has ended"
    if last.state == SUCCEEDED:
        return f"{stack}: {run} had succeeded before it could be interrupted"
    sentences = [f"{stack}: {run}: {one_line(last.message or '')}"]
    if status.pending_operations:
        sentences.append(f"These are unfinished: {one_line('; '.join(status.pending_operations))}")
    elif status.pending_operations_unknown:
        sentences.append("status.pendingOperations will list what it has left unfinished")
    sentences.append("`flumi reconcile` starts the next run")
    return ". ".join(sentences)


def lock_line(lock: Lock) -> str:
    return literal(f"{lock.user}@{lock.holder} has held the lock since {lock.time}.")


def _changes_of_last_run(stack: StoredStack, unless_seen_in: StoredStack | None) -> dict[str, int]:
    """Return no changes if the newest revision needed no run, or the run is not a new one."""
    last = stack.status.last_update
    if not stack.status.history or (last and last.seen_commit):
        return {}
    newest = stack.status.history[0]
    earlier = unless_seen_in.status.last_update if unless_seen_in else None
    if earlier and earlier.name == newest.name:
        return {}
    return newest.changes or {}
