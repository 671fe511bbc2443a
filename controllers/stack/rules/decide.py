"""Finds the Stack's phase, and hands it to the rule for that phase. Start reading here."""

from typing import assert_never

from controllers.api.reasons import Reason
from controllers.stack.model.actions import AddFinalizer, Preparation
from controllers.stack.model.decision import WAIT_FOR_LIST, Decision, PodNeed, ask_for, stall
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import HoldRequest, RunRequest, StateReadRequest
from controllers.stack.model.results import Failure
from controllers.stack.rules import (
    approval,
    drift,
    due,
    hand_over,
    hold,
    phases,
    reporting,
    rollback,
    state_reading,
    suspension,
)
from controllers.stack.rules.deletion import doubts, successors
from controllers.stack.rules.deletion.release import ask_for_release
from controllers.stack.rules.last_attempt import RECORDING
from controllers.stack.rules.rest import rest, rest_with_checks
from controllers.stack.rules.run import ending, following
from controllers.stack.rules.status.ownership import with_folder_kept, with_inheritance
from controllers.stack.rules.status.plan import with_early_approvals, without_rejected_plan
from controllers.stack.rules.status.signatures import with_signatures
from controllers.stack.rules.workspace import idle_pods, steps
from controllers.stack.rules.workspace.readiness import FailedWorkspace

_RECHECK_SECONDS = 5


def decide(seen: Observation) -> Decision:
    """Return the phase's decision, with the care of an idle pod and the whole status added."""
    stored = seen.stack.status
    seen = _with_requests_recorded(_with_evidence_recorded(seen))
    decision = _decide_in(phases.phase_of(seen), seen)
    if decision.progress == RECORDING:
        decision = _with_ready_if_at_rest(seen, decision)
    if state_reading.is_due(seen, otherwise=decision):
        decision = state_reading.advance(seen)
    if decision.pod_need is PodNeed.NOT_NEEDED and not seen.stack.status.current_update:
        decision = idle_pods.with_idle_pod(seen, decision)
    return reporting.with_whole_status(seen, decision, stored)


def _decide_in(phase: phases.Phase, seen: Observation) -> Decision:
    match phase:
        case phases.New():
            return ask_for(seen, AddFinalizer())
        case phases.Listing():
            return _wait_for_list_of_pods(seen)
        case phases.Running(run):
            return following.follow(seen, run)
        case phases.Checking(run):
            return drift.follow(seen, run)
        case phases.Preparing(step):
            return steps.keep_waiting(step)
        case phases.PreparationFailed(step, failure):
            return _record_failed_step(seen, step, failure)
        case phases.HandingOver(taker):
            return hand_over.give_up_claim(seen.stack, taker)
        case phases.Held():
            return hold.keep_or_end(seen)
        case phases.Releasing(release):
            return ask_for_release(seen, release)
        case phases.Blocked(decision):
            return decision
        case phases.Suspended(goal, why_due):
            return suspension.report(seen.stack, goal, why_due)
        case phases.Deferred(goal, deferral):
            return rest_with_checks(seen, goal, deferral.progress, deferral.until)
        case phases.Due(goal, why):
            return due.advance(seen, goal, why)
        case phases.AtRest(goal, last):
            return rest(seen, goal, last)
        case _:
            assert_never(phase)


def _with_ready_if_at_rest(seen: Observation, recording: Decision) -> Decision:
    """If the record leaves the Stack ready, say so in the same write."""
    seen = seen.with_status(recording.status or seen.stack.status)._replace(last_action=None)
    phase = phases.phase_of(seen)
    progress = _decide_in(phase, seen).progress if isinstance(phase, phases.AtRest) else None
    is_ready = progress and progress.reason is Reason.PROCESSING_COMPLETED
    return recording._replace(progress=progress) if is_ready else recording


def _with_evidence_recorded(seen: Observation) -> Observation:
    """Put into the status what a later run depends on, and a later pass might no longer see."""
    seen = seen.with_status(with_inheritance(seen.stack.status))
    former_owners = (each.status for each in seen.neighbours.former_owners)
    seen = seen.with_status(with_folder_kept(seen.stack.status, former_owners))
    seen = seen.with_status(successors.with_rivals_recorded(seen))
    return seen.with_status(doubts.with_cascade_recorded(seen))


def _with_requests_recorded(seen: Observation) -> Observation:
    """Take in what people have decided, in any phase, so that no later step can miss it."""
    seen = seen.with_status(with_signatures(seen.stack, names_are_checked=seen.names_are_checked))
    seen = seen.with_status(with_early_approvals(seen.stack))
    seen = seen.with_status(without_rejected_plan(seen.stack))
    seen = rollback.applied(seen)
    return seen.with_status(approval.without_plan_of_other_guard(seen.stack))


def _wait_for_list_of_pods(seen: Observation) -> Decision:
    problem = seen.installation.pod_list_problem
    return stall(Reason.WORKSPACE_FAILED, problem, _RECHECK_SECONDS) if problem else WAIT_FOR_LIST


def _record_failed_step(seen: Observation, step: Preparation, failure: Failure) -> Decision:
    """Let whoever has asked for the workspace record that it cannot be had."""
    match step.request:
        case RunRequest() as run:
            return ending.record_failure_before_start(
                seen, FailedWorkspace(run, failure, step.started_at)
            )
        case HoldRequest() as held:
            return hold.record_failure(seen, FailedWorkspace(held, failure, step.started_at))
        case read:
            assert isinstance(read, StateReadRequest)
            return state_reading.record_failure(
                seen, FailedWorkspace(read, failure, step.started_at)
            )
