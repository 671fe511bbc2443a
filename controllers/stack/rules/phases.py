"""The phases of a Stack. Nothing stores the phase: each pass finds it anew."""

from dataclasses import dataclass

from controllers.api.reasons import Reason
from controllers.api.stack import FINALIZER, CurrentUpdate, LastUpdate, OwnershipConflict
from controllers.stack.model.actions import Preparation, Release
from controllers.stack.model.decision import WAIT_FOR_LIST, Decision, Goal, stall
from controllers.stack.model.observation import Observation
from controllers.stack.model.results import Failure
from controllers.stack.rules import hand_over, last_attempt, suspension
from controllers.stack.rules.deferral import Deferral, deferral_of
from controllers.stack.rules.deletion import doubts
from controllers.stack.rules.deletion.goal import destroy_goal
from controllers.stack.rules.deletion.release import release_if_no_destroy_is_needed
from controllers.stack.rules.kinds import is_known, kind_named
from controllers.stack.rules.schedule import why_due
from controllers.stack.rules.update.goal import update_goal
from controllers.stack.rules.workspace import steps


@dataclass(frozen=True, slots=True)
class New:
    """The Stack does not have its finalizer yet."""


@dataclass(frozen=True, slots=True)
class Listing:
    """The manager does not have the list of pods yet."""


@dataclass(frozen=True, slots=True)
class Running:
    """The status names a run."""

    run: CurrentUpdate


@dataclass(frozen=True, slots=True)
class Checking:
    """The status names a run in the background, which is a drift check."""

    run: CurrentUpdate


@dataclass(frozen=True, slots=True)
class Preparing:
    """The agent is at a step that gets the workspace ready."""

    step: Preparation


@dataclass(frozen=True, slots=True)
class PreparationFailed:
    """That step has failed, and the status does not say so yet."""

    step: Preparation
    failure: Failure


@dataclass(frozen=True, slots=True)
class HandingOver:
    """Another Stack has taken the Pulumi stack over, and this one still claims it."""

    taker: OwnershipConflict


@dataclass(frozen=True, slots=True)
class Held:
    """`flumi pulumi` asks for the workspace, or has had it until now."""


@dataclass(frozen=True, slots=True)
class Releasing:
    """The Stack is deleted, and its resources are destroyed or are to stay."""

    release: Release


@dataclass(frozen=True, slots=True)
class Blocked:
    """A fact is missing or in doubt, as with an invalid spec or a missing source."""

    decision: Decision


@dataclass(frozen=True, slots=True)
class Suspended:
    """spec.suspend holds back a run, a plan or a retry."""

    goal: Goal
    why_due: str | None


@dataclass(frozen=True, slots=True)
class Deferred:
    """A run is due, but its plan is rejected, or a window is closed."""

    goal: Goal
    deferral: Deferral


@dataclass(frozen=True, slots=True)
class Due:
    """An update, a preview or a destroy should start. It may have to wait for an approval first."""

    goal: Goal
    why: str


@dataclass(frozen=True, slots=True)
class AtRest:
    """The last attempt has had the present inputs, and no retry or resync is due yet."""

    goal: Goal
    last: LastUpdate


Phase = (
    New
    | Listing
    | Running
    | Checking
    | Preparing
    | PreparationFailed
    | HandingOver
    | Held
    | Releasing
    | Blocked
    | Suspended
    | Deferred
    | Due
    | AtRest
)


def phase_of(seen: Observation) -> Phase:
    """Return the first phase that applies. Work that has begun comes before all that is asked."""
    stack = seen.stack
    status = stack.status
    if not stack.deleted_at and FINALIZER not in stack.finalizers:
        return New()
    if _lacks_list_of_pods(seen):
        return Listing()

    if run := status.current_update:
        return Checking(run) if kind_named(run.type).is_background else Running(run)
    step = steps.under_way_or_failed(seen)
    if step and not step.action.request.needs.is_background:  # Any other work may cancel that one.
        if isinstance(step.result, Failure):
            return PreparationFailed(step.action, step.result)
        return Preparing(step.action)

    if taker := hand_over.completed_take_over(seen):
        return HandingOver(taker)
    if status.hold or stack.annotations.asks_for_hold(seen.now):
        return Held()
    if stack.deleted_at and (release := release_if_no_destroy_is_needed(seen)):
        return Releasing(release)
    goal = _goal_of(seen)
    return _phase_with(goal, seen) if isinstance(goal, Goal) else Blocked(goal)


def _goal_of(seen: Observation) -> Goal | Decision:
    """Return the run that the Stack asks for, or the decision that says why that is not known."""
    stack = seen.stack
    configs = seen.installation.configs
    if stack.deleted_at and (stop := doubts.stop_if_in_doubt(seen)):
        return stop
    if stack.spec.problem:
        return stall(Reason.SPEC_INVALID, stack.spec.problem)
    if not ((configs.are_listed or configs.list_problem) and seen.installation.freezes.are_known):
        return WAIT_FOR_LIST
    return destroy_goal(seen) if stack.deleted_at else update_goal(seen)


def _phase_with(goal: Goal, seen: Observation) -> Phase:
    stack = seen.stack
    last = stack.status.last_update
    if last and not is_known(last.type) and not goal.inputs.difference(last.covered_inputs):
        return Blocked(last_attempt.stall_at_unknown_kind(last))
    why = why_due(stack, goal.inputs, seen.now)
    if suspension.holds_back(stack, goal, why):
        return Suspended(goal, why)
    if why:
        deferral = deferral_of(seen, goal.kind, goal.inputs, why)
        return Deferred(goal, deferral) if deferral else Due(goal, why)
    assert last  # A Stack without one is new, and so a run is due.
    return AtRest(goal, last)


def _lacks_list_of_pods(seen: Observation) -> bool:
    """Tell whether the Stack has to wait for the list. One that never ran can go without it."""
    status = seen.stack.status
    can_go = seen.stack.deleted_at and not (status.identity or status.inherited)
    return not (seen.installation.pods_are_listed or can_go)
