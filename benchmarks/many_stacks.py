"""The Stack controller with hundreds or thousands of Stacks."""

import itertools
import os
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict

from benchmarks.figures import Figure, alternately, ratio, seconds_of
from benchmarks.publishing import cpu_seconds_of, memory_of, wait_for, write_all
from benchmarks.stacks import UP, bare_pulumi, is_ready, managed, seconds_until_ready
from controllers.stack.spec.resolve import read_stack
from flumi.sandbox.sandbox import Sandbox
from tests.support.agent import write_files
from tests.support.cluster import Cluster
from tests.support.git import GitHost
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually

WRITES = ("POST", "PUT", "PATCH", "DELETE")
AT_ONCE = 2 * len(os.sched_getaffinity(0))


def create_all(stacks, specs):
    kind = {"apiVersion": "pulumi.com/v1", "kind": "Stack"}
    objects = (kind | {"metadata": {"name": name}, "spec": spec} for name, spec in specs.items())
    write_all(stacks.cluster, (("POST", stacks.path, obj) for obj in objects))


def applied_at_once(cluster, count=200):
    names = [f"s{number}" for number in range(count)]
    with ExitStack() as cleanup:
        stacks, manager = managed(cluster, cleanup, f"--max-workspaces={AT_ONCE}")
        resources = {"file": file_resource(stacks.folder / "${pulumi.project}-${pulumi.stack}", "")}
        program, _ = stacks.namespace.publish({"resources": resources})
        spec = {"backend": stacks.backend, "programRef": {"name": program}}

        def through_stacks():
            create_all(stacks, {name: spec | {"stack": name} for name in names})
            eventually(
                lambda: manager.log_text().count('"state": "succeeded"') >= count, seconds=1800
            )
            for name in names[-AT_ONCE:]:
                stacks.ready(name)

        ours = seconds_of(through_stacks)
        statuses = [stack["status"] for stack in cluster.call("GET", stacks.path)["items"]]

    def by_hand(name):
        folder = write_files(stacks.folder / "bare" / name, project(resources=resources))
        bare_pulumi(stacks, folder, ("stack", "init", name), UP)

    with ThreadPoolExecutor(AT_ONCE) as threads:
        bare = seconds_of(lambda: list(threads.map(by_hand, names)))
    work = f"{count} new Stacks at once, against bare Pulumi, both {AT_ONCE} at a time"
    yield ratio(work, ours, bare, at_most=2)
    at_first_try = sum(is_ready(status) and len(status["history"]) == 1 for status in statuses)
    yield Figure(
        "Stacks ready at their first attempt", str(at_first_try), "all", at_first_try == count
    )


def _seed_copies(stacks, name, numbers):
    """Each copy has the status and the record of one real Stack, under its own names."""
    cluster, real, runs = stacks.cluster, stacks.get(name), f"{stacks.path[:-1]}runs"
    record = cluster.call("GET", f"{runs}/{real['status']['lastUpdate']['name']}")
    names, status = [f"copy-{number}" for number in numbers], real["status"]
    status["lastUpdate"]["generation"] = status["observedGeneration"] = 1
    status["conditions"][0]["observedGeneration"] = 1

    def copy(own):
        metadata = {"name": own, "finalizers": real["metadata"]["finalizers"]}
        return (
            "POST",
            stacks.path,
            real | {"metadata": metadata, "spec": real["spec"] | {"stack": own}},
        )

    def status_of(own):
        # This digest covers the uid, which only the API server can choose.
        spec_version = asdict(read_stack(created[own]).spec_version)
        identity = status["identity"] | {"stack": own}
        value = status | {"identity": identity, "specVersion": spec_version}
        return (
            "PATCH",
            f"{stacks.path}/{own}/status",
            [{"op": "add", "path": "/status", "value": value}],
        )

    def record_of(own):
        labels = dict.fromkeys(record["metadata"]["labels"], own)
        return "POST", runs, record | {"metadata": {"name": f"up-{own}", "labels": labels}}

    write_all(cluster, map(copy, names))
    created = {each["metadata"]["name"]: each for each in cluster.call("GET", stacks.path)["items"]}
    write_all(cluster, map(status_of, names))
    write_all(cluster, map(record_of, names))


class _SettledFleet:
    """One real Stack and its copies, without pods, under a manager that has just restarted."""

    def __init__(self, cluster, cleanup, count):
        self._stacks, first_manager = managed(cluster, cleanup)
        self._name = self._stacks.create(self._stacks.program())
        self._numbers = itertools.count()
        self._stacks.ready(self._name)
        for _ in range(8):  # A history of runs makes the status as large as that of a Stack in use.
            self.seconds_for_an_edit()
        first_manager.stop()
        self._stacks.namespace.kubectl("delete", "pods", "--all")
        _seed_copies(self._stacks, self._name, range(1, count))

        flags = (f"--program-fs-adv-addr={first_manager.url}", "--zap-time-encoding=epoch")
        self.manager = Manager(
            cluster.sandbox, cleanup, WITH_STACKS, *flags, port=first_manager.port
        ).ready()
        labels = {"controller": "stack-controller", "result": "success"}
        self.restart_seconds = wait_for(
            self.manager, "controller_runtime_reconcile_total", count, **labels
        )

    def seconds_for_an_edit(self):
        def edit():
            self._stacks.edit(self._name, config={"number": next(self._numbers)})

        return seconds_until_ready(self._stacks, self._name, edit)


def settled(cluster, count=10_000, seconds=60):
    with ExitStack() as cleanup:
        # The baseline has its own control plane, so that edits to both fleets can alternate.
        second_sandbox = cleanup.enter_context(Sandbox(cluster.sandbox.tools, manager=False))
        small = _SettledFleet(Cluster(second_sandbox), cleanup, 10)
        memory_for_ten = memory_of(small.manager)
        large = _SettledFleet(cluster, cleanup, count)
        manager = large.manager
        time.sleep(10)
        before = cpu_seconds_of(manager)
        time.sleep(seconds)
        share, memory = (cpu_seconds_of(manager) - before) / seconds, memory_of(manager)
        writes = sum(manager.metric("rest_client_requests_total", method=m) for m in WRITES)
        pods = len(cluster.call("GET", "/api/v1/pods")["items"])
        edits = (large.seconds_for_an_edit, small.seconds_for_an_edit)
        for edit in edits:
            edit()  # The first edit also starts a pod, so its time does not count.
        among_all, among_ten = alternately(15, *edits)
    yield Figure(
        f"{count:,} settled Stacks, from a restart to a minute later",
        f"{pods} pods, {writes:.0f} writes, {share:.2%} of a core",
        "none, none, under 1%",
        (pods, writes) == (0, 0) and share < 0.01,
    )
    yield Figure(
        "Their restart and memory",
        f"{large.restart_seconds:.0f} s; {memory:.0f} MB, against {memory_for_ten:.0f} MB for ten",
    )
    yield ratio("An edit to one of them, against one of ten", among_all, among_ten, at_most=1.1)


def polls(cluster, count=1000, repositories=10, period=60):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        host, times = GitHost(stacks.folder / "git", cleanup), defaultdict(list)
        urls = [host.repository() for _ in range(repositories)]
        for repository in urls:
            repository.commit(project())
        # The missing prerequisite keeps the Stacks from running, but not from polling.
        spec = {"stack": "dev", "branch": "main", "prerequisites": [{"name": "missing"}]}
        specs = {f"s{n}": spec | {"projectRepo": urls[n % repositories].url} for n in range(count)}
        create_all(stacks, specs)
        for name in specs:
            stacks.reason(name, "PrerequisiteNotSatisfied")
        host.intercept = lambda asked: (
            asked.command == "GET" and times[asked.path].append(time.monotonic())
        )
        eventually(
            lambda: sum(len(each) > 1 for each in times.values()) == repositories,
            seconds=3 * period,
        )
    rate = sum(period / (second - first) for first, second, *_ in times.values())
    yield Figure(
        f"Polls in a period for {count:,} Stacks in {repositories} repositories",
        f"{rate:.1f}",
        f"{repositories}, give or take the jitter of a tenth",
        abs(rate / repositories - 1) <= 0.1,
    )
