"""flumi beside pulumi-kubernetes-operator: one API server, one core, the same Programs."""

import statistics
import time
from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial

from benchmarks.agent import fetching, source_tree
from benchmarks.downloads import ON_SERVER_CORE, rate_of, serves, start_nginx
from benchmarks.figures import Figure, alternately, ratio
from benchmarks.peer import Contender
from benchmarks.programs import program_of
from benchmarks.publishing import cpu_seconds_of, create_programs, memory_of
from tests.support.commands import FLUMI, run
from tests.support.manager import request
from tests.support.projects import project
from tests.support.tarballs import tarball
from tests.support.waiting import eventually

FLUMI_ITSELF = Contender()


def _both_kinds(cluster, peer):
    """For running both at once. Downloads come from memory, so the CRD plays no part in them."""
    peer.install_crds(cluster)
    FLUMI_ITSELF.install_crds(cluster)


def downloads(cluster, peer):
    _both_kinds(cluster, peer)
    namespace = cluster.namespace()
    with ExitStack() as cleanup:
        ours, theirs = (
            c.start(cluster, cleanup, wrapper=ON_SERVER_CORE) for c in (FLUMI_ITSELF, peer)
        )
        folder, nginx = start_nginx(cluster, cleanup)

        def rate(*arguments, **options):
            measured, spent = rate_of(*arguments, **options), None
            while spent != (spent := cpu_seconds_of(theirs)):  # It finishes abandoned requests.
                time.sleep(0.2)
            return measured

        # With 32 large downloads at once, upstream finishes none within a round.
        for size, label, connections, target in ((2000, "2 KB", 32, 3), (500_000, "500 KB", 2, 50)):
            name = namespace.create(program=program_of(size))
            path = f"programs/{namespace.name}/{name}"
            for manager in (ours, theirs):
                eventually(partial(serves, f"{manager.url}/{path}/1"))
            served = request(f"{ours.url}/{path}/1")
            (folder / name).write_bytes(served.body)
            own = f"{ours.url}/{path}/{served.digest.removeprefix('sha256:')}.tar.gz"
            rates = alternately(
                5,
                partial(rate, own, connections),
                # Longer, so that the few requests cut off at the end count for little.
                partial(rate, f"{theirs.url}/{path}/1", connections, 10),
                partial(rate, f"{nginx}/{name}"),
            )
            yield Figure(
                f"Downloads a second, {label} Program",
                "{:,.0f} / {:,.1f} = {:,.0f}; nginx {:,.0f}".format(
                    *rates[:2], rates[0] / rates[1], rates[2]
                ),
                f"at least {target}",
                rates[0] / rates[1] >= target,
                dict(zip(("flumi", "upstream", "nginx"), rates, strict=True)),
            )


def _written(manager):
    return manager.metric("rest_client_requests_total", method="PATCH", code="200")


def _examined(manager):
    passes = "controller_runtime_reconcile_total"
    return manager.metric(passes, controller="program-controller", result="success")


def _run_until(progress, count, contender, cluster, rest=0, flags=()):
    """Seconds from the start of the process until it is that far; then its memory and writes."""
    with ExitStack() as cleanup:
        started = time.monotonic()
        manager = contender.start(
            cluster, cleanup, "--program-fs-adv-addr=here", *flags, wrapper=ON_SERVER_CORE
        )
        while True:
            manager.process.check_running()
            with suppress(OSError, AssertionError):  # It has no metrics yet.
                if progress(manager) >= count:
                    break
            time.sleep(0.25)
        seconds = time.monotonic() - started
        time.sleep(rest)
        return seconds, memory_of(manager), _written(manager)


def _fresh(contender, cluster, namespace, count):
    while cluster.call("DELETE", f"{namespace.programs}?limit=500")["items"]:
        pass  # All at once would outlast the API server's time limit.
    contender.install_crds(cluster)
    create_programs(namespace, range(count))


def publishing(cluster, peer, count=5000):
    _both_kinds(cluster, peer)
    namespace, samples = cluster.namespace(), {FLUMI_ITSELF: [], peer: []}
    for contender in (FLUMI_ITSELF, peer, peer, FLUMI_ITSELF):  # So that drift hits both alike.
        _fresh(contender, cluster, namespace, count)
        publish = _run_until(_written, count, contender, cluster)[0]
        programs = cluster.call("GET", namespace.programs)["items"]
        assert sum("artifact" in program["status"] for program in programs) == count
        restart, _, writes = _run_until(_examined, count, contender, cluster)
        print(
            f"    {contender.name}: {publish:.1f} s, then {restart:.1f} s and {writes:.0f} writes",
            flush=True,
        )
        samples[contender].append((publish, restart))
    # With etcd 3.4, the API server's own time to list the Programs is most of a restart's.
    has_old_etcd = "Version: 3.4." in run(cluster.sandbox.tools / "etcd", "--version").stdout
    for column, (work, target) in enumerate((("publish", 1), ("restart over", 5))):
        ours, theirs = (statistics.mean(row[column] for row in rows) for rows in samples.values())
        yield Figure(
            f"Seconds to {work} {count:,} Programs",
            f"{ours:.1f} against {theirs:.1f} = {theirs / ours:.2f} times as fast",
            f"at least {target}",
            None if column and has_old_etcd else theirs / ours >= target,
            {"flumi": ours, "upstream": theirs},
        )


def _leader_of(replicas):
    return next((replica for replica in replicas if replica.is_leader()), None)


def failover(cluster, peer):
    """A download fails if neither replica serves it. Both pairs have their default lease."""
    _both_kinds(cluster, peer)
    namespace = cluster.namespace()
    path = f"programs/{namespace.name}/{namespace.create(program=program_of(2000))}/1"
    with ExitStack() as cleanup:
        flags = {FLUMI_ITSELF: ["--leader-election-id=flumi"], peer: []}
        pairs = {
            c.name: [c.start(cluster, cleanup, "--leader-elect", *f).ready() for _ in range(2)]
            for c, f in flags.items()
        }
        leaders = [eventually(partial(_leader_of, pair)) for pair in pairs.values()]
        eventually(lambda: all(serves(f"{leader.url}/{path}") for leader in leaders))
        for leader in leaders:
            leader.process.kill()
        standbys = [
            replica for pair in pairs.values() for replica in pair if replica not in leaders
        ]
        failed, tried, started = Counter(), 0, time.monotonic()
        while tried % 20 or not all(s.is_leader() and serves(f"{s.url}/{path}") for s in standbys):
            assert time.monotonic() - started < 300
            tried += 1
            for name, pair in pairs.items():
                failed[name] += not any(serves(f"{replica.url}/{path}") for replica in pair)
            time.sleep(max(0, started + tried / 20 - time.monotonic()))
    yield Figure(
        "Downloads that neither replica serves, leader killed",
        f"{failed['flumi']} against {failed['upstream']:,}, of {tried:,} in {tried / 20:.0f} s",
        "none",
        failed["flumi"] == 0,
        dict(failed),
    )


def idle_memory(cluster, peer):
    _both_kinds(cluster, peer)
    namespace, held = cluster.namespace(), []
    for contender, flags in (
        (peer, ()),
        (FLUMI_ITSELF, ()),
        (FLUMI_ITSELF, ("--controllers=program",)),
    ):
        _fresh(contender, cluster, namespace, 1)
        held.append(_run_until(_written, 1, contender, cluster, 12, flags)[1])
    theirs, both, alone = held
    figure = ratio("Megabytes of memory, idle", both, theirs, at_most=1.1, unit="MB")
    yield figure._replace(bars={"flumi": both, "upstream": theirs})
    yield ratio("The same with --controllers program", alone, theirs, at_most=1.1, unit="MB")


def memory(cluster, peer, count=10_000):
    _both_kinds(cluster, peer)
    namespace, bars = cluster.namespace(), {}
    for contender in (FLUMI_ITSELF, peer):
        _fresh(contender, cluster, namespace, count)
        # Go collects garbage at least every two minutes.
        bars[contender.name] = _run_until(_written, count, contender, cluster, rest=150)[1]
    work = f"Megabytes of memory, {count:,} Programs"
    yield ratio(work, *bars.values(), unit="MB")._replace(bars=bars)


def init(_, peer_agent):
    """For one file, the time is that of starting Python, so that row has no target."""
    large, small = source_tree(5000, 10_000), tarball(project())
    for label, content, target in (("50 MB", large, 2), ("one file", small, None)):
        with fetching(content) as (fetch, _):
            agents = ((FLUMI, "agent"), (peer_agent,))
            ours, theirs = alternately(
                9, *(lambda agent=agent: fetch(agent)[0] for agent in agents)
            )
        figure = ratio(f"Seconds for agent init, {label}", ours, theirs, at_most=target)
        yield figure._replace(bars={"flumi": ours, "upstream": theirs})
