"""Today's manager takes over from each earlier release, whose workspace pods go on running."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.commands import FLUMI, ROOT
from tests.support.releases import FIRST_RELEASE, SECOND_RELEASE, unpack_release
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually

FLAGS = (WITH_STACKS, "--agent-image=flumi:old", "--leader-elect")

# The old release runs on this environment's dependencies, with today's checkout off its path.
# Each process lists the files that it executes, so that a test can tell whose code ran.
LAUNCHER = """\
#!/bin/sh
"exec" {python!r} "-P" "$0" "$@"
import os, sys

executed = open(os.path.join({logs!r}, str(os.getpid())), "w", buffering=1)

def note(event, arguments):
    if event == "exec":
        print(getattr(arguments[0], "co_filename", ""), file=executed)

sys.addaudithook(note)
sys.path[:] = [{source!r}, *(p for p in sys.path if os.path.realpath(p) != {checkout!r})]

from flumi.cli import main
main()
"""


class OldRelease:
    def __init__(self, commit, folder):
        self.source = folder / "source"
        self.logs = folder / "logs"
        self.flumi = folder / "bin/flumi"
        for place in (self.logs, self.flumi.parent):
            place.mkdir()
        unpack_release(commit, self.source)
        places = {"source": self.source, "logs": self.logs, "checkout": ROOT.resolve()}
        values = {name: str(place) for name, place in places.items()}
        self.flumi.write_text(LAUNCHER.format(python=sys.executable, **values))
        self.flumi.chmod(0o755)

    def workspace_template(self, path):
        """The sandbox has no images. A PATH that leads to the old release stands in for one."""
        env = [{"name": "PATH", "value": f"{self.flumi.parent}{os.pathsep}{path}"}]
        pod = {
            "initContainers": [{"name": name, "env": env} for name in ("bootstrap", "fetch")],
            "containers": [{"name": "pulumi", "env": env}],
        }
        return {"spec": {"podTemplate": {"spec": pod}}}

    def replace_image(self):
        """From now on, the same PATH leads to today's agent, as when an image's tag is moved."""
        self.flumi.unlink()
        self.flumi.symlink_to(FLUMI)

    def assert_ran(self, pid, module):
        """That process has run the old release's module, and nothing from today's checkout."""
        files = [Path(line) for line in (self.logs / str(pid)).read_text().splitlines()]
        assert self.source / module in files
        ours = [file for file in files if file.is_relative_to(ROOT)]
        assert [file for file in ours if not file.is_relative_to(sys.prefix)] == []


@pytest.fixture(params=[FIRST_RELEASE, SECOND_RELEASE], ids=["format-1", "format-2"])
def old(request, tmp_path_factory):
    return OldRelease(request.param, tmp_path_factory.mktemp("old-release"))


@pytest.fixture
def cluster(own_cluster):
    """The old manager needs its own CRD, which no other test may meet."""
    return own_cluster


def install_stack_crd(cluster, checkout):
    """Install the CRD of that source tree, and wait until the API server goes by it."""
    file = checkout / "manifests/crds/stacks.pulumi.com.yaml"
    cluster.kubectl("replace", f"--filename={file}")
    wanted = yaml.load(file.read_text(), yaml.CSafeLoader)["spec"]["versions"][0]
    status_fields = wanted["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]

    def served_fields():
        schemas = cluster.call("GET", "/openapi/v3/apis/pulumi.com/v1")["components"]["schemas"]
        return schemas["com.pulumi.v1.Stack"]["properties"]["status"]["properties"]

    eventually(lambda: served_fields().keys() == status_fields.keys())


@pytest.fixture
def old_manager(old, cluster, start_manager):
    install_stack_crd(cluster, old.source)
    manager = start_manager(*FLAGS, program=(old.flumi, "manager")).ready()
    old.assert_ran(manager.process.pid, "controllers/stack/__init__.py")
    return manager


@pytest.fixture
def upgrade(old, old_manager, cluster, start_manager):
    """Follows the changelog's steps, and returns the new manager."""

    def take_steps():
        install_stack_crd(cluster, ROOT)
        old_manager.stop()
        old.replace_image()
        new_manager = start_manager(*FLAGS).ready()
        eventually(new_manager.is_leader)
        return new_manager

    return take_steps


def create_with_old_agent(old, stacks, program):
    return stacks.create(program, workspaceTemplate=old.workspace_template(stacks.env["PATH"]))


def test_the_new_manager_records_the_old_managers_run_once(old, upgrade, own_stacks):
    stacks = own_stacks
    program, gate = stacks.waiting_program()
    name = create_with_old_agent(old, stacks, program)
    with gate.reached():
        status = stacks.when(name, lambda obj: obj["status"].get("currentUpdate"))
        old.assert_ran(stacks.agent_process(name).pid, "agent/service/runs.py")
        new_manager = upgrade()
        eventually(lambda: passes_over_stacks(new_manager))  # It has met the unfinished run.

    (past,) = stacks.ready(name)["history"]
    assert (past["name"], past["state"]) == (status["currentUpdate"]["name"], "succeeded")
    assert past["changes"] == {"create": 3}
    assert len(list(stacks.folder.glob("state/.pulumi/history/*/dev/*.history.json"))) == 1
    assert len(eventually(lambda: stacks.namespace.events(name, "StackCreated"))) == 1
    assert new_manager.metric("flumi_stack_run_duration_seconds_count") == 1


def passes_over_stacks(manager):
    return manager.metric("controller_runtime_reconcile_total", controller="stack-controller")


def test_the_first_run_after_an_upgrade_gets_a_new_pod_and_agent(old, upgrade, own_stacks):
    """The image keeps its name, and the edit would not replace a pod of today's release."""
    stacks = own_stacks
    program = stacks.program("one")
    name = create_with_old_agent(old, stacks, program)
    old_pod = stacks.ready(name)["lastUpdate"]["podUid"]
    old.assert_ran(stacks.agent_process(name).pid, "agent/service/runs.py")
    upgrade()

    stacks.rewrite(program, "two")
    status = stacks.ready(name, program)
    assert stacks.content(program) == "two"
    assert [past["state"] for past in status["history"]] == ["succeeded", "succeeded"]
    assert status["lastUpdate"]["podUid"] == stacks.pod(name)["metadata"]["uid"] != old_pod
    assert not (old.logs / str(stacks.agent_process(name).pid)).exists()
