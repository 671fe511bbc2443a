"""The long mode: `python -m tests.simulation` plays a million histories."""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.search import explain, first_finding

BATCH = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=1_000_000)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds, started = range(options.first, options.first + options.histories), time.monotonic()
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    with ProcessPoolExecutor(options.processes) as pool:
        for batch, finding in zip(batches, pool.map(first_finding, batches), strict=True):
            if finding:
                pool.shutdown(cancel_futures=True)
                sys.exit(explain(finding))
            seconds = time.monotonic() - started
            print(f"Seeds {seeds[0]} to {batch[-1]} passed, after {seconds:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
