"""Judges whether a process's memory is flat.

An allocator takes memory in steps and seldom gives it back, so even a sound process grows now and
then. A leak differs in that it keeps growing. So the few largest steps are forgiven.
"""

import statistics
from collections import defaultdict
from contextlib import suppress
from itertools import accumulate, pairwise

import psutil

SLICES = 20
STEPS_FORGIVEN = 3
STEADY_GROWTH_ALLOWED_MB = 3
GROWTH_ALLOWED_MB = 20


class MemorySeries:
    def __init__(self, name):
        self._name = name
        self._rounds = 0
        self._by_process = defaultdict(list)

    def sample(self, pid):
        self._rounds += 1
        if pid:
            with suppress(psutil.Error):
                # Pages of libraries are left out. They are read in when code first runs.
                memory = psutil.Process(pid).memory_info()
                self._by_process[pid].append((memory.rss - memory.shared) / 1e6)

    def problems(self):
        """If the process was replaced, the one that lived longest is judged."""
        samples = max(self._by_process.values(), key=len, default=[])
        if len(samples) < max(SLICES, self._rounds / 2):
            yield f"{self._name} cannot be judged: it gave {len(samples)} of {self._rounds} samples"
            return
        medians = medians_of(samples)
        total, steady = growth_of(medians)
        print(f"Memory of {self._name} in MB, from {len(samples)} of {self._rounds} samples:")
        print(" ", *(f"{median:.1f}" for median in medians))
        print(
            f"  It grew by {total:.1f}, or {steady:.1f} without the {STEPS_FORGIVEN} largest steps"
        )
        if not is_flat(samples):
            yield f"the memory of {self._name} is not flat"


def is_flat(samples):
    total, steady = growth_of(medians_of(samples))
    return total <= GROWTH_ALLOWED_MB and steady <= STEADY_GROWTH_ALLOWED_MB


def medians_of(samples):
    edges = (len(samples) * number // SLICES for number in range(SLICES + 1))
    return [statistics.median(samples[start:end]) for start, end in pairwise(edges)]


def growth_of(medians):
    """Return the growth with and without its largest steps. What is given back does not count."""
    lowest_from_the_end = accumulate(reversed(medians), min)
    steps = sorted(later - earlier for later, earlier in pairwise(lowest_from_the_end))
    return sum(steps), sum(steps[:-STEPS_FORGIVEN])
