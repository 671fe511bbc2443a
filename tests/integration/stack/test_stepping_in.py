"""Records of runs, and the commands with which a person steps in."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.support.commands import FLUMI, run
from tests.support.git import GitHost
from tests.support.projects import file_resource, locks, project
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def test_a_cancelled_run_saves_its_state_and_its_record_outlasts_the_pod(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        run_name = stacks.in_flight(name)["currentUpdate"]["name"]
        stacks.flumi("cancel", name, "--no-wait")
        stacks.reason(name, "StackProcessing", "is being interrupted")
        eventually(lambda: "Interrupting Pulumi" in stacks.flumi("logs", name).stdout)
    stacks.reason(name, "Cancelled")
    assert (stacks.content("second"), locks(stacks.env)) == (None, [])
    assert "Pulumi is not running" in stacks.flumi("cancel", name, status=1).stderr

    stacks.remove_pod(name)
    assert stacks.flumi("runs", name).stdout.splitlines()[1].split()[:2] == [run_name, "failed"]
    log = stacks.flumi("logs", name, "--run", run_name).stdout
    assert "localfile:index:File first created" in log
    assert f"{run_name} failed: the run was cancelled" in log
    assert stacks.pod(name) is None


@contextmanager
def pulumi_that_waits_for_input(stacks, name):
    """The import reads a FIFO, so it lasts until it is interrupted."""
    os.mkfifo(fifo := stacks.folder / "fifo")
    command = [FLUMI, "pulumi", name, "-n", stacks.namespace.name, "--", "stack", "import"]
    with subprocess.Popen([*command, "--file", fifo], env=stacks.env) as process:
        try:
            yield fifo
        finally:
            process.terminate()


def test_pulumi_runs_by_hand_in_the_workspace_while_runs_are_held_off(stacks):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    assert stacks.flumi("tree", name).stdout.splitlines() == [
        f"pulumi:pulumi:Stack {program}-dev",
        "└── localfile:index:File file",
    ]
    exported = stacks.flumi("pulumi", name, "--", "stack", "export").stdout
    assert json.loads(exported)["deployment"]["resources"][-1]["id"] == str(stacks.folder / program)
    imported = stacks.flumi("pulumi", name, "-i", "--", "stack", "import", input=exported)
    assert "Import complete" in imported.stdout
    status = run("pulumi", "nonsense", env=stacks.env, check=False).returncode
    refused = stacks.flumi("pulumi", name, "--", "$(nonsense)", status=status)
    assert 'unknown command "$(nonsense)"' in refused.stderr

    def importing():
        processes = psutil.process_iter(["name", "cmdline"])  # This tolerates one that has ended.
        commands = (p.info["cmdline"] or () for p in processes if p.info["name"] == "pulumi")
        return any(str(fifo) in command for command in commands)

    with pulumi_that_waits_for_input(stacks, name) as fifo:
        eventually(importing, seconds=60)
        stacks.edit(name, config={"edited": "yes"})
        stacks.reason(name, "StackProcessing", "runs are held off")
        assert "another `flumi pulumi`" in stacks.flumi("pulumi", name, "about", status=1).stderr
        assert stacks.pulumi_runs() == 1
        eventually(lambda: not stacks.may_evict(name))
    assert not importing()
    assert "hold" not in stacks.ready(name)
    assert stacks.pulumi_runs() == 2


def test_a_lock_is_removed_only_when_its_holder_is_dead_and_a_person_says_so(stacks):
    program = stacks.program()
    lock = stacks.folder / f"state/.pulumi/locks/organization/{program}/dev/theirs.json"
    name = stacks.create(program)
    stacks.ready(name)
    assert "not stopped by a lock" in stacks.flumi("unlock", name, status=1).stderr
    lock.parent.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
        who = {"pid": holder.pid, "username": "ci", "hostname": socket.gethostname()}
        lock.write_text(json.dumps(who | {"timestamp": "2026-01-02T03:04:05Z"}))
        stacks.rewrite(program, "two")
        stacks.reason(name, "UpdateConflict")
        assert "running on this machine" in stacks.flumi("unlock", name, "-y", status=1).stderr
    declined = stacks.flumi("unlock", name, status=1, input="n\n").stderr
    assert f"(pid {holder.pid}) has held the lock since 2026-01-02T03:04:05Z" in declined
    assert lock.exists()
    stacks.flumi("unlock", name, input="y\n")
    assert (lock.exists(), stacks.content(program)) == (False, "two")


def test_a_stack_whose_program_is_invalid_allows_only_commands_on_its_state(stacks):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    stacks.namespace.patch(program, program={"resorces": {}})
    stacks.reason(name, "SourceUnavailable")

    refusal = stacks.flumi("pulumi", name, "--", "up", "--yes", status=1).stderr
    assert "the workspace has an empty project, because Program" in refusal
    assert program in stacks.flumi("pulumi", name, "--", "stack", "export").stdout
    assert stacks.content(program) == "one"


def test_a_wait_after_a_push_ends_with_the_pushed_commit(stacks, cleanup):
    def commit(content):
        return repository.commit(
            project(resources={"f": file_resource(stacks.folder / "f", content)})
        )

    repository = GitHost(stacks.folder / "git", cleanup).repository()
    commit("one")
    name = stacks.create(projectRepo=repository.url, branch="main", resyncFrequencySeconds=3600)
    stacks.ready(name)
    assert "(2 create)" in stacks.flumi("wait", name).stdout
    assert stacks.pulumi_runs() == 1

    pushed = commit("two")
    assert pushed[:12] in stacks.flumi("wait", name).stdout
    assert stacks.content("f") == "two"
