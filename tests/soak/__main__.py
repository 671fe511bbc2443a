"""`make soak [SOAK="--seed 2 --minutes 30"]`: random work and random kills, and then an audit."""

import argparse
import random
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from flumi.sandbox.sandbox import Sandbox
from tests.soak.audit import audit
from tests.soak.faults import Faults, Replicas
from tests.soak.memory import MemorySeries
from tests.soak.watchers import Watchers
from tests.soak.workload import Workload
from tests.support.cluster import Cluster
from tests.support.commands import alive
from tests.support.isolation import isolate
from tests.support.stacks import Stacks

# After this share of the time one replica is paused instead of killed, so that a leak could show.
SPARED_FROM = 0.15
MEASURED_FROM = 1 / 3
# Requests may fail while the API server is away, so a soak could otherwise pass by doing nothing.
MUST_HAPPEN = (
    *("Programs created", "Programs edited", "Programs deleted", "Stacks created"),
    *("Stacks deleted", "downloads answered 200", "runs of Pulumi seen"),
    *(
        "Stacks renamed or created again",
        "rotated values seen deployed",
        "runs of the steady Stack",
    ),
    *("commits to one folder", "commits for several Stacks", "commits for no Stack"),
    *("commits seen deployed", "approved changes seen deployed", "plans rejected"),
    *("plans approved after an edit had superseded them", "plans to destroy approved"),
    *("previews awaited and deleted", "previews that showed their change"),
    *("managers killed", "pods killed", "API servers killed"),
)


def soak(cluster, folder, seed, seconds, tally):
    """Yield each problem."""
    with ExitStack() as cleanup:
        stacks = Stacks(cluster.namespace(), folder)
        replicas = Replicas(cluster, cleanup)
        workload = Workload(stacks, cleanup, seed, tally)
        faults = Faults(stacks, replicas, random.Random(f"faults {seed}"), tally)
        permissions = workload.reviewed.approver.permissions
        watchers = cleanup.enter_context(Watchers(stacks, replicas, permissions, seed, tally))
        manager, agent = MemorySeries("the spared manager"), MemorySeries("the long-lived agent")
        started, next_sample = time.monotonic(), 0
        while (share := (time.monotonic() - started) / seconds) < 1:
            workload.step()
            faults.step(sparing=share > SPARED_FROM)
            if share > MEASURED_FROM and time.monotonic() > next_sample:
                next_sample = time.monotonic() + 1
                manager.sample(replicas.all[0].process.pid)
                agent.sample(workload.steady_agent())
            time.sleep(0.1)  # The pace of the work.
        faults.end()
        print("The faults have ended; waiting for everything to settle", flush=True)
        try:
            yield from audit(workload, replicas)
        except Exception:  # noqa: BLE001
            # What the soak has found so far may explain this, so it must not be lost.
            yield f"the audit stopped early: {traceback.format_exc()}"
        yield from workload.problems
        yield from dict.fromkeys(watchers.problems)
        yield from manager.problems()
        yield from agent.problems()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    tools = isolate()
    folder, tally = Path(tempfile.mkdtemp(prefix="flumi-soak-")), Counter()
    print(f"Seed {options.seed}, {options.minutes:g} minutes, in {folder}", flush=True)
    with Sandbox(tools, folder / "sandbox", manager=False) as sandbox:
        problems = list(soak(Cluster(sandbox), folder, options.seed, options.minutes * 60, tally))
    if left := alive(psutil.Process().children(recursive=True)):
        problems.append(f"processes are left: {left}")
    problems += [f"no {what}: soak for longer" for what in MUST_HAPPEN if not tally[what]]
    print(*(f"{count:8,} {what}" for what, count in sorted(tally.items())), sep="\n")
    if problems:
        sys.exit("\n".join([*problems, f"FAILED; the logs are in {folder}"]))
    shutil.rmtree(folder)
    print("passed")


if __name__ == "__main__":
    main()
