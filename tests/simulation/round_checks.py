"""The invariants about rounds, which are runs that stop at a step outside their plans."""

from agent.errors import OutsidePlan
from controllers.api.reasons import Reason
from tests.simulation.invariants import (
    READY_MEANS_DONE,
    ROUND_IS_NO_FAILURE,
    ROUNDS_BOUNDED,
    UNPLANNABLE_IS_TRUE,
)
from tests.simulation.plan_checks import rule_of
from tests.simulation.violation import require

_MOST_ROUNDS = 10


class RoundChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._rounds = {}
        """The inputs and the refusals of each Stack's latest rounds in a row, by its key."""
        self._stopped = set()
        self._half_done = set()
        """The Stacks whose last round no update has completed."""

    def attempt_ended(self, before, stack):
        past = stack.status.history[0]
        run = self._runs.get(past.name)
        inputs, refusals = self._rounds.pop(stack.key, (None, []))
        if run and isinstance(run.error, OutsidePlan):
            attempt = before.status.current_update
            is_continued = before.status.rounds and not attempt.difference(inputs or attempt)
            earlier = refusals if is_continued else []
            self._check_round(before, stack, [*earlier, str(run.error)])
        else:
            require(past.state != "stopped", ROUND_IS_NO_FAILURE, "%s is no round", past.name)
        if past.state == "succeeded" and past.type == "up":
            self._half_done.discard(stack.key)
        if past.state == "failed" and stack.status.last_update.reason == Reason.UNPLANNABLE:
            self._check_unplannable(run)

    def status_written(self, stack):
        if stack.status.state == "Ready" and not stack.spec.get("preview"):
            is_done = stack.key not in self._half_done
            require(is_done, READY_MEANS_DONE, "%s is Ready", stack.key.name)

    def event_sent(self, event):
        if event.type == "Warning" or event.alert is not None:
            is_about_round = event.message.partition(" ")[0] in self._stopped
            require(not is_about_round, ROUND_IS_NO_FAILURE, "%s is sent", event.reason)

    def _check_round(self, before, stack, refusals):
        past = stack.status.history[0]
        last = stack.status.last_update
        *earlier, refusal = refusals
        is_hopeless = len(refusals) >= _MOST_ROUNDS or refusal in earlier[-1:]
        self._half_done.add(stack.key)
        if past.state == "stopped":
            require(not is_hopeless, ROUNDS_BOUNDED, "%s follows %s", past.name, earlier)
            is_kept = last == before.status.last_update
            require(is_kept, ROUND_IS_NO_FAILURE, "%s has changed lastUpdate", past.name)
            self._rounds[stack.key] = (before.status.current_update, refusals)
            self._stopped.add(past.name)
        elif refusal in last.message:  # Otherwise its result was lost, or it was cancelled.
            is_stalled = is_hopeless and last.reason == Reason.UNPLANNABLE
            require(is_stalled, ROUND_IS_NO_FAILURE, "%s has failed", past.name)

    def _check_unplannable(self, run):
        judge = self._world.judge
        stack = run.announcer
        is_held = (
            rule_of(stack, stack.status.current_update) != "Never"
            or run.name in judge.rollbacks.first_updates
            or run.name in judge.rejections.held_runs
        )
        require(is_held, UNPLANNABLE_IS_TRUE, "no plan binds the update of %s", run.name)
