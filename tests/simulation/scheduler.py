"""Runs generators in a random order, on a virtual clock.

A process is a generator. It yields nothing to let others go first, a number to sleep for that
many seconds, or a list to wait in until someone calls `resume` with that list.
"""

import heapq
from itertools import count
from random import Random

START = 1_800_000_000.0
STEP_SECONDS = 0.01


class Scheduler:
    def __init__(self, trace):
        self.random = Random(0)
        self.now = START
        self.steps = 0
        self.idle_at_step = 0
        """The last step before which no process could run."""
        self.runnable = []
        self.sleeping = []
        self._order = count()
        self._trace = trace

    def say(self, text, *values):
        if self._trace is not None:
            self._trace.append(f"{self.now - START:8.2f}  {text % values}")

    def start(self, process, after=0):
        if after:
            heapq.heappush(self.sleeping, (self.now + after, next(self._order), process))
        else:
            self.runnable.append(process)
        return process

    def resume(self, waiting):
        self.runnable += waiting
        waiting.clear()

    def next_wake_up(self):
        while self.sleeping and self.sleeping[0][2].gi_frame is None:  # It has been closed.
            heapq.heappop(self.sleeping)
        return self.sleeping[0][0] if self.sleeping else None

    def step(self):
        """Let one process take one step. Return False if none ever will."""
        runnable, sleeping = self.runnable, self.sleeping
        if not runnable:
            if (wake_up := self.next_wake_up()) is None:
                return False
            self.now, self.idle_at_step = max(self.now, wake_up), self.steps
        while sleeping and sleeping[0][0] <= self.now:
            runnable.append(heapq.heappop(sleeping)[2])
        process = runnable.pop(int(self.random.random() * len(runnable)))
        self.now += STEP_SECONDS
        self.steps += 1
        pause = next(process, False)
        if pause is None:
            runnable.append(process)
        elif isinstance(pause, list):
            pause.append(process)
        elif pause is not False:
            self.start(process, pause)
        return True
