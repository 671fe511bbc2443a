"""How long to wait before trying again."""

import random


def backoff(failures: int, first: float, longest: float) -> float:
    """Return the seconds to wait after that many failures in a row, with random jitter."""
    return backoff_with(failures, first, longest, random.random())


def backoff_with(failures: int, first: float, longest: float, jitter: float) -> float:
    """Return a wait that doubles with each failure, up to `longest`.

    A jitter between 0 and 1 takes off up to a quarter of it.
    """
    return min(longest, first * 2.0 ** min(failures - 1, 30)) * (1 - jitter / 4)
