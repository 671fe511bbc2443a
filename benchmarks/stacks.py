"""What a user waits for: a Stack's run, against Pulumi by hand."""

import itertools
import json
import time
from contextlib import ExitStack

from benchmarks.figures import Figure, alternately, ratio, seconds_of
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.downloads import Registry, install_in_a_new_pod
from tests.support.git import GitHost
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

UP = ("up", "--yes", "--skip-preview", "--non-interactive")


def managed(cluster, cleanup, *flags):
    folder = cluster.sandbox.folder / unique("bench")
    folder.mkdir()
    stacks = Stacks(cluster.namespace(), folder)
    stacks.wait_seconds = 1800
    return stacks, Manager(cluster.sandbox, cleanup, WITH_STACKS, *flags).ready()


def is_ready(status):
    return any(c["type"] == "Ready" and c["status"] == "True" for c in status.get("conditions", ()))


def seconds_until_ready(stacks, name, change):
    """From the change until a watch shows the Stack as ready after another run."""
    code, stack = stacks.cluster.send("GET", f"{stacks.path}/{name}")
    before = json.loads(stack)["status"].get("lastUpdate") if code == 200 else None
    with stacks.cluster.watch(f"{stacks.path}?fieldSelector=metadata.name={name}", 600) as events:
        started, status = time.perf_counter(), {}
        change()
        while not (is_ready(status) and status["lastUpdate"] != before):
            status = next(events)["status"]
        return time.perf_counter() - started


def bare_pulumi(stacks, folder, *commands):
    return seconds_of(lambda: [run("pulumi", *c, env=stacks.env, cwd=folder) for c in commands])


def new_stack(cluster):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        program, _ = stacks.namespace.publish({})
        folder = write_files(stacks.folder / "bare", project())

        def through_a_stack():
            name, spec = unique("new"), {"workspaceReclaimPolicy": "Delete"}
            seconds = seconds_until_ready(
                stacks, name, lambda: stacks.create(program, name, stack=name, **spec)
            )
            eventually(lambda: not stacks.pod(name))
            return seconds

        times = alternately(
            9,
            through_a_stack,
            lambda: bare_pulumi(stacks, folder, ("stack", "init", unique("bare")), UP),
        )
    yield ratio("A new Stack to Ready, against `pulumi stack init` and `up`", *times, at_most=2)


def warm_edit(cluster):
    for has_secret in (False, True):
        with ExitStack() as cleanup:
            times = _warm_edit(managed(cluster, cleanup)[0], has_secret)
        work = "An edit to Ready on a warm pod" + " that uses a Secret" * has_secret
        yield ratio(f"{work}, against `pulumi up`", *times, at_most=1.25)


def _warm_edit(stacks, has_secret):
    numbers, folder = itertools.count(), write_files(stacks.folder / "bare", project())
    bare_pulumi(stacks, folder, ("stack", "init", "dev"))
    config, spec = {"word": {"type": "string", "secret": True}} if has_secret else {}, {}
    if has_secret:
        stacks.secret("words", word="hunter2-hunter2")
        spec["secretsRef"] = {
            "word": {"type": "Secret", "secret": {"name": "words", "key": "word"}}
        }
        bare_pulumi(stacks, folder, ("config", "set", "--secret", "word", "hunter2-hunter2"))
    name = stacks.create(program := stacks.program(config=config), **spec)
    stacks.ready(name)

    def through_the_stack():
        seconds = seconds_until_ready(
            stacks, name, lambda: stacks.rewrite(program, str(next(numbers)))
        )
        assert stacks.ready(name)["history"][0]["changes"]["update"] == 1
        return seconds

    def by_hand():
        resources = {"file": file_resource(stacks.folder / "bare.txt", str(next(numbers)))}
        return bare_pulumi(
            stacks, write_files(folder, project(config=config, resources=resources)), UP
        )

    return alternately(9, through_the_stack, by_hand)


def download_cache(cluster):
    for runtime in ("python", "nodejs"):
        with ExitStack() as cleanup:
            place = (
                Registry(cleanup),
                runtime,
                cluster.sandbox.environment,
                cluster.sandbox.folder / runtime,
            )
            first, second = (len(install_in_a_new_pod(*place)[1]) for _ in range(2))
        work = f"Downloads for a {runtime} project's second pod, against its first"
        yield Figure(work, f"{second} / {first}", "none", second == 0 < first)


def one_folder_of_many(cluster, count=50):
    """Compare a commit to one Stack's folder with a commit to all the folders."""
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup, "--max-workspaces=4")
        folder, names = stacks.folder, [f"s{n}" for n in range(count)]
        repository = GitHost(folder / "git", cleanup).repository()
        spec = {"projectRepo": repository.url, "branch": "main"}

        def commit(content, changed):
            files = (
                project(name=n, resources={"f": file_resource(folder / n, content)})
                for n in changed
            )
            paths = (f"{name}/Pulumi.yaml" for name in changed)
            return repository.commit(
                {p: f["Pulumi.yaml"] for p, f in zip(paths, files, strict=True)}
            )

        def wait_until_seen(revision):
            for name in names:
                stacks.reason(name, "ProcessingCompleted", revision)

        def push(content, changed):
            before, revision = stacks.pulumi_runs(), commit(content, changed)
            stacks.request(bystander)  # All share one poll, and this starts it at once.
            return seconds_of(lambda: wait_until_seen(revision)), stacks.pulumi_runs() - before

        first = commit("first", names)
        bystander = stacks.create(**spec, prerequisites=[{"name": "missing"}])
        for name in names:
            stacks.create(None, name, **spec, repoDir=name, paths=[])
        wait_until_seen(first)
        (seconds, runs), (seconds_for_all, all_runs) = push("one", names[:1]), push("all", names)
        assert all_runs == count
    yield Figure(f"Pulumi runs for a commit to one of {count} folders", str(runs), "1", runs == 1)
    work = f"Time until all {count} Stacks are ready, against a commit to every folder"
    yield ratio(work, seconds, seconds_for_all)
