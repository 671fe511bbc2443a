"""Measures flumi against its baselines, and against a peer if one is given."""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import (
    agent,
    beside,
    chart,
    deployments_beside,
    downloads,
    edits,
    fleet,
    many_stacks,
    memory,
    monorepo,
    node,
    publishing,
    pushes,
    rendering,
    stacks,
    web_view,
)
from benchmarks.peer import Contender
from flumi.sandbox.sandbox import Sandbox
from tests.kubelet.cluster import NodeSandbox
from tests.support.cluster import Cluster
from tests.support.commands import run
from tests.support.isolation import isolate
from tests.support.upstream.sandbox import UpstreamFiles

OWN = {
    "download": downloads.small_artifact,
    "nginx": downloads.against_nginx,
    "render": rendering.large_program,
    "manifests": rendering.many_manifests,
    "publish": publishing.many_programs,
    "edit": publishing.edit_latency,
    "scale": publishing.scale,
    "large-programs": memory.large_programs,
    "large-stacks": memory.large_stacks,
    "large-sources": memory.large_sources,
    "slow-readers": memory.slow_readers,
    "init": agent.init,
    "copy": agent.copy_size,
    "up": agent.unchanged_up,
    "new-stack": stacks.new_stack,
    "stack": edits.without_resources,
    "kubernetes": edits.with_kubernetes,
    "large-state": edits.with_large_state,
    "cache": stacks.download_cache,
    "paths": monorepo.one_folder_of_many,
    "at-once": many_stacks.applied_at_once,
    "settled": many_stacks.settled,
    "polls": many_stacks.polls,
    "push": pushes.seen_at_once,
    "fleet": fleet.listings,
    "ui": web_view.overview,
    "ui-plan": web_view.large_plan,
}
ON_A_KUBELET = {"pod-start": node.pod_start}
"""These need what `make cluster-check` needs, so they run only when they are named."""
BESIDE_A_MANAGER = {
    "peer-download": beside.downloads,
    "peer-publish": beside.publishing,
    "peer-failover": beside.failover,
    "peer-idle": beside.idle_memory,
    "peer-memory": beside.memory,
}
BESIDE_A_MANAGER_AND_AGENT = {
    "peer-deploy": deployments_beside.deployments,
    "peer-at-rest": deployments_beside.memory_at_rest,
}


def existing(path):
    if not os.path.exists(path):
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return Path(path).absolute()


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="default: all with a peer if given, else the others"
    )
    parser.add_argument("--peer-manager", type=existing, metavar="BINARY")
    parser.add_argument("--peer-crds", type=existing, metavar="DIR")
    parser.add_argument("--peer-agent", type=existing, metavar="BINARY")
    parser.add_argument("--etcd", type=existing, metavar="BINARY", help="instead of the sandbox's")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the comparison")
    options, with_peer = parser.parse_args(), {}
    if bool(options.peer_manager) != bool(options.peer_crds):
        parser.error("--peer-manager and --peer-crds go together")
    if options.peer_manager:
        peer = Contender(options.peer_manager, options.peer_crds)
        with_peer |= {name: partial(work, peer=peer) for name, work in BESIDE_A_MANAGER.items()}
    if options.peer_agent:
        with_peer["peer-init"] = partial(beside.init, peer_agent=options.peer_agent)
    if options.peer_manager and options.peer_agent:
        files = UpstreamFiles(options.peer_manager, options.peer_agent, options.peer_crds)
        for name, work in BESIDE_A_MANAGER_AND_AGENT.items():
            with_peer[name] = partial(work, files=files)
    known = OWN | ON_A_KUBELET | with_peer
    if unknown := set(options.names) - set(known):
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    return {name: known[name] for name in options.names or with_peer or OWN}, options


def measure(benchmarks, tools):
    print(run(tools / "etcd", "--version").stdout.splitlines()[0])
    for name, benchmark in benchmarks.items():
        print(f"\n{name}", flush=True)
        kind = NodeSandbox if name in ON_A_KUBELET else Sandbox
        with kind(tools, manager=False) as sandbox:
            for figure in benchmark(Cluster(sandbox)):
                print(f"  {figure}", flush=True)
                yield figure


def main():
    benchmarks, options = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        figures = list(measure(benchmarks, isolate(Path(scratch), etcd=options.etcd)))
    if options.chart:
        options.chart.write_text(chart.svg([figure for figure in figures if figure.bars]))
    missed = sum(figure.met is False for figure in figures)
    sys.exit(f"\n{missed} targets missed" if missed else 0)


if __name__ == "__main__":
    main()
