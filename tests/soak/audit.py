"""What must be true once the faults have ended."""

import time

from tests.soak.deployment import is_up_to_date, remove_interrupted_creates, without_values
from tests.support.cluster import condition
from tests.support.manager import request
from tests.support.projects import locks

SETTLING_SECONDS = 150


def audit(workload, replicas):
    stacks = workload.stacks
    yield from _after_settling(workload.unfinished_stories)
    workload.rename_without_faults()
    yield from _after_settling(workload.unfinished_stories)
    yield from _after_settling(lambda: _at_rest(workload, replicas))
    for stack in _all(stacks, stacks.path):
        stacks.delete(stack["metadata"]["name"])
    yield from _after_settling(lambda: _leftovers(workload))
    for manager in replicas.ever:
        yield from (f"a manager logged {entry}" for entry in manager.logged("Traceback")[:1])
    for log in stacks.cluster.sandbox.logs.glob("pod_*"):
        if "Traceback" in log.read_text():
            yield f"{log.name} has a traceback"


def _after_settling(find_problems):
    deadline = time.monotonic() + SETTLING_SECONDS
    while (problems := list(find_problems())) and time.monotonic() < deadline:
        time.sleep(1)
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
        name = stack["metadata"]["name"]
        program = programs.get(stack["spec"]["programRef"]["name"], {"program": {"resources": {}}})
        if not is_up_to_date(stack, program):
            yield f"Stack {name} is not at its latest revision: {condition(stack, 'Ready')}"
        wanted |= {
            r["properties"]["path"]: without_values(r["properties"]["content"])
            for r in program["program"]["resources"].values()
        }
    remove_interrupted_creates(stacks, workload.tally)
    found = {str(file): without_values(file.read_text()) for file in workload.files.glob("*")}
    yield from (
        f"{path} is missing, stale or orphaned" for path, _ in wanted.items() ^ found.items()
    )
    yield from (f"the lock {lock} is left" for lock in locks(stacks.env))


def _leftovers(workload):
    stacks = workload.stacks
    for stack in _all(stacks, stacks.path):
        yield f"Stack {stack['metadata']['name']} is left: {condition(stack, 'Ready')['message']}"
    pods = _all(stacks, f"{stacks.namespace.core}/pods")
    yield from (f"pod {pod['metadata']['name']} is left" for pod in pods)
    yield from (f"{process} is left" for process in stacks.pod_processes())
    yield from (f"{path} is left" for path in [*workload.files.glob("*"), *locks(stacks.env)])
