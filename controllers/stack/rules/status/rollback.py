"""The status field rollback."""

from dataclasses import replace

from controllers.api.stack import Rollback, StackStatus
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.stack import Stack


def with_rollback(stack: Stack, commit: str, instead_of: str, *, is_deployed: bool) -> StackStatus:
    status = stack.status
    request = stack.annotations.rollback
    rollback = Rollback(
        request=request.subject,
        commit=commit,
        instead_of=instead_of,
        paths_digest=known_paths_digest(status, instead_of),
        requested_by=status.signature_of(request),
        started=is_deployed or None,
    )
    return replace(status, rollback=rollback)


def without_rollback(status: StackStatus) -> StackStatus:
    return replace(status, rollback=None) if status.rollback else status


def with_commit_passed_over(status: StackStatus, rollback: Rollback, commit: str) -> StackStatus:
    """Keep the rollback for a newer commit that has the same files as the one it has undone."""
    return replace(status, rollback=replace(rollback, instead_of=commit))


def with_run_started(status: StackStatus, request: RunRequest) -> StackStatus:
    """Note the start of the rollback's own update. A run or a plan of a newer commit ends it."""
    rollback = status.active_rollback
    if rollback is None or not request.kind.needs_program:
        return status
    if request.inputs.rollback is None:
        return replace(status, rollback=replace(rollback, ended=True))
    if request.kind.deploys:
        return replace(status, rollback=replace(rollback, started=True))
    return status


def known_paths_digest(status: StackStatus, commit: str) -> str | None:
    """Return the hash of that commit's files. If it has not been loaded, take the last known."""
    newest_first = (status.current_update, status.plan, status.last_update)
    loaded = [each for each in newest_first if each and each.paths_digest and not each.rollback]
    if exact := next((each for each in loaded if each.commit == commit), None):
        return exact.paths_digest
    if earlier := status.active_rollback:
        return earlier.paths_digest
    return loaded[0].paths_digest if loaded else None
