"""Stacks in one namespace, and the files that they manage."""

import base64
import json
import re
import shlex
from contextlib import contextmanager
from pathlib import Path

import psutil

from agent.project.backends import url_digest
from flumi.sandbox.node.containers import MARK, kill_all
from tests.support.cluster import condition, unique
from tests.support.commands import flumi
from tests.support.projects import file_resource, waiting_project
from tests.support.waiting import eventually

WITH_STACKS = "--controllers=program,stack"


def assert_stack_status_consistent(obj):
    status = obj["status"]
    by_type = {entry["type"]: entry for entry in status["conditions"]}
    by_type.pop("Drifted", None)
    ready, problems = by_type.pop("Ready"), list(by_type.values())
    assert len(problems) <= 1
    assert all(problem["status"] == "True" for problem in problems)
    assert (ready["status"] == "True") == (ready["reason"] == "ProcessingCompleted")
    assert bool(problems) == (ready["reason"] in ("NotReadyStalled", "NotReadyInProgress"))
    assert {c["observedGeneration"] for c in (ready, *problems)} == {status["observedGeneration"]}
    assert ready["status"] == "False" or status.get("currentUpdate", {}).get("type") in (
        None,
        "drift",
    )


def literals(variables):
    """Return the `envRefs` that set those variables."""
    return {name: {"type": "Literal", "literal": {"value": v}} for name, v in variables.items()}


class Stacks:
    wait_seconds = 150

    def __init__(self, namespace, folder):
        self.namespace = namespace
        self.cluster = namespace.cluster
        self.folder = folder
        self.path = namespace.programs.replace("programs", "stacks")
        self.backend = f"file://{folder}/state"
        (folder / "state").mkdir()
        self.env = self.cluster.sandbox.environment | {"PULUMI_BACKEND_URL": self.backend}

    def program(self, content="one", **more):
        """A Program for one file, which is named after it."""
        name = unique("program")
        resources = {"file": file_resource(self.folder / name, content)}
        return self.namespace.create(name, program={"resources": resources, **more})

    def waiting_program(self):
        files, gate = waiting_project(self.folder)
        return self.namespace.create(program=json.loads(files["Pulumi.yaml"])), gate

    def flux_source(self, url, digest):
        """Create a source of a new kind, and return the `fluxSource` that names it."""
        group = f"{unique('source')}.example.com"
        self.cluster.install_crd(group, "Repository", "repositories")
        path = f"/apis/{group}/v1/namespaces/{self.namespace.name}/repositories"
        kind = {"apiVersion": f"{group}/v1", "kind": "Repository"}
        self.cluster.call("POST", path, kind | {"metadata": {"name": "repo"}})
        artifact = {"url": url, "digest": digest, "revision": "main@sha1:one"}
        self.cluster.call("PATCH", f"{path}/repo/status", {"status": {"artifact": artifact}})
        return {"sourceRef": kind | {"name": "repo"}}

    def rewrite(self, program, content):
        self.namespace.patch(
            program, program={"resources": {"file": {"properties": {"content": content}}}}
        )

    def content(self, program):
        path = self.folder / program
        return path.read_text() if path.exists() else None

    def create(self, program=None, name=None, annotations=None, **spec):
        name = name or unique("stack")
        spec = {"stack": "dev", "backend": self.backend, "destroyOnFinalize": True} | spec
        spec = ({"programRef": {"name": program}} if program else {}) | spec
        metadata = {"name": name, "annotations": annotations}
        manifest = {"apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": metadata}
        self.cluster.call("POST", self.path, manifest | {"spec": spec})
        return name

    def set_status(self, name, **fields):
        self.cluster.call("PATCH", f"{self.path}/{name}/status", {"status": fields})

    def as_if_deployed(self, program, **spec):
        """Create a Stack whose status says that it deployed long ago. No pod or Pulumi runs."""
        revision = self.namespace.artifact(program)["revision"]
        name = self.create(program, suspend=True, **spec)
        self.reason(name, "Suspended")
        identity = {"project": program, "runtime": "yaml", "stack": "dev", "backend": self.backend}
        last = {"name": "up-0", "type": "up", "state": "succeeded", "generation": 1}
        last |= {"lastAttemptedCommit": revision, "lastSuccessfulCommit": revision}
        self.set_status(
            name,
            identity=identity | {"backendDigest": url_digest(self.backend)},
            lastUpdate=last | {"lastResyncTime": "2020-01-01T00:00:00Z"},
            history=[],
        )
        self.edit(name, suspend=None)
        self.ready(name)
        return name

    def in_flight(self, name):
        """Return the status, once Pulumi has started."""
        return self.when(name, lambda obj: obj["status"].get("currentUpdate", {}).get("lockHolder"))

    def pulumi_runs(self):
        return len(list(self.folder.glob("state/.pulumi/history/*/dev/*.history.json")))

    def secret(self, name, **values):
        self.cluster.call(
            "POST",
            f"{self.namespace.core}/secrets",
            {"metadata": {"name": name}, "stringData": values},
        )

    def change_secret(self, name, **values):
        self.cluster.call("PATCH", f"{self.namespace.core}/secrets/{name}", {"stringData": values})

    def flumi_get(self, name):
        arguments = ("get", "stacks", name, "--namespace", self.namespace.name, "--output=wide")
        return flumi(*arguments, env=self.env).stdout

    def states_shown(self, name):
        """The STATE column of `kubectl get stacks`, and that of `flumi get`."""
        tables = (self.namespace.kubectl("get", "stacks", name).stdout, self.flumi_get(name))
        states = []
        for table in tables:
            headings, row = table.splitlines()
            states.append(row[headings.index("STATE") :].split()[0])
        return states

    def flumi(self, *arguments, status=0, **options):
        """Return the finished command, which must have that exit status."""
        arguments = ("--namespace", self.namespace.name, *arguments)
        done = flumi(*arguments, env=self.env, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def plan(self, name, other_than=None):
        """The plan, once one waits for approval."""

        def waits(obj):
            is_waiting = condition(obj, "Ready")["reason"] == "AwaitingApproval"
            return is_waiting and obj["status"]["plan"]["id"] != other_than

        return self.when(name, waits)["plan"]

    def records(self, name):
        return json.loads(self.flumi("runs", name, "--output=json").stdout)

    def annotate(self, name, **annotations):
        given = {f"pulumi.com/{key.replace('_', '-')}": v for key, v in annotations.items()}
        self.cluster.call("PATCH", f"{self.path}/{name}", {"metadata": {"annotations": given}})

    def secret_data(self, name):
        data = self.cluster.call("GET", f"{self.namespace.core}/secrets/{name}").get("data", {})
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def get(self, name):
        return self.cluster.call("GET", f"{self.path}/{name}")

    def edit(self, name, **spec):
        self.cluster.call("PATCH", f"{self.path}/{name}", {"spec": spec})

    def request(self, name):
        self.annotate(name, reconciliation_request=unique("request"))

    def follow_advice(self, message, words):
        """Run the kubectl command in the message that has those words."""
        (command,) = (c for c in re.findall(r"`kubectl (.*?)`", message) if words in c)
        self.cluster.kubectl(*shlex.split(command))

    def skipped_destroy(self, name):
        """Return the Event's message, once the Stack is gone."""
        self.gone(name)
        return eventually(lambda: self.namespace.events(name, "DestroySkipped"))[0]["message"]

    def delete(self, name, **options):
        self.cluster.call("DELETE", f"{self.path}/{name}", options)

    def gone(self, name):
        self._until(name, lambda: self.cluster.send("GET", f"{self.path}/{name}")[0] == 404)

    def when(self, name, check):
        """The status, once it is of the current generation and passes the check."""

        def passes():
            obj = self.get(name)
            request = (
                obj["metadata"].get("annotations", {}).get("pulumi.com/reconciliation-request")
            )
            seen = (
                obj["status"]["observedGeneration"],
                obj["status"].get("observedReconcileRequest"),
            )
            if seen == (obj["metadata"]["generation"], request):
                assert_stack_status_consistent(obj)
                return check(obj) and obj["status"]
            return None

        return self._until(name, passes)

    def _until(self, name, check):
        try:
            return eventually(check, seconds=self.wait_seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.get(name)['status']}") from None

    def ready(self, name, program=None):
        revision = program and self.namespace.artifact(program)["revision"]
        return self.when(
            name,
            lambda obj: (
                condition(obj, "Ready")["status"] == "True"
                and revision in (None, obj["status"]["lastUpdate"]["lastSuccessfulCommit"])
            ),
        )

    def reason(self, name, reason, words=""):
        """The message, once a condition has that reason and those words."""

        def found(status):
            matches = (c for c in status["conditions"] if c["reason"] == reason)
            return next((c["message"] for c in matches if words in c["message"]), None)

        return found(self.when(name, lambda obj: found(obj["status"])))

    def pod(self, name):
        pods = self.cluster.call("GET", f"{self.namespace.core}/pods")["items"]
        return next((pod for pod in pods if _stack_of(pod) == name), None)

    def may_evict(self, name):
        metadata = {"name": self.pod(name)["metadata"]["name"]}
        path = f"{self.namespace.core}/pods/{metadata['name']}/eviction?dryRun=All"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
        return {201: True, 429: False}[self.cluster.send("POST", path, eviction)[0]]

    def remove_pod(self, name):
        self.cluster.call(
            "DELETE", f"{self.namespace.core}/pods/{self.pod(name)['metadata']['name']}"
        )
        eventually(lambda: self.pod(name) is None)

    def agent_process(self, name):
        return self._agent_in(self.pod(name))

    def _agent_in(self, pod):
        uid = pod["metadata"]["uid"]
        node = psutil.Process(self.cluster.sandbox.processes["node"].pid)
        return next(child for child in node.children() if uid in _mark_of(child))

    def kill_pod(self, name):
        self.kill_processes_of(self.pod(name))

    def kill_processes_of(self, pod):
        """Kill every process in the pod at once, as the kernel does when it is out of memory."""
        kill_all(Path(_mark_of(self._agent_in(pod))))

    def pod_processes(self):
        """Of every pod in the sandbox, those that have lost their parent too."""
        place = f"{self.cluster.sandbox.folder}/"
        return [each for each in psutil.process_iter() if _mark_of(each).startswith(place)]


@contextmanager
def stacks_in(namespace, folder):
    """Afterwards the Stacks created meanwhile go, destroyed or not, and their pods with them."""
    stacks, cluster = Stacks(namespace, folder), namespace.cluster

    def names():
        return {obj["metadata"]["name"] for obj in cluster.call("GET", stacks.path)["items"]}

    earlier = names()
    yield stacks
    for name in names() - earlier:
        cluster.send("PATCH", f"{stacks.path}/{name}", {"spec": {"destroyOnFinalize": False}})
        cluster.send("DELETE", f"{stacks.path}/{name}")
    for pod in cluster.call("GET", f"{namespace.core}/pods")["items"]:
        if _stack_of(pod) not in earlier:
            name = pod["metadata"]["name"]
            cluster.send("DELETE", f"{namespace.core}/pods/{name}?gracePeriodSeconds=0")


def _stack_of(pod):
    return pod["metadata"].get("annotations", {}).get("pulumi.com/stack-name")


def _mark_of(process):
    try:
        return process.environ().get(MARK, "")
    except psutil.Error:
        return ""
