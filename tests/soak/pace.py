"""Spaces out one kind of work."""

import time


class Pace:
    def __init__(self, rng, shortest, longest):
        """The pause after each time is random, and between those numbers of seconds."""
        self._random = rng
        self._limits = (shortest, longest)
        self._next = 0

    def is_due(self):
        if time.monotonic() < self._next:
            return False
        self._next = time.monotonic() + self._random.uniform(*self._limits)
        return True
