"""Runs calls in a seeded random order, on a virtual clock."""

import heapq
from itertools import count
from random import Random

START = 1_800_000_000.0
STEP_SECONDS = 0.004


class PlannedCall:
    """A call that has not been made yet. It also serves asyncio as a handle."""

    __slots__ = ("arguments", "function", "is_pending")

    def __init__(self, function, arguments):
        self.function = function
        self.arguments = arguments
        self.is_pending = True

    def cancel(self):
        self.is_pending = False


class Scheduler:
    def __init__(self, trace):
        self.random = Random(0)
        self.now = START
        self.steps = 0
        self.idle_at_step = 0
        """The last step before which no call was ready."""
        self.ready = []
        self._timers = []
        self._order = count()
        self._trace = trace

    def time(self):
        return self.now

    def say(self, text, *values):
        """Add a line to the trace, if one is being kept."""
        if self._trace is not None:
            self._trace.append(f"{self.now - START:8.2f}  {text % values}")

    def soon(self, function, *arguments):
        """Make the call in a later step. Other calls that are ready may come first."""
        call = PlannedCall(function, arguments)
        self.ready.append(call)
        return call

    def later(self, seconds, function, *arguments):
        call = PlannedCall(function, arguments)
        heapq.heappush(self._timers, (self.now + seconds, next(self._order), call))
        return call

    def wake_after(self, seconds):
        """Make sure that a step is taken at that time, even if nothing else happens then."""
        self.later(seconds, lambda: None)

    def pending_timers(self):
        return [call for _, _, call in self._timers if call.is_pending]

    def has_work_before(self, time):
        """Tell whether the next step would be taken before that time."""
        next_step_at = self.now if self.ready else self._next_timer()
        return next_step_at is not None and max(self.now, next_step_at) < time

    def _next_timer(self):
        """Return the time of the next timer, or None if there is none."""
        timers = self._timers
        while timers and not timers[0][2].is_pending:
            heapq.heappop(timers)
        return timers[0][0] if timers else None

    def step(self):
        """Make one of the calls that are ready. Return False if no call is left."""
        ready = self.ready
        timers = self._timers
        if not ready:
            due = self._next_timer()
            if due is None:
                return False
            self.now = max(self.now, due)
            self.idle_at_step = self.steps
        while timers and timers[0][0] <= self.now:
            call = heapq.heappop(timers)[2]
            if call.is_pending:
                ready.append(call)
        call = ready.pop(int(self.random.random() * len(ready)))
        self.now += STEP_SECONDS
        self.steps += 1
        if call.is_pending:
            call.is_pending = False
            call.function(*call.arguments)
        return True
