"""The tests' own plain client of the API server, which shares no code with flumi's."""

import http.client
import json
import ssl
import uuid
from contextlib import closing, contextmanager
from itertools import chain

from tests.support.commands import run
from tests.support.waiting import eventually

PROGRAM_RULES = [
    {"apiGroups": ["pulumi.com"], "resources": ["programs"], "verbs": ["get", "list", "watch"]},
    {"apiGroups": ["pulumi.com"], "resources": ["programs/status"], "verbs": ["patch"]},
    {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]},
    {
        "apiGroups": ["coordination.k8s.io"],
        "resources": ["leases"],
        "verbs": ["get", "create", "update"],
    },
]
RBAC = "rbac.authorization.k8s.io"


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def condition(obj, kind):
    return next((c for c in obj.get("status", {}).get("conditions", []) if c["type"] == kind), None)


def assert_status_consistent(obj):
    """kstatus's rules for an object whose pass has ended, and Flux's for a source."""
    status, generation = obj["status"], obj["metadata"]["generation"]
    by_type = {c["type"]: c for c in status["conditions"]}
    assert len(by_type) == len(status["conditions"])
    assert status["observedGeneration"] == generation
    for entry in by_type.values():
        assert entry["observedGeneration"] == generation
        assert all(entry[field] for field in ("reason", "message", "lastTransitionTime"))
    problems = [by_type[kind] for kind in ("Stalled", "Reconciling") if kind in by_type]
    assert len(problems) <= 1
    assert all(problem["status"] == "True" for problem in problems)
    assert by_type["Ready"]["status"] == ("False" if problems else "True")
    assert ("artifact" in status) == ("ArtifactInStorage" in by_type) == (not problems)
    for problem in problems:
        assert (problem["reason"], problem["message"]) == (
            by_type["Ready"]["reason"],
            by_type["Ready"]["message"],
        )


class Cluster:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.plane = sandbox.control_plane
        self.tls = ssl.create_default_context(cafile=self.plane.certificate)

    def connection(self):
        return http.client.HTTPSConnection("127.0.0.1", self.plane.port, context=self.tls)

    def send(self, method, path, body=None, token=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token or self.plane.token}", "Content-Type": kind}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection = self.connection()
        try:
            connection.request(method, path, data, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def call(self, method, path, body=None):
        status, answer = self.send(method, path, body)
        assert status < 300, answer
        return json.loads(answer)

    @contextmanager
    def watch(self, path, seconds=90):
        """The objects as they are now, and then after each change."""

        def object_of(event):
            assert event.get("type", "ERROR") != "ERROR", event
            return event["object"]

        # Without a version, a watch on this etcd times out unless its kind was the last written.
        listed = self.call("GET", path)
        query = f"timeoutSeconds={seconds}&resourceVersion={listed['metadata']['resourceVersion']}"
        with closing(self.connection()) as connection:
            token = {"Authorization": f"Bearer {self.plane.token}"}
            target = f"{path}{'&' if '?' in path else '?'}watch=1&{query}"
            connection.request("GET", target, headers=token)
            yield chain(listed["items"], map(object_of, map(json.loads, connection.getresponse())))

    def kubectl(self, *arguments, **options):
        return run("kubectl", *arguments, env=self.sandbox.environment, **options)

    def install_crd(self, group, kind, plural):
        """Just enough for a source. Like Flux's ExternalArtifact, it has no observedGeneration."""
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        status = {"artifact": anything, "conditions": {"type": "array", "items": anything}}
        fields = {"spec": anything, "status": {"type": "object", "properties": status}}
        version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
        version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": fields}}
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        crd = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec | {"versions": [version]}}
        self.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
        eventually(lambda: self.send("GET", f"/apis/{group}/v1/{plural}")[0] == 200)

    def namespace(self, **labels):
        name = unique("test")
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        account = f"/api/v1/namespaces/{name}/serviceaccounts/default"
        eventually(lambda: self.send("GET", account)[0] == 200)
        return Namespace(self, name)


class Namespace:
    wait_seconds = 30

    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name
        self.programs = f"/apis/pulumi.com/v1/namespaces/{name}/programs"
        self.core = f"/api/v1/namespaces/{name}"

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.name, *arguments, **options)

    def manifest(self, name, **body):
        return {
            "apiVersion": "pulumi.com/v1",
            "kind": "Program",
            "metadata": {"name": name},
            **body,
        }

    def create(self, name=None, **body):
        name = name or unique("program")
        self.cluster.call("POST", self.programs, self.manifest(name, **body))
        return name

    def publish(self, program=None, **body):
        """Creates a Program and waits for it. Returns its name and its artifact."""
        name = self.create(program=program or {"outputs": {"a": "1"}}, **body)
        return name, self.artifact(name)

    def get(self, name):
        return self.cluster.call("GET", f"{self.programs}/{name}")

    def patch(self, name, subresource="", **fields):
        return self.cluster.call(
            "PATCH", f"{self.programs}/{name}/{subresource}".rstrip("/"), fields
        )

    def edit(self, name, value):
        self.patch(name, program={"outputs": {"a": value}})

    def delete(self, name):
        assert self.cluster.send("DELETE", f"{self.programs}/{name}")[0] == 200

    def settled(self, name):
        def observed():
            obj = self.get(name)
            return obj["status"]["observedGeneration"] == obj["metadata"]["generation"] and obj

        obj = eventually(observed, self.wait_seconds)
        assert_status_consistent(obj)
        return obj

    def artifact(self, name):
        status = self.settled(name)["status"]
        assert "artifact" in status, status
        return status["artifact"]

    def events(self, name, reason):
        query = f"fieldSelector=involvedObject.name={name},reason={reason}"
        return self.cluster.call("GET", f"{self.core}/events?{query}")["items"]

    def account(self, rules):
        name = unique("account")
        self.cluster.call("POST", f"{self.core}/serviceaccounts", {"metadata": {"name": name}})
        self.grant(name, rules)
        return name

    def grant(self, account, rules, cluster_wide=False):
        scope, prefix = ("", "cluster") if cluster_wide else (f"/namespaces/{self.name}", "")
        base, metadata = f"/apis/{RBAC}/v1{scope}/{prefix}", {"name": unique("role")}
        role = self.cluster.call("POST", f"{base}roles", {"metadata": metadata, "rules": rules})
        binding = {
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": role["kind"], **metadata},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.name}],
        }
        self.cluster.call("POST", f"{base}rolebindings", binding)

    def wait_until_allowed(self, account, verb, resource):
        """The API server takes a moment to learn of a new role."""
        attributes = {"namespace": self.name, "verb": verb, "resource": resource}
        user = f"system:serviceaccount:{self.name}:{account}"
        review = {"spec": {"user": user, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: self.cluster.call("POST", path, review)["status"]["allowed"])

    def kubeconfig_of(self, account):
        path = self.cluster.sandbox.folder / unique("kubeconfig")
        path.write_text(self.cluster.plane.kubeconfig_for({"token": self.token(account)}))
        return path

    def token(self, account, audiences=()):
        path = f"{self.core}/serviceaccounts/{account}/token"
        return self.cluster.call("POST", path, {"spec": {"audiences": audiences}})["status"][
            "token"
        ]
