"""What a user waits for with a new Stack, and the means to time a Stack beside Pulumi by hand."""

import json
import time
from contextlib import ExitStack

from benchmarks.figures import Figure, alternately, ratio, seconds_of
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.downloads import Registry, install_in_a_new_pod
from tests.support.manager import Manager
from tests.support.projects import project
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

UP = ("up", "--yes", "--skip-preview", "--non-interactive")


def managed(cluster, cleanup, *flags):
    folder = cluster.sandbox.folder / unique("bench")
    folder.mkdir()
    stacks = Stacks(cluster.namespace(), folder)
    stacks.wait_seconds = 1800
    return stacks, Manager(cluster.sandbox, cleanup, WITH_STACKS, *flags).ready()


def is_ready(status):
    return any(c["type"] == "Ready" and c["status"] == "True" for c in status.get("conditions", ()))


def seconds_until_ready(stacks, name, change):
    """From the change until a watch shows the Stack as ready after another run."""
    code, stack = stacks.cluster.send("GET", f"{stacks.path}/{name}")
    before = json.loads(stack)["status"].get("lastUpdate") if code == 200 else None
    with stacks.cluster.watch(f"{stacks.path}?fieldSelector=metadata.name={name}", 600) as events:
        started, status = time.perf_counter(), {}
        change()
        while not (is_ready(status) and status["lastUpdate"] != before):
            status = next(events)["status"]
        return time.perf_counter() - started


def bare_pulumi(stacks, folder, *commands):
    return seconds_of(lambda: [run("pulumi", *c, env=stacks.env, cwd=folder) for c in commands])


def new_stack(cluster):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        program, _ = stacks.namespace.publish({})
        folder = write_files(stacks.folder / "bare", project())

        def through_a_stack():
            name, spec = unique("new"), {"workspaceReclaimPolicy": "Delete"}
            seconds = seconds_until_ready(
                stacks, name, lambda: stacks.create(program, name, stack=name, **spec)
            )
            eventually(lambda: not stacks.pod(name))
            return seconds

        times = alternately(
            9,
            through_a_stack,
            lambda: bare_pulumi(stacks, folder, ("stack", "init", unique("bare")), UP),
        )
    yield ratio("A new Stack to Ready, against `pulumi stack init` and `up`", *times, at_most=1.8)


def download_cache(cluster):
    for runtime in ("python", "nodejs"):
        with ExitStack() as cleanup:
            place = (
                Registry(cleanup),
                runtime,
                cluster.sandbox.environment,
                cluster.sandbox.folder / runtime,
            )
            first, second = (len(install_in_a_new_pod(*place)[1]) for _ in range(2))
        work = f"Downloads for a {runtime} project's second pod, against its first"
        yield Figure(work, f"{second} / {first}", "none", second == 0 < first)
