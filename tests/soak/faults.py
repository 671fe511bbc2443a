"""Two managers behind one address, and what is done to them, to pods and to the API server."""

import http.client
import random
import signal
import time
from contextlib import suppress

import psutil

from tests.soak.agenda import API_SERVER_AWAY
from tests.soak.leftovers import RUNS_KEPT
from tests.soak.workload import STEADY
from tests.support.manager import Manager, request
from tests.support.previews import preview_pods
from tests.support.servers import http_server, reply
from tests.support.stacks import WITH_STACKS

_FLAGS = (
    *(WITH_STACKS, "--leader-elect", "--workspace-idle-timeout=20s"),
    *("--leader-election-lease-duration=6s", "--leader-election-renew-deadline=4s"),
    "--leader-election-retry-period=1s",
    f"--runs-kept={RUNS_KEPT}",
    "--artifact-cache-bytes=500000",  # Full early on, so that its filling is not taken for a leak.
)


class Replicas:
    def __init__(self, cluster, cleanup):
        self._cluster, self._cleanup = cluster, cleanup
        self._service = cleanup.enter_context(http_server(self._forward))
        self.ever = []
        self.all = [self._start(), self._start()]

    def restart(self, index):
        self.all[index].process.wait(30)
        self.all[index] = self._start()

    def _start(self):
        address = f"--program-fs-adv-addr={self._service}"
        self.ever.append(Manager(self._cluster.sandbox, self._cleanup, *_FLAGS, address))
        return self.ever[-1]

    def _forward(self, handler):
        """As a Service does, to any replica. If that one is dead, the connection is cut."""
        with suppress(OSError, http.client.HTTPException):
            answer = request(random.choice(self.all).url + handler.path)
            reply(handler, answer.status, answer.body)


class Faults:
    def __init__(self, stacks, replicas, rng, tally):
        self._stacks, self._replicas, self._random, self._tally = stacks, replicas, rng, tally
        self._next = time.monotonic() + 10
        self._repairs = []

    def step(self, sparing):
        now = time.monotonic()
        for due, repair in list(self._repairs):
            if due < now:
                self._repairs.remove((due, repair))
                repair()
        if now > self._next:
            self._next = now + self._random.uniform(1, 12)
            faults = {
                self._hit_a_manager: 4,
                self._hit_a_pod: 6,
                self._hit_a_preview: 2,
                self._kill_the_api_server: 1,
            }
            (fault,) = self._random.choices(list(faults), list(faults.values()))
            with suppress(psutil.Error, ProcessLookupError, *API_SERVER_AWAY):
                if what := fault(sparing):
                    self._tally[what] += 1
                    print(time.strftime("%T", time.gmtime()), what, flush=True)

    def end(self):
        while self._repairs:
            self._repairs.pop(0)[1]()
        self._restart_the_garbage_collector()

    def _restart_the_garbage_collector(self):
        """Kubernetes misses a deletion if the name is used again while its watch is down.

        That Stack's records then stay until a new collector has listed everything.
        """
        cluster = self._stacks.cluster
        cluster.sandbox.processes["kube-controller-manager"].kill()
        wait_until_started = cluster.plane.start_controller_manager()
        wait_until_started()

    def _later(self, seconds, repair):
        self._repairs.append((time.monotonic() + seconds, repair))

    def _hit_a_manager(self, sparing):
        index, roll = self._random.randrange(2), self._random.random()
        manager = self._replicas.all[index]
        if manager.process.wait(0) is not None:
            return None
        if sparing and index == 0:
            manager.signal(signal.SIGSTOP)
            self._later(10 * roll, lambda: manager.signal(signal.SIGCONT))
            return "managers paused"
        manager.signal(signal.SIGKILL if roll < 0.7 else signal.SIGTERM)
        manager.process.wait(30)
        self._later(self._random.uniform(0, 5), lambda: self._replicas.restart(index))
        return "managers killed" if roll < 0.7 else "managers stopped"

    def _hit_a_pod(self, _):
        """For choice, one that is in the middle of a run."""
        stacks, roll, pick = self._stacks, self._random.random(), self._random.random()
        listed = stacks.cluster.call("GET", stacks.path)["items"]
        listed = [stack for stack in listed if stack["metadata"]["name"] != STEADY]
        running = [stack for stack in listed if "currentUpdate" in stack["status"]] or listed
        name = running and running[int(pick * len(running))]["metadata"]["name"]
        pod = stacks.pod(name)
        return pod and self._delete_or_kill(pod, roll, "pods")

    def _hit_a_preview(self, _):
        roll = self._random.random()
        pods = preview_pods(self._stacks)
        return pods and self._delete_or_kill(pods[0], roll, "pods of previews")

    def _delete_or_kill(self, pod, roll, what):
        stacks = self._stacks
        if roll < 0.3:
            stacks.cluster.call("DELETE", f"{stacks.namespace.core}/pods/{pod['metadata']['name']}")
            return f"{what} deleted"
        with suppress(StopIteration):  # It has no process yet, or any more.
            stacks.kill_processes_of(pod)
            return f"{what} killed"

    def _kill_the_api_server(self, _):
        cluster = self._stacks.cluster
        if (server := cluster.sandbox.processes["kube-apiserver"]).wait(0) is not None:
            return None
        server.kill()
        self._later(self._random.uniform(0, 5), cluster.plane.start_api_server)
        return "API servers killed"
