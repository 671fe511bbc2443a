"""Plays many histories, on every core."""

import argparse
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.search import explain, failures_in
from tests.simulation.situations import Situation

_BATCH = 1000
_SEEDS_LISTED = 100


def _play(seeds):
    """Return the seeds' failures, an explanation of the first, and the situations reached.

    Explaining replaces the clock, so it must not happen in the process that has the pool's thread.
    """
    reached = Counter()
    failures = failures_in(seeds, reached=reached)
    return failures, explain(failures[0]) if failures else None, reached


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=1_000_000)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.histories)
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]
    started = time.monotonic()
    failed = []
    reached = Counter()
    with ProcessPoolExecutor(options.processes) as pool:
        results = zip(batches, pool.map(_play, batches), strict=True)
        for batch, (failures, explanation, reached_in_batch) in results:
            reached += reached_in_batch
            # The run goes on after a failure, since one fault must not hide a rarer one.
            if failures:
                print(explanation)
            failed += [failure.seed for failure in failures]
            seconds = time.monotonic() - started
            played = f"Played seeds {seeds[0]} to {batch[-1]} in {seconds:.0f} s"
            print(f"{played}; {len(failed)} failed.", flush=True)
    print("So many histories have reached each situation:")
    for situation in Situation:
        print(f"{reached[situation]:8}  {situation}")
    if failed:
        sys.exit(f"These seeds failed: {failed[:_SEEDS_LISTED]}")


if __name__ == "__main__":
    main()
