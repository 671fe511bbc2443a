"""Stacks under flumi and under pulumi-kubernetes-operator, with the same Pulumi and programs.

The two define the same kinds, so each has a control plane and a node of its own.
"""

import itertools
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil

from benchmarks.figures import alternately, ratio
from benchmarks.publishing import memory_of
from benchmarks.stacks import is_ready
from fileserver.programs import REQUESTED_AT
from tests.support.cluster import Cluster, unique
from tests.support.git import GitHost
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.stacks import Stacks
from tests.support.upstream.manager import start_upstream
from tests.support.upstream.sandbox import UpstreamSandbox
from tests.support.waiting import eventually

ROUNDS = 9
STACK_NAMES = [f"s{number}" for number in range(20)]
IDLE_SECONDS = 300
"""By default, flumi deletes a pod that has been idle for this long."""

# Upstream has no way to ask only for a poll. Its request does nothing more than a poll that finds
# a commit: both lead to one new pod and one update. In flumi, it would also replace the warm pod.
UPSTREAMS_REQUEST = "pulumi.com/reconciliation-request"


class _Side:
    """One manager and its Stacks. Each Stack manages one file, which has a new text each time."""

    def __init__(self, namespace, manager, git_host, poll_annotation):
        folder = namespace.cluster.sandbox.folder / "bench"
        folder.mkdir()
        self.manager = manager
        self.stacks = Stacks(namespace, folder)
        self._git_host = git_host
        self._poll_annotation = poll_annotation
        self._names = iter(STACK_NAMES)
        self._texts = (f"text {number}" for number in itertools.count())

    def time_new_stack(self):
        program = self._publish()
        return self._time_creation(next(self._names), program)

    def config_edit_timer(self):
        """Deploy a Stack, and return a function that times one edit of its config."""
        name = next(self._names)
        program = self._publish()
        self._time_creation(name, program)

        def time_edit():
            text = next(self._texts)
            edit = partial(self.stacks.edit, name, config={"text": text})
            return self._time_update(name, edit, program, text)

        return time_edit

    def commit_timer(self):
        """Deploy a Stack from git, and return a function that times one more commit."""
        name = next(self._names)
        repository = self._git_host.repository(f"{self.stacks.namespace.name}/{name}.git")

        def commit_and_time(change):
            text = next(self._texts)
            resources = {"file": file_resource(self.stacks.folder / name, text)}
            repository.commit(project(resources=resources))
            return self._time_update(name, change, name, text)

        def ask_for_a_poll():
            changes = {"metadata": {"annotations": {self._poll_annotation: unique("push")}}}
            self.stacks.cluster.call("PATCH", f"{self.stacks.path}/{name}", changes)

        # With this period, no regular poll finds a commit before the clock starts.
        spec = {"projectRepo": repository.url, "branch": "main", "resyncFrequencySeconds": 3600}
        commit_and_time(partial(self.stacks.create, None, name, **spec))
        return partial(commit_and_time, ask_for_a_poll)

    def deploy_all(self):
        programs = {name: self._publish() for name in self._names}
        for name, program in programs.items():
            self.stacks.create(program, name, config={"text": name})
        eventually(lambda: self.count_ready() == len(programs), seconds=IDLE_SECONDS)
        assert all(self.stacks.content(program) == name for name, program in programs.items())

    def count_ready(self):
        objects = self.stacks.cluster.call("GET", self.stacks.path)["items"]
        return sum(_successful_update(obj) is not None for obj in objects)

    def count_pods(self):
        return len(self.stacks.cluster.call("GET", f"{self.stacks.namespace.core}/pods")["items"])

    def megabytes(self):
        """Return the manager's resident memory, plus the proportional set size of all pods.

        A page that several pods share counts once. The manager's pages count in full, because
        flumi's would otherwise be shared with this benchmark's own Python.
        """
        pods = sum(map(_proportional_bytes, self.stacks.pod_processes())) / 1e6
        manager = memory_of(self.manager)
        print(f"    manager {manager:,.0f} MB, {self.count_pods()} pods {pods:,.0f} MB", flush=True)
        return manager + pods

    def anonymous_megabytes(self):
        """Return the memory that no file backs, and that the kernel therefore cannot drop."""
        processes = [psutil.Process(self.manager.process.pid), *self.stacks.pod_processes()]
        sizes = [process.memory_info() for process in processes]
        return sum(size.rss - size.shared for size in sizes) / 1e6

    def _publish(self):
        program = self.stacks.program("${text}", config={"text": {"type": "string"}})
        eventually(lambda: self.stacks.namespace.get(program).get("status", {}).get("artifact"))
        return program

    def _time_creation(self, name, program):
        text = next(self._texts)
        create = partial(self.stacks.create, program, name, config={"text": text})
        return self._time_update(name, create, program, text)

    def _time_update(self, name, change, file, text):
        """Time from the change until a watch shows the Stack as Ready after a new update."""
        stacks = self.stacks
        runs = stacks.pulumi_runs()
        path = f"{stacks.path}?fieldSelector=metadata.name={name}"
        earlier = [None, *map(_successful_update, stacks.cluster.call("GET", path)["items"])]
        with stacks.cluster.watch(path) as objects:
            started = time.perf_counter()
            change()
            has_updated = any(_successful_update(obj) not in earlier for obj in objects)
            seconds = time.perf_counter() - started
        assert has_updated, stacks.get(name).get("status")
        assert stacks.content(file) == text
        assert stacks.pulumi_runs() == runs + 1
        return seconds


def _successful_update(stack):
    """Return the name of the last update, if it succeeded and the Stack is Ready."""
    status = stack.get("status", {})
    if is_ready(status) and status["lastUpdate"]["state"] == "succeeded":
        return status["lastUpdate"]["name"]
    return None


def _proportional_bytes(process):
    try:
        return process.memory_full_info().pss
    except psutil.NoSuchProcess:
        return 0


@contextmanager
def _both_sides(cluster, files):
    """Yield flumi's side and upstream's. Both managers have their default settings."""
    with ExitStack() as cleanup:
        host = GitHost(cluster.sandbox.folder / "git", cleanup, tls=True)
        trust = {"FLUMI_GIT_CA_BUNDLE": host.certificate}
        manager = Manager(cluster.sandbox, cleanup, base=(), env=trust).ready()
        ours = _Side(cluster.namespace(), manager, host, REQUESTED_AT)

        sandbox = cleanup.enter_context(UpstreamSandbox(cluster.sandbox.tools, files))
        sandbox.trust(host.certificate)
        namespace = Cluster(sandbox).namespace()
        upstream = start_upstream(namespace, cleanup, STACK_NAMES)
        yield ours, _Side(namespace, upstream, host, UPSTREAMS_REQUEST)
        assert "unable to connect" not in upstream.log_text(), "the sandbox has delayed upstream"


def _figure(work, values, **options):
    bars = dict(zip(("flumi", "upstream"), values, strict=True))
    return ratio(work, *values, **options)._replace(bars=bars)


def deployments(cluster, files):
    with _both_sides(cluster, files) as sides:
        times = alternately(ROUNDS, *(side.time_new_stack for side in sides))
        yield _figure("Seconds to deploy a new Stack", times, at_most=0.8)
        times = alternately(ROUNDS, *(side.commit_timer() for side in sides))
        yield _figure("Seconds to deploy a new commit", times, at_most=0.5)
        times = alternately(ROUNDS, *(side.config_edit_timer() for side in sides))
        yield _figure("Seconds to deploy a config edit", times, at_most=0.5)


def memory_at_rest(cluster, files):
    count = len(STACK_NAMES)
    with _both_sides(cluster, files) as sides:
        ours, theirs = sides
        # flumi goes last, so that its pods are still warm when both are measured.
        theirs.deploy_all()
        ours.deploy_all()
        assert [side.count_pods() for side in sides] == [count, count]
        held = [side.megabytes() for side in sides]
        yield _figure(f"Megabytes of memory, {count} Stacks just deployed", held, unit="MB")

        time.sleep(IDLE_SECONDS)
        eventually(lambda: ours.count_pods() == 0)
        assert [side.count_ready() for side in sides] == [count, count]
        held = [side.megabytes() for side in sides]
        yield _figure(f"Megabytes of memory, {count} Stacks at rest", held, at_most=0.2, unit="MB")
        # Each of upstream's pods runs its own copy of the agent, whose pages are much of its total.
        held = [side.anonymous_megabytes() for side in sides]
        yield ratio("The same, without the pages of files", *held, unit="MB")
