"""The status fields rollback, proposedRollback and lastRollbackRequest."""

from dataclasses import replace

from controllers.api.inputs import Inputs
from controllers.api.reasons import Reason
from controllers.api.stack import SUCCEEDED, Rollback, StackStatus
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure
from controllers.stack.model.stack import Stack

_MAX_ERROR_LENGTH = 2000


def is_proposed(status: StackStatus, inputs: Inputs) -> bool:
    """Tell whether the inputs are those of a rollback whose update has not started yet."""
    proposal = status.proposed_rollback
    return proposal is not None and proposal.request == inputs.rollback


def is_tentative(status: StackStatus, inputs: Inputs) -> bool:
    """Tell whether the inputs are those of a rollback that is proposed, withdrawn or over."""
    in_effect = status.rollback.request if status.rollback else None
    return inputs.rollback not in (None, in_effect)


def with_proposal(stack: Stack, commit: str, instead_of: str) -> StackStatus:
    status = stack.status
    request = stack.annotations.rollback
    proposal = Rollback(
        request=request.subject,
        commit=commit,
        instead_of=instead_of,
        paths_digest=known_paths_digest(status, instead_of),
        requested_by=status.signature_of(request),
    )
    # A tool may remove the annotation, and set it again.
    is_in_effect = status.rollback and status.rollback.request == request.subject
    status = replace(status, proposed_rollback=None if is_in_effect else proposal)
    return replace(status, last_rollback_request=request.subject)


def with_failed_plan(status: StackStatus, inputs: Inputs, failure: Failure) -> StackStatus:
    """Stall the proposal, unless it is gone or a larger image is about to be tried."""
    proposal = status.proposed_rollback
    is_retry = failure.toolchain and failure.reason is Reason.UPDATE_FAILED
    if not (proposal and is_proposed(status, inputs)) or is_retry:
        return status
    failed = replace(proposal, error=failure.message[:_MAX_ERROR_LENGTH])
    return replace(status, proposed_rollback=failed)


def with_rejected_plan(status: StackStatus, plan: Inputs) -> StackStatus:
    return replace(status, proposed_rollback=None) if is_proposed(status, plan) else status


def with_request_withdrawn(status: StackStatus) -> StackStatus:
    return replace(status, proposed_rollback=None, last_rollback_request=None)


def with_end(status: StackStatus, request: str) -> StackStatus:
    return replace(status, rollback=None, proposed_rollback=None, last_rollback_request=request)


def with_commit_passed_over(status: StackStatus, commit: str, files: str | None) -> StackStatus:
    """Keep each rollback that has undone those very files. The commit ends any other."""

    def kept(rollback: Rollback | None) -> Rollback | None:
        if rollback is None or rollback.instead_of == commit:
            return rollback
        is_unchanged = files and rollback.paths_digest == files
        return replace(rollback, instead_of=commit) if is_unchanged else None

    return replace(
        status, rollback=kept(status.rollback), proposed_rollback=kept(status.proposed_rollback)
    )


def with_known_commit(status: StackStatus, commit: str) -> StackStatus:
    """Follow the source to a commit that is planned, rejected, deployed or undone.

    Such a commit might never get the run that ends a rollback.
    """
    last = status.last_update
    rejected = status.rejection.plan if status.rejection else None
    deployed = None
    if last and last.state == SUCCEEDED:  # The hash of an attempt that has failed may be a guess.
        deployed = replace(last, commit=last.covered_inputs.commit)
    for known in (status.plan, rejected, deployed):
        if known and known.commit == commit and not known.rollback:
            return with_commit_passed_over(status, commit, known.paths_digest)
    if status.rollback and status.rollback.instead_of == commit:
        return with_commit_passed_over(status, commit, status.rollback.paths_digest)
    return status


def with_run_started(status: StackStatus, request: RunRequest) -> StackStatus:
    """Put a proposal into effect as its update starts. A run or plan of a newer commit ends it."""
    if not (status.rollbacks and request.kind.needs_program):
        return status
    if request.inputs.rollback is None:
        return replace(status, rollback=None, proposed_rollback=None)
    if request.kind.deploys and is_proposed(status, request.inputs):
        return replace(status, rollback=status.proposed_rollback, proposed_rollback=None)
    return status


def known_paths_digest(status: StackStatus, commit: str) -> str | None:
    """Return the hash of that commit's files. If it has not been loaded, take the last known."""
    rejected = status.rejection.plan if status.rejection else None
    newest_first = (status.current_update, status.plan, rejected, status.last_update)
    loaded = [each for each in newest_first if each and each.paths_digest and not each.rollback]
    exact = [each for each in loaded if each.commit == commit]
    return next((each.paths_digest for each in (*exact, *status.rollbacks, *loaded)), None)
