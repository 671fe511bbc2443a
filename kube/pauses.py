"""Remembers for how long the API server asked to be left alone, with Retry-After."""

import random
import time
from collections.abc import Hashable
from contextlib import suppress
from email.utils import parsedate_to_datetime

LONGEST_PAUSE_SECONDS = 30


def seconds_asked(retry_after: str) -> float:
    """Read a Retry-After value, which is seconds or a date. Return 0 if it is neither."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        if retry_after.isdigit():
            seconds = float(retry_after)
        else:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return max(0, min(seconds, LONGEST_PAUSE_SECONDS))


class Pauses:
    """Holds one pause for each kind of request, since the API server may refuse only one kind."""

    def __init__(self) -> None:
        self._ends: dict[Hashable, float] = {}

    def start(self, key: Hashable, seconds: float) -> None:
        now = time.monotonic()
        self._ends = {other: end for other, end in self._ends.items() if end > now}
        self._ends[key] = max(self._ends.get(key, 0), now + seconds)

    def seconds_to_wait(self, key: Hashable) -> float:
        """Return the rest of the pause, plus up to a quarter at random.

        The random part keeps the waiting requests from all returning at once.
        """
        left = max(0, self._ends.get(key, 0) - time.monotonic())
        if not left:
            return 0
        return left * (1 + random.random() / 4)
