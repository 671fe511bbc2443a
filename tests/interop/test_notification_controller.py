"""flumi's alerts through Flux's own notification-controller, which is given as a binary."""

import json
from pathlib import Path

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.git import GitHost
from tests.support.install import MANIFESTS
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.servers import http_server, reply
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

API = "notification.toolkit.fluxcd.io/v1beta3"


def start_flux(cluster, config, cleanup):
    """Return the address for events."""
    binary, crds = map(config.getoption, ("notification_controller", "notification_crds"))
    assert crds, "NOTIFICATION_CRDS must name the folder with notification-controller's CRDs"
    cluster.kubectl("create", "-f", crds)
    patch = ("--type=json", f"--patch-file={MANIFESTS}/flux/alert-kinds.patch.yaml")
    cluster.kubectl("patch", "crd/alerts.notification.toolkit.fluxcd.io", *patch)
    cluster.kubectl("wait", "--for=condition=Established", "-f", crds)
    events, receivers = (f"127.0.0.1:{reserve_port(cleanup)}" for _ in range(2))
    command = [Path(binary).absolute(), f"--events-addr={events}", f"--receiverAddr={receivers}"]
    command += ["--metrics-addr=0", "--health-addr=0"]
    log = cluster.sandbox.logs / "notification-controller.log"
    flux = Process("notification-controller", command, log, env=cluster.sandbox.environment)
    cleanup.callback(flux.kill)
    flux.wait_until(lambda: "Starting workers" in log.read_text())
    return events


def add_alert(namespace, name, provider):
    sources = [{"kind": kind, "name": "*"} for kind in ("Stack", "Program")]
    specs = {
        "Provider": provider,
        "Alert": {"providerRef": {"name": name}, "eventSources": sources},
    }
    for kind, spec in specs.items():
        obj = {"apiVersion": API, "kind": kind, "metadata": {"name": name}, "spec": spec}
        namespace.kubectl("apply", "-f", "-", input=json.dumps(obj))


def test_a_webhook_hears_everything_and_a_commit_gets_only_its_results(
    own_cluster, pytestconfig, cleanup, tmp_path
):
    heard, statuses = [], []

    def receive(handler):
        """This is the webhook, and a mock of GitHub's routes for commit statuses."""
        if handler.command == "GET":
            return reply(handler, 200, b"[]")
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        if handler.path == "/hook":
            heard.append((body["reason"], body["severity"], body.get("metadata") or {}))
        else:
            statuses.append((handler.path.rpartition("/")[2], body["state"]))
        return reply(handler, 200, b"{}")

    url, events = (
        cleanup.enter_context(http_server(receive)),
        start_flux(own_cluster, pytestconfig, cleanup),
    )
    stacks = Stacks(namespace := own_cluster.namespace(), tmp_path)
    stacks.secret("github", token="made-up")
    add_alert(namespace, "hook", {"type": "generic", "address": f"{url}/hook"})
    github = {"type": "github", "address": f"{url}/team/infra", "secretRef": {"name": "github"}}
    add_alert(namespace, "github", github)
    Manager(own_cluster.sandbox, cleanup, WITH_STACKS, f"--events-addr={events}")

    repository = GitHost(tmp_path / "git", cleanup).repository("team/infra.git")
    good = repository.commit(project(resources={"file": file_resource(tmp_path / "made", "one")}))
    bad = repository.commit(project(outputs={"a": "${absent}"}))
    name = stacks.create(projectRepo=repository.url, commit=good, approval="Always")
    stacks.flumi("approve", name, stacks.plan(name)["id"])
    (tmp_path / "made").unlink()
    stacks.flumi("drift", name, status=2)
    namespace.create(program={"resuorces": {}})
    eventually(lambda: len(heard) == 4)
    stacks.edit(name, commit=bad)
    eventually(lambda: len(heard) >= 5 and len(statuses) >= 2, seconds=60)

    assert heard[:5] == [
        ("AwaitingApproval", "info", {"plannedRevision": good}),
        ("StackCreated", "info", {"revision": good, "commit": good}),
        ("DriftDetected", "error", {"deployedRevision": good}),
        ("InvalidProgram", "error", {}),
        ("StackUpdateFailure", "error", {"revision": bad, "commit": bad}),
    ]
    assert statuses[:2] == [(good, "success"), (bad, "failure")]
