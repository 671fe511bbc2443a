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


def ratio(work, ours, baseline, *, at_most=None, at_least=None, unit="s"):
    """A figure whose target, if it has one, is a bound on ours / baseline."""
    first, second = (f"{n:,.0f}" if n >= 100 else f"{n:.3g}" for n in (ours, baseline))
    figure = Figure(work, f"{first} / {second} {unit} = {ours / baseline:.2f}")
    if at_most:
        return figure._replace(target=f"at most {at_most}", met=ours / baseline <= at_most)
    if at_least:
        return figure._replace(target=f"at least {at_least}", met=ours / baseline >= at_least)
    return figure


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
