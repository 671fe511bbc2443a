"""The commands that list a whole fleet, against `kubectl get stacks -A`."""

from contextlib import ExitStack
from functools import partial

from benchmarks.figures import Figure, alternately, ratio, seconds_of
from benchmarks.publishing import write_all
from benchmarks.stacks import managed
from controllers.api.stack_run import STACK_UID
from controllers.api.workspace_pods import STACK_NAME
from kube.codec import compact_json
from tests.support.commands import flumi
from tests.support.git import GitHost
from tests.support.projects import file_resource, project

API = "/apis/pulumi.com/v1"
RESOURCES = 20
TEAMS = 4
EVERY_WAITING = 10
"""One Stack in this many has a plan that waits."""


def _real_objects(cluster):
    """Return a real Stack when it is ready, the same Stack when a plan waits, and its records."""
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        repository = GitHost(stacks.folder / "git", cleanup).repository()

        def push(content):
            files = {
                f"f{n}": file_resource(stacks.folder / f"f{n}", content) for n in range(RESOURCES)
            }
            return repository.commit({"infra/Pulumi.yaml": project(resources=files)["Pulumi.yaml"]})

        push("first")
        source = {"projectRepo": repository.url, "branch": "main", "repoDir": "infra"}
        name = stacks.create(**source, destroyOnFinalize=False)
        stacks.flumi("wait", name)
        for content in ("second", "third"):
            push(content)
            stacks.flumi("wait", name)
        stacks.flumi("drift", name)
        ready = stacks.get(name)

        stacks.edit(name, suspend=True, approval="Always")
        push("fourth")
        stacks.edit(name, suspend=None)
        stacks.flumi("wait", name, status=2)
        waiting = stacks.get(name)
        records = cluster.call("GET", f"{API}/stackruns")["items"]
        stacks.delete(name)
        stacks.gone(name)
    return ready, waiting, records


def seed(cluster, count, namespace_count=20):
    """Create copies of a real Stack and of its records. Return the records of one Stack."""
    ready, waiting, records = _real_objects(cluster)
    namespaces = [cluster.namespace().name for _ in range(namespace_count)]
    originals = {f"site-{n}": ready if n % EVERY_WAITING else waiting for n in range(count)}

    def copy(number, name):
        path = f"{API}/namespaces/{namespaces[number % namespace_count]}/stacks"
        metadata = {"name": name, "labels": {"team": f"team-{number % TEAMS}"}}
        return "POST", path, originals[name] | {"metadata": metadata}

    def status_of(stack):
        status = originals[stack["name"]]["status"] | {"observedGeneration": 1}
        path = f"{API}/namespaces/{stack['namespace']}/stacks/{stack['name']}/status"
        return "PATCH", path, [{"op": "add", "path": "/status", "value": status}]

    def record_of(stack, original):
        (owner,) = original["metadata"]["ownerReferences"]
        own_labels = {STACK_NAME: stack["name"], STACK_UID: stack["uid"]}
        metadata = {
            "name": original["metadata"]["name"][:-8] + stack["uid"][:8],
            "labels": original["metadata"]["labels"] | own_labels,
            "ownerReferences": [owner | {"name": stack["name"], "uid": stack["uid"]}],
        }
        copied = {"metadata": metadata, "record": original["record"] | {"stack": stack["name"]}}
        return "POST", f"{API}/namespaces/{stack['namespace']}/stackruns", original | copied

    write_all(cluster, (copy(number, name) for number, name in enumerate(originals)))
    created = [each["metadata"] for each in cluster.call("GET", f"{API}/stacks")["items"]]
    write_all(cluster, map(status_of, created))
    write_all(cluster, (record_of(stack, record) for record in records for stack in created))
    return records


def listings(cluster, count=1000):
    records = seed(cluster, count)
    size = sum(len(compact_json(record)) for record in records)
    yield Figure("Each Stack's records", f"{len(records)}, with {size / 1000:.0f} KB in all")

    def seconds_for(command, *arguments, rows):
        printed = []
        seconds = seconds_of(lambda: printed.append(command(*arguments).stdout))
        assert printed[0].count("\n") == 1 + rows, printed[0][:1000]
        return seconds

    ours = partial(flumi, env=cluster.sandbox.environment)
    rows_by_command = {
        "get stacks -A": count,
        "plan -A": count // EVERY_WAITING,
        "runs -A": count * len(records),
        "runs -A -l team=team-0": count * len(records) // TEAMS,
    }
    kubectl, start, *times = alternately(
        9,
        partial(seconds_for, cluster.kubectl, "get", "stacks", "-A", rows=count),
        partial(seconds_of, partial(ours, "get", "stacks", "--namespace=default")),
        *(
            partial(seconds_for, ours, *command.split(), rows=rows)
            for command, rows in rows_by_command.items()
        ),
    )
    yield ratio("`flumi get stacks` in an empty namespace, against kubectl", start, kubectl)
    for command, seconds in zip(rows_by_command, times, strict=True):
        work = f"`flumi {command}` with {count:,} Stacks, against `kubectl get stacks -A`"
        yield ratio(work, seconds, kubectl, at_most=2)
