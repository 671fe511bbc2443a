"""What must be true once the faults have ended."""

import time

from tests.soak.deployment import is_up_to_date, without_values
from tests.soak.leftovers import left_after_deletion, left_at_rest
from tests.support.cluster import condition
from tests.support.manager import request
from tests.support.previews import state_files
from tests.support.projects import locks

SETTLING_SECONDS = 300


def audit(workload, replicas):
    stacks = workload.stacks
    workload.reviewed.end()
    yield from _after_settling(workload, workload.agenda.unfinished)
    workload.rename_without_faults()
    yield from _after_settling(workload, workload.agenda.unfinished)
    yield from _after_settling(workload, lambda: _programs_astray(stacks, replicas))
    unsettled = _after_settling(workload, lambda: _stacks_astray(workload))
    yield from unsettled or _changes_by_harmless_work(workload)
    yield from _after_settling(workload, lambda: left_at_rest(stacks))
    for stack in _all(stacks, stacks.path):
        stacks.delete(stack["metadata"]["name"])
    yield from _after_settling(workload, lambda: left_after_deletion(stacks))
    for manager in replicas.ever:
        yield from (f"a manager logged {entry}" for entry in manager.logged("Traceback")[:1])
    for log in stacks.cluster.sandbox.logs.glob("pod_*"):
        if "Traceback" in log.read_text():
            yield f"{log.name} has a traceback"


def _after_settling(workload, find_problems):
    deadline = time.monotonic() + SETTLING_SECONDS
    while (problems := list(find_problems())) and time.monotonic() < deadline:
        workload.attend()
        time.sleep(1)
    return problems


def _all(stacks, path):
    return stacks.cluster.call("GET", path)["items"]


def _programs(stacks):
    return {each["metadata"]["name"]: each for each in _all(stacks, stacks.namespace.programs)}


def _programs_astray(stacks, replicas):
    for name, program in _programs(stacks).items():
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


def _stacks_astray(workload):
    stacks = workload.stacks
    programs = _programs(stacks)
    folders = {folder.name: folder for folder in workload.reviewed.monorepo.folders}
    wanted = {}
    for folder in folders.values():
        wanted |= folder.wanted_files()
    for stack in _all(stacks, stacks.path):
        name = stack["metadata"]["name"]
        if name in folders:
            is_current = folders[name].is_at_head(stack)
        else:
            gone = {"program": {"resources": {}}}
            program = programs.get(stack["spec"]["programRef"]["name"], gone)
            is_current = is_up_to_date(stack, program)
            wanted |= {
                r["properties"]["path"]: without_values(r["properties"]["content"])
                for r in program["program"]["resources"].values()
            }
        if not is_current:
            yield f"Stack {name} is not at its latest revision: {condition(stack, 'Ready')}"
    found = {str(file): without_values(file.read_text()) for file in workload.files.glob("*")}
    yield from (
        f"{path} is missing, stale or orphaned" for path, _ in wanted.items() ^ found.items()
    )
    yield from (f"the lock {lock} is left" for lock in locks(stacks.env))


def _changes_by_harmless_work(workload):
    """Neither previews nor a commit outside every Stack's paths may write to the state."""
    reviewed = workload.reviewed

    def commit_for_no_stack():
        reviewed.monorepo.commit([], "README.md")
        reviewed.monorepo.send_webhook()

    for what, start in {
        "a preview": reviewed.preview_without_faults,
        "a commit for no Stack": commit_for_no_stack,
    }.items():
        before = state_files(workload.stacks)
        start()
        yield from _after_settling(workload, workload.agenda.unfinished)
        yield from _after_settling(workload, lambda: _stacks_astray(workload))
        changed = {path for path, _ in before.items() ^ state_files(workload.stacks).items()}
        yield from (f"{what} changed {path}" for path in sorted(changed)[:3])
