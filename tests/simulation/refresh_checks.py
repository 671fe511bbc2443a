"""The invariant about the annotation that asks for a refresh."""

from controllers.api.annotations import REFRESH_REQUEST
from tests.simulation.invariants import REFRESHED_ONCE
from tests.simulation.situations import Situation
from tests.simulation.violation import require


class RefreshChecks:
    def __init__(self, world):
        self._world = world
        self._tries = {}
        """The updates and previews for each request, by the Stack's key and the request."""
        self._answered = set()

    def is_answered(self, stack):
        request = _request_of(stack)
        return not request[1] or any(run.has_succeeded for run in self._tries.get(request, ()))

    def stack_changed(self, before, stack):
        if before is None and stack.status.conditions is None:
            self._tries.pop(_request_of(stack), None)
            self._answered.discard(_request_of(stack))

    def run_started(self, run):
        stack = run.announcer
        request = _request_of(stack)
        run_type = stack.status.current_update.type
        if not request[1] or run_type not in ("up", "preview", "plan"):
            return
        if not self.is_answered(stack):
            require(run.refreshes, REFRESHED_ONCE, "%s has none", run.name)
        elif request in self._answered:
            corrects_drift = stack.status.drift and stack.status.drift.counts
            require(corrects_drift or not run.refreshes, REFRESHED_ONCE, "%s has one", run.name)
            self._world.note(Situation.RUN_AFTER_REFRESH)
        if run_type != "plan" and request not in self._answered:
            tries = self._tries.setdefault(request, [])
            tries.append(run)
            self._world.note(Situation.REFRESH_AGAIN if tries[1:] else Situation.REFRESH)

    def success_recorded(self, run):
        """Note that the manager knows of the success. One that was lost may be repeated."""
        self._answered.add(_request_of(run.announcer))


def _request_of(stack):
    return stack.key, stack.annotation(REFRESH_REQUEST)
