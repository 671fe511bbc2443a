import itertools
import time
from contextlib import ExitStack

from benchmarks.figures import Figure, alternately, seconds_of
from benchmarks.publishing import cpu_seconds_of, wait_for, write_all
from tests.support.agent import write_files
from tests.support.commands import run
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS, Stacks

WRITES = ("POST", "PUT", "PATCH", "DELETE")


def deployed(cluster, cleanup):
    folder = cluster.sandbox.folder / "bench"
    folder.mkdir()
    stacks = Stacks(cluster.namespace(), folder)
    manager = Manager(cluster.sandbox, cleanup, WITH_STACKS)
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    return stacks, manager, program, name


def warm_edit(cluster):
    numbers = itertools.count()
    with ExitStack() as cleanup:
        stacks, _, program, name = deployed(cluster, cleanup)
        events = cleanup.enter_context(cluster.watch(stacks.path, 600))

        def through_the_stack():
            before = stacks.get(name)["status"]["lastUpdate"]["name"]
            started, status = time.perf_counter(), None
            stacks.rewrite(program, str(next(numbers)))
            while not (status and is_ready(status) and status["lastUpdate"]["name"] != before):
                status = next(events)["status"]
            seconds = time.perf_counter() - started
            assert status["history"][0]["changes"]["update"] == 1
            return seconds

        def pulumi(*command):
            resources = {"file": file_resource(stacks.folder / "bare.txt", str(next(numbers)))}
            folder = write_files(stacks.folder / "bare", project(resources=resources))
            return seconds_of(lambda: run("pulumi", *command, env=stacks.env, cwd=folder))

        pulumi("stack", "init", "dev")
        up = ("up", "--yes", "--skip-preview", "--non-interactive")
        ours, bare = alternately(9, through_the_stack, lambda: pulumi(*up))
    yield Figure(
        "Program edit to Stack Ready on a warm pod, against bare `pulumi up`",
        f"{ours:.2f} s / {bare:.2f} s = {ours / bare:.2f}",
        "at most 2",
        ours / bare <= 2,
    )


def is_ready(status):
    return any(c["type"] == "Ready" and c["status"] == "True" for c in status["conditions"])


def settled(cluster, count=1000, seconds=60):
    """The statuses are copies of one real Stack's."""
    with ExitStack() as cleanup:
        stacks, manager, _, name = deployed(cluster, cleanup)
        stacks.edit(name, workspaceReclaimPolicy="Delete")
        stacks.ready(name)
        manager.stop()
        real = stacks.get(name)
        real["status"]["lastUpdate"]["generation"] = real["status"]["observedGeneration"] = 1
        real["status"]["conditions"][0]["observedGeneration"] = 1
        names = [f"copy-{number}" for number in range(count)]
        finalizers = real["metadata"]["finalizers"]
        copies = (real | {"metadata": {"name": n, "finalizers": finalizers}} for n in names)
        write_all(cluster, (("POST", stacks.path, copy) for copy in copies))
        seeding = [{"op": "add", "path": "/status", "value": real["status"]}]
        write_all(cluster, (("PATCH", f"{stacks.path}/{n}/status", seeding) for n in names))
        stacks.namespace.kubectl("delete", "pods", "--all")

        address = f"--program-fs-adv-addr={manager.url}"
        manager = Manager(
            cluster.sandbox, cleanup, WITH_STACKS, address, "--zap-time-encoding=epoch"
        )
        labels = {"controller": "stack-controller", "result": "success"}
        wait_for(manager.ready(), "controller_runtime_reconcile_total", count, **labels)
        time.sleep(3)
        before = cpu_seconds_of(manager)
        time.sleep(seconds)
        share = (cpu_seconds_of(manager) - before) / seconds
        writes = sum(manager.metric("rest_client_requests_total", method=m) for m in WRITES)
        pods = len(cluster.call("GET", "/api/v1/pods")["items"])
        assert all(is_ready(s["status"]) for s in cluster.call("GET", stacks.path)["items"])
    yield Figure(
        f"{count:,} settled Stacks, from a restart to a minute later",
        f"{pods} pods, {writes:.0f} writes, {share:.2%} of a core",
        "none, none, under 1%",
        (pods, writes) == (0, 0) and share < 0.01,
    )
