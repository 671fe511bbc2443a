"""How soon a Stack acts on a push, once a webhook has annotated it."""

import statistics
import time
from contextlib import ExitStack

from benchmarks.figures import Figure
from benchmarks.stacks import is_ready, managed
from fileserver.programs import REQUESTED_AT
from tests.support.cluster import unique
from tests.support.git import GitHost
from tests.support.projects import project
from tests.support.waiting import eventually

ROUNDS = 9
TARGET_SECONDS = 2
QUIET_SECONDS = 1.1
"""After this time, the last poll no longer delays the next."""


def seen_at_once(cluster):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        host = GitHost(stacks.folder / "git", cleanup)
        yield _figure("with a warm pod", stacks, host)
        yield _figure("with no pod", stacks, host, workspaceReclaimPolicy="Delete")
        yield _figure("for one of 50 Stacks", stacks, host, others=49)
        host.intercept = lambda _: time.sleep(0.25)
        yield _figure("for one of 50 Stacks on a slow host", stacks, host, others=49)


def _figure(case, stacks, host, others=0, **settings):
    """Annotate the Stacks one after another, as a Receiver does, and time the one that can run."""
    repository = host.repository()
    commit = repository.commit(project(name=unique("project")))
    spec = {"projectRepo": repository.url, "branch": "main", "resyncFrequencySeconds": 3600}
    names = [stacks.create(**spec, prerequisites=[{"name": "missing"}]) for _ in range(others)]
    name = stacks.create(**spec, **settings)
    names.insert(len(names) // 2, name)
    samples = []
    for _ in range(ROUNDS):
        stacks.reason(name, "ProcessingCompleted", commit)
        if settings.get("workspaceReclaimPolicy") == "Delete":
            eventually(lambda: not stacks.pod(name))
        time.sleep(QUIET_SECONDS)
        commit = repository.commit({})
        samples.append(_seconds_until_preparing(stacks, name, names))
    stacks.reason(name, "ProcessingCompleted", commit)
    return Figure(
        f"From the annotation to the run's preparation, {case}",
        f"{statistics.median(samples):.2f} s, and {max(samples):.2f} s at worst",
        f"under {TARGET_SECONDS} s",
        max(samples) < TARGET_SECONDS,
    )


def _seconds_until_preparing(stacks, name, annotated):
    """Time from the first annotation until the status says that a run is being prepared."""
    changes = {"metadata": {"annotations": {REQUESTED_AT: unique("webhook")}}}
    with stacks.cluster.watch(f"{stacks.path}?fieldSelector=metadata.name={name}") as objects:
        started = time.perf_counter()
        for each in annotated:
            stacks.cluster.call("PATCH", f"{stacks.path}/{each}", changes)
        status = next(obj["status"] for obj in objects if not is_ready(obj["status"]))
        seconds = time.perf_counter() - started
    assert any(entry["reason"] == "StackProcessing" for entry in status["conditions"]), status
    return seconds
