"""Alerts and Receivers with Flux's own notification-controller, which is given as a binary."""

import hmac
import http.client
import json
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.cluster import Namespace, condition
from tests.support.commands import ROOT
from tests.support.git import GitHost, Repository
from tests.support.install import MANIFESTS, with_kustomize
from tests.support.manager import Manager
from tests.support.pages import blocks_of
from tests.support.projects import file_resource, project
from tests.support.servers import http_server, reply
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

GROUP = "notification.toolkit.fluxcd.io"
API = f"{GROUP}/v1beta3"
ACCOUNT = "notification-controller"
TOKEN = "made-up-token"
NEVER_RUNS = {"prerequisites": [{"name": "missing"}]}


class Addresses(NamedTuple):
    events: str
    receivers: str


def flux_account(cluster):
    """Return the kubeconfig of an account with rights for Flux's kinds, but none for flumi's."""
    cluster.kubectl("create", "namespace", "flux-system")
    namespace = Namespace(cluster, "flux-system")
    namespace.kubectl("create", "serviceaccount", ACCOUNT)
    rules = [
        {"apiGroups": [GROUP], "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["secrets", "events"], "verbs": ["*"]},
    ]
    role = {"metadata": {"name": "flux"}, "rules": rules}
    cluster.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterroles", role)
    binding = ("flux", "--clusterrole=flux", f"--serviceaccount=flux-system:{ACCOUNT}")
    cluster.kubectl("create", "clusterrolebinding", *binding)
    return namespace.kubeconfig_of(ACCOUNT)


def start_flux(cluster, config, cleanup, kind):
    """Start the controller with the patch and the role that flumi ships for that kind."""
    binary, crds = map(config.getoption, ("notification_controller", "notification_crds"))
    assert crds, "NOTIFICATION_CRDS must name the folder with notification-controller's CRDs"
    cluster.kubectl("create", "-f", crds)
    patch = ("--type=json", f"--patch-file={MANIFESTS}/flux/{kind}-kinds.patch.yaml")
    cluster.kubectl("patch", f"crd/{kind}s.{GROUP}", *patch)
    cluster.kubectl("wait", "--for=condition=Established", "-f", crds)
    with_kustomize(cluster, MANIFESTS / f"install/flux-{kind}s")
    env = cluster.sandbox.environment | {"KUBECONFIG": str(flux_account(cluster))}
    events, receivers = (f"127.0.0.1:{reserve_port(cleanup)}" for _ in range(2))
    command = [Path(binary).absolute(), f"--events-addr={events}", f"--receiverAddr={receivers}"]
    command += ["--metrics-addr=0", "--health-addr=0"]
    log = cluster.sandbox.logs / "notification-controller.log"
    flux = Process("notification-controller", command, log, env=env)
    cleanup.callback(flux.kill)
    flux.wait_until(lambda: "Starting workers" in log.read_text())
    return Addresses(events, receivers)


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
        start_flux(own_cluster, pytestconfig, cleanup, "alert").events,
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

    approver = "admin (unverified)"  # This cluster has no policy that checks names.
    assert heard[:5] == [
        ("AwaitingApproval", "info", {"plannedRevision": good}),
        ("StackCreated", "info", {"revision": good, "commit": good, "approvedBy": approver}),
        ("DriftDetected", "error", {"deployedRevision": good}),
        ("InvalidProgram", "error", {}),
        ("StackUpdateFailure", "error", {"revision": bad, "commit": bad}),
    ]
    assert statuses[:2] == [(good, "success"), (bad, "failure")]


class Receiver:
    """The guide's Receiver, in the Stacks' namespace. A test may give it other resources."""

    def __init__(self, stacks, address, **changes):
        guide = (ROOT / "docs/guides/deploy-on-push.md").read_text()
        (text,) = (block.text for block in blocks_of(guide) if "kind: Receiver" in block.text)
        manifest = yaml.safe_load(text)
        manifest["metadata"]["namespace"] = stacks.namespace.name
        manifest["spec"] |= changes
        stacks.secret(manifest["spec"]["secretRef"]["name"], token=TOKEN)
        kubectl = stacks.namespace.kubectl
        name = kubectl("create", "-f", "-", "-o=name", input=json.dumps(manifest)).stdout.strip()
        kubectl("wait", "--for=condition=Ready", name)
        self._path = kubectl("get", name, "-o=jsonpath={.status.webhookPath}").stdout
        self._address = address
        # The controller's own cache may not show yet that the Receiver is ready.
        eventually(lambda: self.call(token="another token") == 400)

    def call(self, token=TOKEN, event="push"):
        """Send a webhook that is signed as GitHub signs it, and return the HTTP status."""
        body = json.dumps({"ref": "refs/heads/main"}).encode()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": event,
            "X-Hub-Signature-256": f"sha256={hmac.digest(token.encode(), body, 'sha256').hex()}",
        }
        with closing(http.client.HTTPConnection(self._address, timeout=30)) as connection:
            connection.request("POST", self._path, body, headers)
            return connection.getresponse().status


@pytest.fixture
def receivers(own_cluster, pytestconfig, cleanup):
    """The address for webhooks, in a cluster where flumi is running."""
    Manager(own_cluster.sandbox, cleanup, WITH_STACKS)
    return start_flux(own_cluster, pytestconfig, cleanup, "receiver").receivers


def request_on(stacks, name):
    annotations = stacks.get(name)["metadata"].get("annotations", {})
    return annotations.get("reconcile.fluxcd.io/requestedAt")


def test_a_signed_webhook_deploys_a_push_and_a_second_one_starts_nothing(
    own_cluster, receivers, cleanup, tmp_path
):
    def push(content):
        files = project(resources={"file": file_resource(tmp_path / "made", content)})
        commit = clone.commit(files)
        clone.git("push", str(repository.folder), "main")
        return commit

    stacks = Stacks(own_cluster.namespace(), tmp_path)
    repository = GitHost(tmp_path / "git", cleanup).repository()
    repository.git("config", "receive.denyCurrentBranch", "ignore")
    clone = Repository(tmp_path / "clone")
    first = push("one")
    # No regular poll comes within the test.
    spec = {"projectRepo": repository.url, "branch": "main", "resyncFrequencySeconds": 3600}
    name = stacks.create(**spec, workspaceReclaimPolicy="Delete")
    unlabelled = stacks.create(**spec, **NEVER_RUNS)
    stacks.namespace.kubectl("label", "stack", name, "repository=infrastructure")
    stacks.reason(name, "ProcessingCompleted", first)
    receiver = Receiver(stacks, receivers)

    second = push("two")
    assert (receiver.call(token="another token"), receiver.call(event="issues")) == (400, 400)
    assert request_on(stacks, name) is None
    assert receiver.call() == 200
    stacks.reason(name, "ProcessingCompleted", second)
    assert (stacks.content("made"), request_on(stacks, unlabelled)) == ("two", None)

    eventually(lambda: stacks.pod(name) is None)
    earlier = request_on(stacks, name)
    assert receiver.call() == 200
    request = request_on(stacks, name)
    assert request != earlier
    stacks.when(name, lambda obj: obj["status"]["lastHandledReconcileAt"] == request)
    assert condition(stacks.get(name), "Ready")["status"] == "True"
    assert (stacks.pulumi_runs(), stacks.pod(name)) == (2, None)


@pytest.mark.parametrize(
    ("resource", "status", "is_annotated"),
    [
        ({"apiVersion": "pulumi.com/v1", "name": "site"}, 200, True),
        ({"name": "site"}, 500, False),
        ({"apiVersion": "pulumi.com/v1", "name": "absent"}, 500, False),
        ({"apiVersion": "pulumi.com/v1", "name": "*"}, 500, False),
        ({"apiVersion": "pulumi.com/v1", "name": "*", "matchLabels": {"a": "b"}}, 200, False),
    ],
    ids=["by name", "no apiVersion", "no such Stack", "no matchLabels", "no match"],
)
def test_a_receiver_finds_a_stack_in_another_namespace_as_the_guide_says(
    own_cluster, receivers, tmp_path, resource, status, is_annotated
):
    (tmp_path / "other").mkdir()
    stacks = Stacks(own_cluster.namespace(), tmp_path)
    stacks.create("absent", "site")
    resources = [{"kind": "Stack", "namespace": stacks.namespace.name} | resource]
    other = Stacks(own_cluster.namespace(), tmp_path / "other")
    assert Receiver(other, receivers, resources=resources).call() == status
    assert bool(request_on(stacks, "site")) == is_annotated
