import asyncio
import json
import statistics
import time
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import aiohttp
import psutil
import uvloop

from benchmarks.figures import Figure, alternately, p99, ratio
from benchmarks.programs import program_of
from tests.support.manager import Manager

IN_FLIGHT = 25  # As many as the manager has by default.
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Cost(NamedTuple):
    seconds: float
    memory: float
    cpu_seconds: float
    listing_seconds: float = 0


def plain_client(cluster):
    return aiohttp.ClientSession(
        cluster.plane.server,
        connector=aiohttp.TCPConnector(ssl=cluster.tls),
        headers={"Authorization": f"Bearer {cluster.plane.token}"},
        raise_for_status=True,
    )


async def write(session, method, path, body):
    kind = "application/json-patch+json" if method == "PATCH" else "application/json"
    headers = {"Content-Type": kind, "Accept": METADATA_ONLY}
    async with session.request(method, path, data=json.dumps(body), headers=headers) as response:
        await response.read()


def write_all(cluster, requests):
    """Returns the seconds taken."""

    async def work(session, remaining):
        for request in remaining:
            await write(session, *request)

    async def run():
        async with plain_client(cluster) as session:
            remaining, started = iter(requests), time.perf_counter()
            await asyncio.gather(*(work(session, remaining) for _ in range(IN_FLIGHT)))
            return time.perf_counter() - started

    return uvloop.run(run())


def create_programs(namespace, numbers):
    manifests = (namespace.manifest(f"p-{n}", program=program_of(2000, n)) for n in numbers)
    write_all(namespace.cluster, (("POST", namespace.programs, m) for m in manifests))


def status_write(namespace, name, status):
    operations = [{"op": "add", "path": "/status", "value": status}]
    return "PATCH", f"{namespace.programs}/{name}/status", operations


def start(namespace, cleanup):
    flags = (f"--namespace={namespace.name}", "--zap-time-encoding=epoch")
    return Manager(
        namespace.cluster.sandbox, cleanup, *flags, "--program-fs-adv-addr=flumi"
    ).ready()


def wait_for(manager, metric, count, **labels):
    """Returns the seconds since the manager began to listen, which is just before it lists."""
    while manager.metric(metric, **labels) < count:
        manager.process.check_running()
        time.sleep(0.05 if "reconcile" in metric else 0.5)
    return time.time() - started_at(manager)


def started_at(manager):
    with manager.process.log.open() as log:
        return json.loads(log.readline())["timestamp"]


def publish(namespace, count):
    """Seconds from the start of the list to the last status written."""
    with ExitStack() as cleanup:
        manager = start(namespace, cleanup)
        wait_for(manager, "rest_client_requests_total", count, method="PATCH", code="200")
        seconds = manager.logged("published")[-1]["timestamp"] - started_at(manager)
        listing = manager.logged("programs.pulumi.com")[0]["timestamp"] - started_at(manager)
        return Cost(seconds, memory_of(manager), cpu_seconds_of(manager), listing)


def restart(namespace, count):
    """Seconds until every Program has been examined, and the writes made."""
    with ExitStack() as cleanup:
        manager = start(namespace, cleanup)
        seconds = wait_for(manager, "controller_runtime_reconcile_total", count, result="success")
        writes = sum(
            manager.metric("rest_client_requests_total", method=m) for m in ("PATCH", "POST")
        )
        return seconds, writes


def memory_of(manager):
    return psutil.Process(manager.process.pid).memory_info().rss / 1e6


def cpu_seconds_of(manager):
    return sum(psutil.Process(manager.process.pid).cpu_times()[:2])


def many_programs(cluster, count=5000):
    ours, plain = cluster.namespace(), cluster.namespace()
    for namespace in (ours, plain):
        create_programs(namespace, range(count))
    seconds, _, cpu, listing = publish(ours, count)
    items = cluster.call("GET", ours.programs)["items"]
    assert sum("artifact" in item["status"] for item in items) == count
    writes = [status_write(plain, item["metadata"]["name"], item["status"]) for item in items]
    baseline = write_all(cluster, writes)
    yield Figure(
        f"statuses a second for {count:,} new Programs, against a plain client",
        f"{count / seconds:.0f} / {count / baseline:.0f} = {baseline / seconds:.2f}",
        "at least 0.8",
        baseline / seconds >= 0.8,
    )
    yield Figure(
        f"the same without the first list's {listing:.1f} s",
        f"{baseline / (seconds - listing):.2f}; manager's CPU {cpu:.1f} s of {seconds:.1f} s",
    )
    seconds, writes = restart(ours, count)
    yield Figure("restart", f"{writes:.0f} writes, settled in {seconds:.1f} s", "none", writes == 0)


def edit_latency(cluster, edits=1000):
    ours, plain = cluster.namespace(), cluster.namespace()
    with ExitStack() as cleanup:
        start(ours, cleanup)
        name, _ = ours.publish(program_of(2000))
        plain.create(name, program=program_of(2000))
        published, raw = uvloop.run(time_edits(ours, plain, name, edits))
    work = "p99 from an edit's acceptance to its status on a watch, against one status write"
    yield ratio(work, p99(published), p99(raw), at_most=3, unit="ms")
    yield Figure(
        "medians", f"{statistics.median(published):.1f} ms / {statistics.median(raw):.1f} ms"
    )


async def time_edits(ours, plain, name, edits):
    published, raw = [], []
    async with (
        plain_client(ours.cluster) as session,
        session.get(ours.programs + "?watch=1&resourceVersion=0") as watch,
    ):
        for generation in range(2, edits + 2):
            edit = [{"op": "add", "path": "/program/description", "value": str(generation)}]
            await write(session, "PATCH", f"{ours.programs}/{name}", edit)
            started, status = time.perf_counter(), {}
            while status.get("observedGeneration") != generation:
                status = json.loads(await watch.content.readline())["object"]["status"]
            published.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(0.02)  # Each sample is of an idle system.
            started = time.perf_counter()
            await write(session, *status_write(plain, name, status))
            raw.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(0.02)
    return published, raw


def list_all(namespace):
    """The seconds that a plain client takes to read every Program, in pages as the manager does."""
    started, token = time.perf_counter(), ""
    while token is not None:
        page = namespace.cluster.call("GET", f"{namespace.programs}?limit=250&continue={token}")
        token = page["metadata"].get("continue") or None
    return time.perf_counter() - started


def scale(cluster):
    """Most of the time is the API server's and etcd's, so a plain client does the same work."""
    with ExitStack() as cleanup:
        manager = start(cluster.namespace(), cleanup)
        idle = Cost(0, memory_of(manager), cpu_seconds_of(manager))
    costs = []
    for count in (1000, 10_000):
        namespace = cluster.namespace()
        create_programs(namespace, range(count))
        cost = publish(namespace, count)
        restarting = partial(lambda *place: restart(*place)[0], namespace, count)
        settling, listing = alternately(3, restarting, partial(list_all, namespace))
        status = namespace.get("p-0")["status"]
        plain = listing + write_all(
            cluster, (status_write(namespace, f"p-{n}", status) for n in range(count))
        )
        memory, cpu = cost.memory - idle.memory, cost.cpu_seconds - idle.cpu_seconds
        costs.append((memory, cpu, cost.seconds, plain, settling, listing))
        yield Figure(
            f"{count:,} Programs of 2 KB",
            f"{memory:.0f} MB above {idle.memory:.0f} MB idle; published in {cost.seconds:.1f} s"
            f" ({cpu:.1f} s of the manager's CPU; plain client {plain:.1f} s); restarted in"
            f" {settling:.1f} s (plain client {listing:.1f} s)",
            *(("at most 100 MB", memory <= 100) if count == 10_000 else ()),
        )
    memory, cpu, *times = (large / small for small, large in zip(*costs, strict=True))
    yield Figure("Growth of the memory", f"{memory:.1f}", "at most 12", memory <= 12)
    yield Figure("Growth of the manager's CPU time", f"{cpu:.1f}", "at most 11", cpu <= 11)
    for work, (ours, plain) in {"publish": times[:2], "restart": times[2:]}.items():
        growth = f"Growth of the time to {work}, against the plain client's"
        yield ratio(growth, ours, plain, at_most=1.2, unit="times")
