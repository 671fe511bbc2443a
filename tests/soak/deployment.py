"""One Pulumi stack: its Program, its Secrets, its files and the Stack that manages it now."""

import json
import re

import psutil

from tests.support.cluster import condition
from tests.support.projects import file_resource, locks

TAKE_OVER = "pulumi.com/take-over-from"
WAYS_IN = ("secretsRef", "envSecrets")

# Pulumi YAML has no function that reads a variable, so the program cuts it out of its environment.
_AFTER_NAME = {"fn::split": ["SOAK_VALUE=", {"fn::readFile": "/proc/self/environ"}]}
_VARIABLE = {"fn::select": [0, {"fn::split": [";", {"fn::select": [1, _AFTER_NAME]}]}]}
_VALUES = " ${setting} ${variable};"
_DEPLOYED_VALUES = re.compile(r" rotated-(\d+); rotated-(\d+);$")

POD_NAME = "SOAK_POD"
"""This variable tells a preview's Pulumi from that of the Stack's own pod."""
_OWN_NAME = {"name": POD_NAME, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
PREVIEWABLE = {
    "pullRequests": {"sameCredentials": True},
    "workspaceTemplate": {"spec": {"env": [_OWN_NAME]}},
}


def common_spec(stacks, name):
    return {
        "stack": name,
        "backend": stacks.backend,
        "destroyOnFinalize": True,
        "repeatUnfinishedCreates": True,  # Each file has a fixed path.
        "retryMaxBackoffDurationSeconds": 5,
        "updateTemplate": {"spec": {"remove": True}},
    }


class Deployment:
    """Each write may be repeated, because its answer may have been lost."""

    def __init__(self, stacks, name, numbers, *, with_secrets=True, **spec):
        self.name = self.holder = name
        self.files = stacks.folder / "files"
        self._stacks, self._numbers = stacks, numbers
        self._rotations = dict.fromkeys(WAYS_IN if with_secrets else (), 0)
        self._spec = spec | common_spec(stacks, name) | {"programRef": {"name": name}}
        if with_secrets:
            setting = {"name": self._secret("secretsRef"), "key": "SOAK_VALUE"}
            self._spec["secretsRef"] = {"setting": {"type": "Secret", "secret": setting}}
            self._spec["envSecrets"] = [self._secret("envSecrets")]

    def create(self):
        for way in self._rotations:
            self.rotate(way)
        self.edit()
        self.create_stack(self.name)

    def create_stack(self, name, annotations=None):
        metadata = {"name": name, "annotations": annotations}
        stack = {"apiVersion": "pulumi.com/v1", "kind": "Stack", "spec": self._spec}
        status, answer = self._send("POST", self._stacks.path, stack | {"metadata": metadata})
        assert status in (201, 409), answer

    def rotate(self, way):
        number, secrets = next(self._numbers), f"{self._stacks.namespace.core}/secrets"
        secret = {"metadata": {"name": self._secret(way)}}
        self._put(secrets, secret | {"stringData": {"SOAK_VALUE": f"rotated-{number};"}})
        self._rotations[way] = number

    def edit(self, more_files=""):
        """The file "a" always stays. It names the rotations before this edit, and the values."""
        text = " ".join(map(str, [next(self._numbers), *self._rotations.values()]))
        resources = {
            key: file_resource(self.files / f"{self.name}-{key}", text) for key in f"a{more_files}"
        }
        program = {"resources": resources}
        if self._rotations:
            resources["a"]["properties"]["content"] += _VALUES
            program["config"] = {"setting": {"type": "string", "secret": True}}
            program["variables"] = {"variable": _VARIABLE}
        namespace = self._stacks.namespace
        self._put(namespace.programs, namespace.manifest(self.name, program=program))

    def propose(self, text):
        """Return the spec of a preview, for an edit that is never applied."""
        resources = {key: file_resource(self.files / f"{self.name}-{key}", text) for key in "ap"}
        return {"program": {"program": {"resources": resources}}}

    def is_ready(self):
        return is_up_to_date(self._holder_now(), self._stacks.namespace.get(self.name))

    def locks(self):
        return [lock for lock in locks(self._stacks.env) if self.name in lock.parts]

    def is_stopped_by_dead_holder_of(self, lock):
        stall = condition(self._holder_now(), "Stalled") or {"message": ""}
        is_named = lock.name in stall["message"] and lock.exists()
        return is_named and not psutil.pid_exists(json.loads(lock.read_text())["pid"])

    def _holder_now(self):
        return self._stacks.get(self.holder)

    def _secret(self, way):
        return f"{self.name}-{way.lower()}"

    def _send(self, *request):
        return self._stacks.cluster.send(*request)

    def _put(self, collection, manifest):
        path = f"{collection}/{manifest['metadata']['name']}"
        status, answer = self._send("GET", path)
        if status == 404:
            self._stacks.cluster.call("POST", collection, manifest)
        else:
            assert status == 200, answer
            metadata = json.loads(answer)["metadata"]
            self._stacks.cluster.call("PUT", path, manifest | {"metadata": metadata})


def has_deployed(stacks, name):
    return bool(stacks.get(name)["status"].get("lastUpdate", {}).get("lastSuccessfulCommit"))


def is_up_to_date(stack, program):
    status, last = program.get("status", {}), stack["status"].get("lastUpdate", {})
    return (
        "artifact" in status
        and status["observedGeneration"] == program["metadata"]["generation"]
        and last.get("lastSuccessfulCommit") == status["artifact"]["revision"]
        and last.get("generation") == stack["metadata"]["generation"]
        and (condition(stack, "Ready") or {}).get("status") == "True"
    )


def without_values(text):
    """Return what a file and its Program have in common."""
    return _DEPLOYED_VALUES.sub("", text.removesuffix(_VALUES))


def rotations_in(text):
    """Yield each way in, its last rotation before the edit, and the rotation that was deployed."""
    if deployed := _DEPLOYED_VALUES.search(text):
        numbers = map(int, text.split()[1:3]), map(int, deployed.groups())
        yield from zip(WAYS_IN, *numbers, strict=True)
