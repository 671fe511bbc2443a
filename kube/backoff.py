import random


def backoff(failures: int, first: float, longest: float) -> float:
    """Seconds to wait after that many failures in a row: doubling, capped, with jitter."""
    return min(longest, first * 2.0 ** min(failures - 1, 30)) * random.uniform(0.75, 1)
