import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import yaml

from benchmarks.downloads import wrk
from benchmarks.figures import Figure, alternately, ratio, seconds_of
from benchmarks.programs import program_of
from fileserver.programs import Program
from fileserver.yaml_writer import dump_manifest
from tests.support.agent import write_files
from tests.support.commands import flumi, run
from tests.support.manager import Manager


def large_program(cluster):
    body = program_of(1_000_000)
    metadata = {"name": "large", "uid": "1", "generation": 1, "resourceVersion": "1"}
    program = Program.from_object({"metadata": metadata, "program": body})
    ours, libyaml = alternately(
        7,
        lambda: seconds_of(program.render),
        lambda: seconds_of(lambda: yaml.dump(body, Dumper=yaml.CSafeDumper)),
    )
    yield Figure(
        "yaml.dump with libyaml, against parse, check, write, pack and hash",
        f"{libyaml * 1000:.0f} ms / {ours * 1000:.0f} ms = {libyaml / ours:.1f}",
        "at least 3",
        libyaml / ours >= 3,
    )

    with ExitStack() as cleanup, ThreadPoolExecutor(1) as thread:
        # A cache too small for the large artifact, so that each request for it is a render.
        manager = Manager(cluster.sandbox, cleanup, "--artifact-cache-bytes=10000")
        namespace = cluster.namespace()
        _, small = namespace.publish(program_of(2000))
        _, large = namespace.publish(body)
        _, idle = wrk(small["url"], connections=8, seconds=5)
        before = manager.metric("flumi_artifact_cache_misses_total")
        load = thread.submit(wrk, small["url"], connections=8, seconds=10)
        while not load.done():
            assert manager.get(large["path"], "HEAD").status == 200
        _, busy = load.result()
        renders = manager.metric("flumi_artifact_cache_misses_total") - before
    yield Figure(
        f"p99 of other downloads during {renders:.0f} such renders, back to back",
        f"{busy:.1f} ms ({idle:.1f} ms idle)",
        "under 50 ms",
        busy < 50 and renders > 0,
    )


def many_manifests(cluster):
    folder, namespace = cluster.sandbox.folder / "manifests", cluster.namespace()
    manifests = {
        f"{n}.yaml": namespace.manifest(f"p-{n}", program=program_of(2000, n)) for n in range(500)
    }
    write_files(folder, {name: dump_manifest(obj).decode() for name, obj in manifests.items()})
    fresh = (folder.with_name(f"rendered-{n}") for n in itertools.count())
    printed, written, kubectl = alternately(
        7,
        lambda: seconds_of(lambda: flumi("render", folder)),
        lambda: seconds_of(lambda: flumi("render", folder, "--output-dir", next(fresh))),
        lambda: seconds_of(
            lambda: run("kubectl", "label", "--local", "-f", folder, "a=b", "-o=yaml")
        ),
    )
    for how, seconds in (("printed", printed), ("written to --output-dir", written)):
        work = f"500 Programs {how}, against kubectl reading and printing them"
        yield ratio(work, seconds, kubectl, at_most=1.5)
