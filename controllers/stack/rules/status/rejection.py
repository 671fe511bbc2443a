"""The status fields rejection and plansRejected."""

from dataclasses import replace

from controllers.api.inputs import Inputs
from controllers.api.plans import Rejection
from controllers.api.signatures import Signature, by_whom
from controllers.api.stack import StackStatus
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import rollback


def rejection_of(status: StackStatus, kind: RunKind, inputs: Inputs) -> Rejection | None:
    """Return the rejection, if it is of that very run."""
    rejection = status.rejection
    is_same = (
        rejection and rejection.plan.type == kind.name and not inputs.difference(rejection.plan)
    )
    return rejection if is_same else None


def holds_next_plan(stack: Stack, kind: RunKind, inputs: Inputs) -> bool:
    """Tell whether the run needs approval because it may bring a rejected change back."""
    rejection = _replaced_by(stack.status, kind.name, inputs)
    is_upheld = stack.annotations.rejection.subject  # It may name a later rollback's plan by now.
    return bool(rejection and rejection.holds_next_plan and is_upheld)


def with_rejection(stack: Stack) -> StackStatus:
    """Record that the Stack's plan is rejected. Counting that changes all later plans' ids."""
    status = stack.status
    plan = status.plan
    assert plan
    status = replace(status, plans_rejected=(status.plans_rejected or 0) + 1)
    if rollback.is_tentative(status, plan):  # The Stack is then as it was before the proposal.
        return rollback.with_rejected_plan(status, plan)
    earlier = status.rejection
    would_have_run = not plan.needs_approval or (earlier and earlier.holds_next_plan)
    rejection = Rejection(
        plan=replace(plan, confirmed=None),
        rejected_by=status.signature_of(stack.annotations.rejection),
        holds_next_plan=bool(would_have_run) or None,
    )
    return replace(status, rejection=rejection)


def with_revision_seen(status: StackStatus, rejection: Rejection, inputs: Inputs) -> StackStatus:
    """Let the rejection stand for a later revision too."""
    plan = replace(rejection.plan, commit=inputs.commit, digest=inputs.digest)
    return replace(status, rejection=replace(rejection, plan=plan))


def without_replaced_rejection(
    status: StackStatus, run_type: str | None, inputs: Inputs
) -> StackStatus:
    """Remove the rejection, now that such a run has started or is all that the Stack asks for."""
    return replace(status, rejection=None) if _replaced_by(status, run_type, inputs) else status


def in_words(plan_id: str, rejected_by: Signature | None) -> str:
    return f"plan {plan_id} was rejected{by_whom(rejected_by)}"


def _replaced_by(status: StackStatus, run_type: str | None, inputs: Inputs) -> Rejection | None:
    """Return the rejection, if such a run takes its plan's place. A later rollback does not."""
    rejection = status.rejection
    if rejection is None or rejection.plan.type != run_type:
        return None
    return rejection if inputs.rollback in (None, rejection.plan.rollback) else None
