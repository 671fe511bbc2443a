"""What a Stack does when a run is due: pass the gates, get any approval, and start."""

from dataclasses import replace

from controllers.stack.model.decision import Decision, Goal
from controllers.stack.model.observation import Observation
from controllers.stack.rules import approval, windows
from controllers.stack.rules.run import starting
from controllers.stack.rules.status import drift


def advance(seen: Observation, goal: Goal, why: str) -> Decision:
    """Return the next step towards the goal's run. Each pass until it starts comes through here."""
    step = _next_step(seen, goal, why)
    next_look = windows.next_look(seen)  # A window may close while the run waits for another cause.
    return step if next_look is None else step.rechecking_within(next_look - seen.now)


def _next_step(seen: Observation, goal: Goal, why: str) -> Decision:
    for gate in goal.gates:
        if instead := gate(seen):
            return instead
    request = starting.request_for(seen, goal, why)
    corrects_drift = drift.needs_correction(seen.stack) or drift.is_refresh_requested(seen.stack)
    rollbacks = seen.stack.status.rollbacks
    rollback = next((each for each in rollbacks if each.request == goal.inputs.rollback), None)
    request = replace(
        request,
        corrects_drift=corrects_drift,
        rolled_back_by=rollback.requested_by if rollback else None,
    )
    if approval.needs_plan(seen, request):
        return approval.advance(seen, request)
    return starting.advance(seen, request)
