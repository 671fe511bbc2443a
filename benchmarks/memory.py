"""The manager's peak memory with objects of 1 MB, against the chart's limit."""

import base64
import random
import re
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import yaml

from benchmarks.figures import Figure
from benchmarks.programs import program_of
from flumi.resources import bundled
from tests.support.manager import Manager
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

COUNT = 200
SIZE = 10**6
PATIENCE_SECONDS = 900


def noise(seed):
    """Return text that hardly compresses, so that the cache of artifacts fills up."""
    return base64.b64encode(random.Random(seed).randbytes(SIZE * 3 // 4)).decode()


def figure(work, manager):
    values = yaml.safe_load(bundled("manifests/chart/values.yaml").read_text())
    limit = int(values["resources"]["limits"]["memory"].removesuffix("Mi"))
    status = Path(f"/proc/{manager.process.pid}/status").read_text()
    peak, now = (int(re.search(rf"{key}:\s*(\d+)", status)[1]) / 1024 for key in ("VmHWM", "VmRSS"))
    return Figure(work, f"peak {peak:.0f} MiB, now {now:.0f} MiB", f"under {limit}", peak < limit)


def wait_until(manager, check):
    def passes():
        manager.process.check_running()
        time.sleep(0.5)
        return check()

    eventually(passes, PATIENCE_SECONDS)


def wait_until_published(manager, namespace, names, generation):
    """The log is cheaper to read than a Program, but it lacks a write whose answer was lost."""

    def are_published():
        entries = (e for e in manager.logged("published") if e["generation"] == generation)
        unlogged = set(names) - {entry["object"].partition("/")[2] for entry in entries}
        return all(namespace.get(n)["status"]["observedGeneration"] == generation for n in unlogged)

    wait_until(manager, are_published)


def start(cluster, cleanup, *flags):
    manager = Manager(cluster.sandbox, cleanup, *flags)
    wait_until(manager, lambda: manager.probe("/readyz") == 200)
    return manager


def large_programs(cluster):
    """A few Programs are made of resources. They take far more memory to parse than text does."""
    namespace, names = cluster.namespace(), [f"p-{number:03}" for number in range(COUNT)]
    for number, name in enumerate(names):
        if number % 50:
            namespace.create(name, program={}, files={"data": noise(number)})
        else:
            namespace.create(name, program=program_of(SIZE, number))
    with ExitStack() as cleanup:
        manager = start(cluster, cleanup)
        yield figure(f"first list of {COUNT} Programs of 1 MB", manager)
        wait_until_published(manager, namespace, names, generation=1)
        yield figure("all published", manager)

        manager.signal(signal.SIGSTOP)
        api_server = cluster.sandbox.processes["kube-apiserver"]
        api_server.kill()  # This breaks the watch, so the manager must list again.
        cluster.plane.start_api_server()
        for name in names:
            namespace.patch(name, program={"description": "edited"})
        manager.signal(signal.SIGCONT)
        wait_until_published(manager, namespace, names, generation=2)
        yield figure("all edited during an outage, listed again and published", manager)


def slow_readers(cluster, count=100):
    """Indentation makes the Pulumi.yaml of a deeply nested Program far larger than the Program."""
    nested = list(range(50_000))
    for _ in range(90):
        nested = {"a": nested}
    namespace = cluster.namespace()
    with ExitStack() as cleanup:
        manager = start(cluster, cleanup)
        name, _ = namespace.publish({"variables": nested}, files={"data": noise(0)})
        folder = f"programs/{namespace.name}/{name}"
        for file in ("latest.tar.gz", "Pulumi.yaml"):
            size = len(manager.get(f"{folder}/{file}").body)
            for _ in range(count):
                client = socket.create_connection(("127.0.0.1", manager.port))
                cleanup.enter_context(client)
                client.sendall(f"GET /{folder}/{file} HTTP/1.1\r\nHost: flumi\r\n\r\n".encode())
                assert client.recv(12) == b"HTTP/1.1 200"
            time.sleep(5)  # The manager fills each connection's buffers.
            yield figure(f"{count} clients stop reading {file} of {size / 1e6:.0f} MB", manager)


def large_stacks(cluster):
    stacks = Stacks(cluster.namespace(), cluster.sandbox.folder)
    for number in range(COUNT):
        stacks.create("missing", config={"data": noise(number)})
    with ExitStack() as cleanup:
        manager = start(cluster, cleanup, WITH_STACKS, "--leader-elect")
        writes = {"method": "PATCH", "code": "200"}  # Each Stack gets a finalizer and a status.
        wait_until(
            manager, lambda: manager.metric("rest_client_requests_total", **writes) >= 2 * COUNT
        )
        yield figure(f"{COUNT} Stacks of 1 MB that wait for their source", manager)

        def lists_of_stacks():
            return sum(e["resource"] == "stacks.pulumi.com" for e in manager.logged("synced"))

        before = lists_of_stacks()
        manager.signal(signal.SIGSTOP)
        time.sleep(11)  # This is longer than the renew deadline.
        manager.signal(signal.SIGCONT)
        wait_until(manager, lambda: lists_of_stacks() > before)
        yield figure("after losing the Lease and leading again", manager)


def large_sources(cluster):
    stacks = Stacks(cluster.namespace(), cluster.sandbox.folder)
    cluster.install_crd("bench.test", "Source", "sources")
    kind = {"apiVersion": "bench.test/v1", "kind": "Source"}
    path = f"/apis/bench.test/v1/namespaces/{stacks.namespace.name}/sources"
    for number in range(COUNT):
        cluster.call("POST", path, kind | {"metadata": {"name": f"s-{number}"}})
        status = {"artifact": {"metadata": {"data": noise(number)}}}
        cluster.call("PATCH", f"{path}/s-{number}/status", {"status": status})
    name = stacks.create(fluxSource={"sourceRef": kind | {"name": "s-0"}})
    with ExitStack() as cleanup:
        manager = start(cluster, cleanup, WITH_STACKS)
        wait_until(manager, lambda: "has no artifact" in str(stacks.get(name)["status"]))
        yield figure(f"{COUNT} Flux sources with a status of 1 MB", manager)
