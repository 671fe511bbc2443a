import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None
    bars: dict | None = None

    def __str__(self):
        verdict = "" if self.met is None else f" [{self.target}: {'met' if self.met else 'MISSED'}]"
        return f"{self.work}: {self.measured}{verdict}"


def p99(samples):
    return statistics.quantiles(samples, n=100)[-1]


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def alternately(rounds, *measurements):
    """The median of each. They take turns, so that a noisy moment hits all alike."""
    samples = [[measure() for measure in measurements] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
