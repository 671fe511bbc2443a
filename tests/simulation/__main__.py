"""The long mode: `python -m tests.simulation` plays a million histories."""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.search import explain, findings_in

BATCH = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=1_000_000)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds, started = range(options.first, options.first + options.histories), time.monotonic()
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    failed = []
    with ProcessPoolExecutor(options.processes) as pool:
        for batch, findings in zip(batches, pool.map(findings_in, batches), strict=True):
            # The run goes on after a failure, since one fault must not hide a rarer one.
            if findings:
                print(explain(findings[0]))
            failed += [finding.seed for finding in findings]
            seconds, played = time.monotonic() - started, f"seeds {seeds[0]} to {batch[-1]}"
            print(f"Played {played} in {seconds:.0f} s; {len(failed)} failed.", flush=True)
    if failed:
        sys.exit(f"These seeds failed: {failed[:100]}")


if __name__ == "__main__":
    main()
