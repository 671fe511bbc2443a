import os
import sys

from benchmarks import agent, downloads, publishing, rendering, stacks
from flumi.sandbox.sandbox import Sandbox, isolated_environment
from flumi.sandbox.tools import ensure_tools
from tests.support.cluster import Cluster

BENCHMARKS = {
    "download": downloads.small_artifact,
    "render": rendering.large_program,
    "manifests": rendering.many_manifests,
    "publish": publishing.many_programs,
    "edit": publishing.edit_latency,
    "scale": publishing.scale,
    "init": agent.init,
    "up": agent.unchanged_up,
    "stack": stacks.warm_edit,
    "settled": stacks.settled,
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    tools = ensure_tools(print, build_yaml_host=True)
    environment = isolated_environment(tools) | {"KUBECONFIG": os.devnull}
    os.environ.clear()
    os.environ.update(environment)
    missed = 0
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        with Sandbox(tools, manager=False) as sandbox:
            for figure in BENCHMARKS[name](Cluster(sandbox)):
                print(f"  {figure}", flush=True)
                missed += figure.met is False
    sys.exit(f"\n{missed} targets missed" if missed else 0)


main(sys.argv[1:])
