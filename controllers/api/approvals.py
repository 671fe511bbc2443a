"""Which plans of a Stack are approved. The manager and the commands both ask here.

The annotation holds one approval. Several pull requests may be approved before any is merged, so
the status keeps each early approval when the next one takes the annotation.
"""

from dataclasses import replace

from controllers.api.annotations import Annotations
from controllers.api.plans import EarlyApproval
from controllers.api.signatures import Signature
from controllers.api.stack import StackStatus

MAX_EARLY_APPROVALS = 20

Approvals = dict[str, Signature | None]
"""The ids of the approved plans, newest first, each with its approver if that is known."""


def approvals_of(status: StackStatus, annotations: Annotations) -> Approvals:
    approvals: Approvals = {}
    if annotations.approved_plan:
        approvals[annotations.approved_plan] = status.signature_of(annotations.approval)
    for early in early_approvals_of(status, annotations):
        if not early.withdrawn:
            approvals.setdefault(early.plan, early.approved_by)
    return approvals


def early_approvals_of(status: StackStatus, annotations: Annotations) -> tuple[EarlyApproval, ...]:
    """Return the stored early approvals, changed as the annotations ask.

    A rejection withdraws one, until a new request approves it again. Removing the annotation
    withdraws all of them.
    """
    if not annotations.approval.subject:
        return ()
    approvals = status.early_approvals or ()
    new = annotations.early_plan
    request = annotations.approval
    if new and all(each.request != request.digest for each in approvals):
        approver = status.signature_of(request)
        others = (each for each in approvals if each.plan != new)
        approvals = (EarlyApproval(plan=new, request=request.digest, approved_by=approver), *others)
    return tuple(
        replace(each, withdrawn=True) if each.plan == annotations.rejection.subject else each
        for each in approvals[:MAX_EARLY_APPROVALS]
        if each.plan != status.last_approval_used
    )


def void_approval(status: StackStatus, annotations: Annotations) -> str | None:
    """Return the id of the last approval, unless its plan is present, is rejected or has started.

    Early approvals in a row count as one, since their pull requests may be merged in any order.
    """
    if status.approvals_used and not status.last_approval_used:  # Format 2 did not store which.
        return None
    approvals = approvals_of(status, annotations)
    if status.plan and status.plan.id in approvals:
        return None
    last = annotations.approved_plan or next(iter(approvals), None)
    rejected = status.rejection and status.rejection.plan.id
    return None if last in (status.last_approval_used, rejected) else last
