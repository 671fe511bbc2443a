"""Decides what a StackPreview does next.

A preview changes nothing, so it can be started again at any time. Its attempt therefore lives only
in the manager's memory, and a new manager starts a new one.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from controllers.api.stack_preview import PreviewState, PreviewStatus, StackPreview
from controllers.stack.model.kinds import Ending
from controllers.stack.model.stack import Stack
from controllers.stack.rules.previews import statuses
from controllers.stack.rules.previews.basis import basis_of, is_busy, refusal_of
from kube.objects import ObjectKey

LIFETIME_SECONDS = 86_400
"""How long a preview without a pull request is kept."""


class AttemptState(NamedTuple):
    generation: int
    basis: str
    commit: str | None = None
    ending: Ending | None = None
    """This is None while the attempt is under way."""


class PreviewObservation(NamedTuple):
    preview: StackPreview
    stacks: Mapping[ObjectKey, Stack]
    attempt: AttemptState | None
    has_turn: bool
    """The limits on previews leave room for this one."""
    runs_are_queued: bool
    is_in_the_way: bool
    """A Stack cannot get its pod started, and a preview's pod may be the cause."""
    now: float


class Step(Enum):
    """What happens next. Every step but GO_ON ends the attempt that is under way."""

    REST = auto()
    QUEUE = auto()
    START = auto()
    GO_ON = auto()
    DELETE = auto()


class PreviewDecision(NamedTuple):
    step: Step
    status: PreviewStatus | None = None


def decide_preview(seen: PreviewObservation) -> PreviewDecision:
    preview = seen.preview
    stack = seen.stacks.get(preview.stack)
    if _is_abandoned(preview, stack, seen.now):
        return PreviewDecision(Step.DELETE)
    if preview.status.merge or (preview.has_result and not preview.pull_request):
        return PreviewDecision(Step.REST)
    if refusal := refusal_of(preview, stack, seen.stacks):
        return PreviewDecision(Step.REST, statuses.refused(preview, refusal, seen.now))
    assert stack  # A missing one is a refusal.
    if seen.attempt and _is_still_wanted(seen, stack, seen.attempt):
        return _follow(seen, stack, seen.attempt)
    if preview.has_result and _is_current(seen, stack, preview.status.basis):
        return PreviewDecision(Step.REST)
    return _queue(seen, stack)


def _is_abandoned(preview: StackPreview, stack: Stack | None, now: float) -> bool:
    """Tell whether nobody else will delete the preview."""
    has_forge = stack and stack.spec.previews and stack.spec.previews.forge and not stack.deleted_at
    if preview.pull_request and has_forge:
        return False
    return preview.is_automatic or now >= preview.created_at + LIFETIME_SECONDS


def _is_current(seen: PreviewObservation, stack: Stack, basis: str | None) -> bool:
    """Tell whether the basis still holds. While the Stack is busy, its next one is not known."""
    return basis is not None and (is_busy(stack) or basis == basis_of(stack, seen.stacks))


def _is_still_wanted(seen: PreviewObservation, stack: Stack, attempt: AttemptState) -> bool:
    must_give_way = attempt.ending is None and (seen.is_in_the_way or stack.spec.suspend)
    if must_give_way or attempt.generation != seen.preview.generation:
        return False
    return _is_current(seen, stack, attempt.basis)


def _follow(seen: PreviewObservation, stack: Stack, attempt: AttemptState) -> PreviewDecision:
    """Let the attempt go on, or record its end once it is known that its basis still holds."""
    preview = seen.preview
    if attempt.ending and not is_busy(stack):
        return PreviewDecision(Step.REST, statuses.ended(preview, attempt.basis, attempt.ending))
    return PreviewDecision(Step.GO_ON, statuses.running(preview, attempt.commit, seen.now))


def _queue(seen: PreviewObservation, stack: Stack) -> PreviewDecision:
    preview = seen.preview
    if stack.spec.suspend:
        return PreviewDecision(Step.REST, statuses.suspended(preview, seen.now))
    waiting = statuses.waiting(preview, seen.now)
    if is_busy(stack) or seen.is_in_the_way:  # It must not keep other previews from their turn.
        return PreviewDecision(Step.REST, waiting)
    if seen.attempt or seen.runs_are_queued or not seen.has_turn:
        return PreviewDecision(Step.QUEUE, waiting)
    return PreviewDecision(Step.START, statuses.running(preview, None, seen.now))


def rank_of(preview: StackPreview) -> int:
    """Return the preview's place in the queue: a person's first, and a plan made again last."""
    if not preview.is_automatic:
        return 0
    was_planned = preview.is_observed and preview.status.commit
    return 2 if was_planned else 1


def needs_recheck(seen: PreviewObservation, decision: PreviewDecision) -> bool:
    """Tell whether to look again soon, since no watch shows what other Stacks wait for."""
    is_held_back = seen.is_in_the_way or seen.has_turn
    is_waiting = decision.status is not None and decision.status.state == PreviewState.WAITING
    return decision.step in (Step.START, Step.GO_ON) or (is_waiting and is_held_back)
