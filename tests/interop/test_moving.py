"""Follows docs/guides/moving.md, on Stacks that pulumi-kubernetes-operator has really deployed."""

import json
import os
import re
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.interop.node_with_mounts import SandboxWithMounts
from tests.interop.stacks_to_move import CONTENTS, PASSWORD, StacksToMove
from tests.support import install
from tests.support.cluster import Cluster, Namespace, condition
from tests.support.commands import ROOT, run
from tests.support.pages import blocks_of
from tests.support.stacks import Stacks
from tests.support.upstream.manager import RBAC_OBJECTS, start_upstream
from tests.support.upstream.sandbox import UpstreamFiles
from tests.support.waiting import eventually

GUIDE = (ROOT / "docs/guides/moving.md").read_text()


def step(number):
    """Return the text of one of the guide's steps."""
    return re.search(rf"^{number}\. .*?(?=^\S)", GUIDE, re.MULTILINE | re.DOTALL)[0]


def run_step(stacks, number):
    """Run the step's block of commands, or else its first `flumi` command. Return the output."""
    blocks = blocks_of(step(number))
    script = blocks[0].text if blocks else re.search(r"`(flumi .*?)`", step(number))[1]
    env = stacks.cluster.sandbox.environment
    return run("bash", "-ec", script, env=env, cwd=stacks.folder, timeout=600).stdout


def flags_in_step_6():
    return re.findall(r"`(--[\w-]+)`", step(6))


def install_with_kubectl(cluster):
    assert "--force-conflicts" in flags_in_step_6()
    folder = install.MANIFESTS / "install"
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "-k", folder)


def install_with_helm(cluster):
    release = ("flumi", install.CHART, "--namespace=flumi-system", "--create-namespace")
    install.helm(cluster, "install", *release, *flags_in_step_6())


def is_ready(stacks, name):
    stack = stacks.get(name)
    stall = condition(stack, "Stalled")
    # A new Program has no artifact for a moment.
    assert not stall or stall["reason"] == "SourceUnavailable", stall
    return (condition(stack, "Ready") or {}).get("status") == "True"


def pods_of_upstream(stacks):
    path = f"{stacks.namespace.core}/pods?labelSelector=auto.pulumi.com/component=workspace"
    return stacks.cluster.call("GET", path)["items"]


def snapshot(stacks, name):
    """Return what the move must not change, and Pulumi's own list of the stack's updates."""
    file = os.stat(stacks.folder / name)
    history = sorted(stacks.folder.glob(f"state/.pulumi/history/{name}/dev/*.history.json"))
    return SimpleNamespace(
        file=(stacks.content(name), file.st_ino, file.st_mtime_ns),
        outputs=stacks.get(name)["status"]["outputs"],
        updates=[json.loads(path.read_text()) for path in history],
    )


@pytest.fixture(scope="module")
def files(pytestconfig):
    paths = [pytestconfig.getoption(f"peer_{name}") for name in UpstreamFiles._fields]
    assert all(paths), "use make interop PEER_MANAGER=BINARY PEER_AGENT=BINARY PEER_CRDS=DIR"
    return UpstreamFiles(*(Path(path).resolve(strict=True) for path in paths))


@pytest.fixture(scope="module", params=[install_with_kubectl, install_with_helm])
def move(request, tools, files, tmp_path_factory):
    """The Stacks after the move, with a snapshot of each from before and after."""
    with ExitStack() as cleanup:
        cluster = Cluster(cleanup.enter_context(SandboxWithMounts(tools, files)))
        stacks = Stacks(cluster.namespace(), tmp_path_factory.mktemp("moving"))
        move = SimpleNamespace(stacks=stacks, sources=StacksToMove(stacks, cleanup))
        upstream = start_upstream(stacks.namespace, cleanup, CONTENTS)
        move.sources.create()
        wait_until_upstream_has_deployed(stacks)
        move.before = {name: snapshot(stacks, name) for name in CONTENTS}

        stop_upstream(stacks, upstream)
        stacks.edit("previewed", preview=True)
        request.param(cluster)
        start_flumi(stacks, cleanup)
        move.preview = end_preview(stacks, "previewed")
        remove_upstream(stacks)

        move.statuses = {name: stacks.ready(name) for name in CONTENTS}
        move.records = {name: stacks.records(name) for name in CONTENTS}
        move.after = {name: snapshot(stacks, name) for name in CONTENTS}
        yield move


def wait_until_upstream_has_deployed(stacks):
    for name, content in CONTENTS.items():
        eventually(lambda name=name: is_ready(stacks, name), stacks.wait_seconds)
        assert stacks.content(name) == content
    eventually(lambda: len(pods_of_upstream(stacks)) == len(CONTENTS) - 1)  # One is reclaimed.
    assert {pod["status"]["phase"] for pod in pods_of_upstream(stacks)} == {"Running"}


def stop_upstream(stacks, upstream):
    """Follow steps 1 to 5. Ending the manager stands in for scaling its Deployment to 0."""
    assert run_step(stacks, 1) == ""
    _, *rows = run_step(stacks, 3).splitlines()
    assert dict(map(str.split, rows)) == dict.fromkeys(CONTENTS, "<none>")
    upstream.stop()
    run_step(stacks, 5)
    eventually(lambda: not pods_of_upstream(stacks) and not stacks.pod_processes(), seconds=90)


def start_flumi(stacks, cleanup):
    """Start the manager that step 6 has installed, and follow steps 7 and 8."""
    install.shipped_manager(Namespace(stacks.cluster, "flumi-system"), cleanup)
    role = ("--clusterrole=flumi-git-secrets", "--serviceaccount=flumi-system:flumi")
    stacks.namespace.kubectl("create", "rolebinding", "flumi-git-secrets", *role)
    run_step(stacks, 8)


def end_preview(stacks, name):
    """Let a Stack with `preview` deploy, and return the log of its preview."""
    assert stacks.ready(name)["lastUpdate"]["type"] == "preview"
    log = stacks.flumi("logs", name).stdout
    stacks.edit(name, preview=None)
    return log


def remove_upstream(stacks):
    """Follow step 9."""
    crds = ("crd/workspaces.auto.pulumi.com", "crd/updates.auto.pulumi.com")
    stacks.cluster.kubectl("delete", *RBAC_OBJECTS, *crds)


@pytest.mark.parametrize("name", CONTENTS)
def test_a_stack_is_adopted_without_an_approval(move, name):
    status = move.statuses[name]
    assert status["identity"]["project"] == name
    assert (status["lastUpdate"]["type"], status["lastUpdate"]["state"]) == ("up", "succeeded")
    assert not status.keys() & {"adopting", "plan"}
    assert {record["state"] for record in move.records[name]} == {"succeeded"}


@pytest.mark.parametrize("name", CONTENTS)
def test_no_resource_changes(move, name):
    before, after = move.before[name], move.after[name]
    assert after.file == before.file
    assert after.updates[: len(before.updates)] == before.updates
    under_flumi = after.updates[len(before.updates) :]
    assert under_flumi
    assert all(update["resourceChanges"] == {"same": 2} for update in under_flumi)
    assert not any(record.get("steps") for record in move.records[name])


@pytest.mark.parametrize("name", CONTENTS)
def test_the_outputs_survive(move, name):
    assert move.before[name].outputs["path"] == str(move.stacks.folder / name)
    assert move.after[name].outputs == move.before[name].outputs


def test_a_secret_stays_secret(move):
    assert move.after["configured"].outputs["password"] == "[secret]"
    state = (move.stacks.folder / "state/.pulumi/stacks/configured/dev.json").read_text()
    assert "ciphertext" in state
    assert PASSWORD not in state


def test_a_preview_shows_that_nothing_will_change(move):
    assert "2 unchanged" in move.preview


def test_an_edit_of_a_program_is_deployed(move):
    move.stacks.rewrite("basic", "edited")
    move.stacks.ready("basic", "basic")
    assert move.stacks.content("basic") == "edited"


def test_an_edit_of_the_config_is_deployed(move):
    move.stacks.edit("configured", config={"greeting": "goodbye"})
    move.stacks.ready("configured")
    assert move.stacks.content("configured") == f"goodbye {PASSWORD}"


@pytest.mark.parametrize(("name", "folder"), [("branch", "infra"), ("private", "")])
def test_a_new_commit_is_deployed(move, name, folder):
    move.sources.repositories[name].commit(move.sources.project(name, "pushed", folder))
    move.stacks.flumi("wait", name)
    assert move.stacks.content(name) == "pushed"


@pytest.mark.parametrize(("name", "left"), [("destroyed", None), ("dependent", "plain")])
def test_a_deletion_destroys_only_with_destroy_on_finalize(move, name, left):
    move.stacks.delete(name)
    move.stacks.gone(name)
    assert move.stacks.content(name) == left
