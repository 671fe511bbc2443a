"""What must be true once the faults have ended."""

import json
import re
import statistics
import time

from tests.support.cluster import condition
from tests.support.manager import request
from tests.support.projects import locks

SETTLING_SECONDS = 150
GROWTH_ALLOWED_MB = 5


def audit(workload, replicas, memory):
    stacks = workload.stacks
    yield from _after_settling(lambda: _at_rest(workload, replicas))
    for stack in _all(stacks, stacks.path):
        stacks.delete(stack["metadata"]["name"])
    yield from _after_settling(lambda: _leftovers(workload))
    for manager in replicas.ever:
        yield from (f"a manager logged {entry}" for entry in manager.logged("Traceback")[:1])
    for log in stacks.cluster.sandbox.logs.glob("pod_*"):
        if "Traceback" in log.read_text():
            yield f"{log.name} has a traceback"
    third = len(memory) // 3
    early, late = statistics.median(memory[:third]), statistics.median(memory[-third:])
    print(f"The spared manager's memory went from {early:.1f} to {late:.1f} MB:")
    print(*(f"{sample:.1f}" for sample in memory[:: max(1, third // 5)]))  # A step, or a slope?
    if late - early > GROWTH_ALLOWED_MB:
        yield f"its memory grew by more than {GROWTH_ALLOWED_MB} MB"


def _after_settling(find_problems):
    deadline = time.monotonic() + SETTLING_SECONDS
    while (problems := list(find_problems())) and time.monotonic() < deadline:
        time.sleep(2)
    return problems


def _all(stacks, path):
    return stacks.cluster.call("GET", path)["items"]


def _at_rest(workload, replicas):
    stacks = workload.stacks
    programs = {p["metadata"]["name"]: p for p in _all(stacks, stacks.namespace.programs)}
    for name, program in programs.items():
        status, broken = program["status"], "resuorces" in program["program"]
        if status["observedGeneration"] != program["metadata"]["generation"] or broken == (
            "artifact" in status
        ):
            yield f"Program {name} has the status {status}"
        elif not broken:
            for replica in replicas.all:
                answer = request(f"{replica.ready().url}/{status['artifact']['path']}")
                if answer.digest != status["artifact"]["digest"]:
                    yield f"Program {name} is answered with {answer.status}"
    wanted = {}
    for stack in _all(stacks, stacks.path):
        name, status = stack["metadata"]["name"], stack["status"]
        program = programs.get(name, {"status": {}, "program": {"resources": {}}})
        goal = (
            program["status"].get("artifact", {}).get("revision"),
            stack["metadata"]["generation"],
        )
        last, ready = status.get("lastUpdate", {}), condition(stack, "Ready") or {}
        if (last.get("lastSuccessfulCommit"), last.get("generation")) != goal or ready.get(
            "status"
        ) != "True":
            yield f"Stack {name} is not at its latest revision: {ready.get('message')}"
        wanted |= {
            r["properties"]["path"]: r["properties"]["content"]
            for r in program["program"]["resources"].values()
        }
    _remove_what_pulumi_warned_of(workload)
    found = {str(file): file.read_text() for file in workload.files.glob("*")}
    yield from (
        f"{path} is missing, stale or orphaned" for path, _ in wanted.items() ^ found.items()
    )
    yield from (f"the lock {lock} is left" for lock in locks(stacks.env))


def _remove_what_pulumi_warned_of(workload):
    """A create that is killed may have made its file. Users are told to check those by hand."""
    stacks = workload.stacks
    events = _all(stacks, f"{stacks.namespace.core}/events?fieldSelector=reason=PendingOperations")
    pattern = r"urn:pulumi:([\w-]+)::\S+::(\w), interrupted while creating"
    for name, key in {found for event in events for found in re.findall(pattern, event["message"])}:
        file, states = (
            workload.files / f"{name}-{key}",
            stacks.folder.glob(f"state/.pulumi/stacks/*/{name}.json"),
        )
        resources = [
            r
            for state in states
            for r in json.loads(state.read_text())["checkpoint"]["latest"].get("resources", ())
        ]
        if (
            file.exists()
            and not locks(stacks.env)
            and str(file) not in {r.get("id") for r in resources}
        ):
            file.unlink()
            workload.tally["files of interrupted creates removed, as an event asked"] += 1


def _leftovers(workload):
    stacks = workload.stacks
    for stack in _all(stacks, stacks.path):
        yield f"Stack {stack['metadata']['name']} is left: {condition(stack, 'Ready')['message']}"
    pods = _all(stacks, f"{stacks.namespace.core}/pods")
    yield from (f"pod {pod['metadata']['name']} is left" for pod in pods)
    yield from (f"{process} is left" for process in stacks.pod_processes())
    yield from (f"{path} is left" for path in [*workload.files.glob("*"), *locks(stacks.env)])
