"""A commit to one folder of a repository that has many Stacks."""

import itertools
import time
from contextlib import ExitStack

from benchmarks.figures import Figure, alternately, ratio
from benchmarks.pushes import QUIET_SECONDS
from benchmarks.stacks import is_ready, managed
from tests.support.git import GitHost
from tests.support.previews import poll_now
from tests.support.projects import file_resource, project
from tests.support.waiting import eventually


class Monorepo:
    """Each Stack has its own folder. No Stack keeps its pod, as after five idle minutes."""

    def __init__(self, stacks, host, names):
        self._stacks = stacks
        self._names = names
        self._repository = host.repository()
        self._texts = map(str, itertools.count())
        self.pods_started = []
        commit = self._commit(names)
        spec = {"projectRepo": self._repository.url, "branch": "main", "paths": []}
        spec |= {"resyncFrequencySeconds": 3600, "workspaceReclaimPolicy": "Delete"}
        for name in names:
            stacks.create(None, name, repoDir=name, **spec)
        for name in names:
            stacks.reason(name, "ProcessingCompleted", commit)

    def _commit(self, names):
        files = {}
        for name in names:
            resources = {"file": file_resource(self._stacks.folder / name, next(self._texts))}
            files[f"{name}/Pulumi.yaml"] = project(name=name, resources=resources)["Pulumi.yaml"]
        return self._repository.commit(files)

    def seconds_until_all_are_ready(self):
        """Commit to the first Stack's folder, and time from the webhook's annotation."""
        stacks, waiting = self._stacks, set(self._names)
        eventually(lambda: not stacks.cluster.call("GET", f"{stacks.namespace.core}/pods")["items"])
        time.sleep(QUIET_SECONDS)
        commit, pods = self._commit(self._names[:1]), self._pods_created()
        with stacks.cluster.watch(stacks.path, 600) as objects:
            started = time.perf_counter()
            poll_now(stacks, self._names[0])
            while waiting:
                stack = next(objects)
                last = stack["status"]["lastUpdate"]
                seen = last.get("seenCommit", last["lastSuccessfulCommit"])
                if is_ready(stack["status"]) and seen == commit:
                    waiting.discard(stack["metadata"]["name"])
            seconds = time.perf_counter() - started
        self.pods_started.append(self._pods_created() - pods)
        return seconds

    def _pods_created(self):
        _, metrics = self._stacks.cluster.send("GET", "/metrics")
        wanted = ("apiserver_request_total{", 'code="201"', 'resource="pods"', 'subresource=""')
        lines = (line for line in metrics.decode().splitlines() if all(w in line for w in wanted))
        return sum(int(line.rpartition(" ")[2]) for line in lines)


def one_folder_of_many(cluster, count=50):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup, "--max-workspaces=4")
        host = GitHost(stacks.folder / "git", cleanup)
        many = Monorepo(stacks, host, [f"s{number}" for number in range(count)])
        alone = Monorepo(stacks, host, ["alone"])
        times = alternately(7, many.seconds_until_all_are_ready, alone.seconds_until_all_are_ready)
    work = f"Pods for a commit to one of {count} idle Stacks' folders"
    yield Figure(work, str(max(many.pods_started)), "1", set(many.pods_started) == {1})
    yield ratio(f"Time until all {count} are Ready, against that Stack alone", *times, at_most=1.5)
