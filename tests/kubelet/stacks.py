"""Stacks whose pods run in the guest. Their state and their files are on a persistent volume."""

import json
import shlex
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath

from kube.strategic_merge import merge
from tests.kubelet.cluster import PATIENCE
from tests.support.projects import waiting_project
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

# In a user's own image, the provider runs on the Python that flumi has copied into the pod.
_PROVIDER = """#!/bin/sh
[ -d /share/agent ] || exec /opt/flumi/bin/python -m flumi.sandbox.provider
cd /share/agent && exec lib/ld.so --library-path lib "$PWD/bin/python" -m flumi.sandbox.provider
"""
_VARIABLES = {
    "PATH": "/state/bin:/pulumi/bin:/usr/local/bin:/usr/bin",
    "PULUMI_CONFIG_PASSPHRASE": "test",
    "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
}
_MOUNT = {"name": "state", "mountPath": "/state"}
_TEMPLATE = {
    "imagePullPolicy": "IfNotPresent",
    "env": [{"name": name, "value": value} for name, value in _VARIABLES.items()],
    "podTemplate": {
        "spec": {
            "volumes": [{"name": "state", "persistentVolumeClaim": {"claimName": "state"}}],
            "containers": [{"name": "pulumi", "volumeMounts": [_MOUNT]}],
        }
    },
}


def claim_folder(namespace, claim_name="state"):
    """Create the claim, and return the guest's folder behind it."""
    volume_name = f"{namespace.name}-{claim_name}"
    folder = f"/srv/{volume_name}"
    namespace.cluster.sandbox.guest.run(f"mkdir -p -m 777 {folder}")
    size, access = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"]}
    volume = {"capacity": size, "hostPath": {"path": folder}, **access}
    volume["claimRef"] = {"namespace": namespace.name, "name": claim_name}
    claim = {"resources": {"requests": size}, "volumeName": volume_name, **access}
    for path, name, spec in (
        ("/api/v1/persistentvolumes", volume_name, volume),
        (f"{namespace.core}/persistentvolumeclaims", claim_name, claim),
    ):
        namespace.cluster.call("POST", path, {"metadata": {"name": name}, "spec": spec})
    return folder


class GuestStacks(Stacks):
    wait_seconds = PATIENCE

    def __init__(self, namespace):
        self.namespace, self.cluster = namespace, namespace.cluster
        namespace.wait_seconds = PATIENCE
        self.path = namespace.programs.replace("programs", "stacks")
        self.folder, self.backend = PurePosixPath("/state"), "file:///state"
        self.env = self.cluster.sandbox.environment
        self.guest, self._guest_folder = self.cluster.sandbox.guest, claim_folder(namespace)
        launcher = "bin/pulumi-resource-localfile"
        self.in_folder(
            f"mkdir bin; echo {shlex.quote(_PROVIDER)} > {launcher}; chmod +x {launcher}"
        )

    def in_folder(self, script):
        return self.guest.run(f"cd {self._guest_folder}; {script}")

    def create(self, program, workspace=None, pod=None, **spec):
        """`workspace` and `pod` add to the workspaceTemplate's spec, and to that of its pod."""
        template = merge(merge(_TEMPLATE, workspace or {}), {"podTemplate": {"spec": pod or {}}})
        return super().create(program, workspaceTemplate={"spec": template}, **spec)

    def content(self, name):
        return self.in_folder(f"[ ! -e {name} ] || cat {name}") or None

    def checksums(self):
        """Return a line for each file on the volume, which holds the state and the resources."""
        return sorted(self.in_folder("find . -type f -exec sha256sum {} +").splitlines())

    def locks(self):
        return self.in_folder("find . -path '*/locks/*' -type f").split()

    def pod_name(self, name):
        return self.pod(name)["metadata"]["name"]

    def waiting_program(self):
        files, gate = waiting_project(self.folder, partial(_Gate, self))
        return self.namespace.create(program=json.loads(files["Pulumi.yaml"])), gate


class _Gate:
    """Works as the gate in tests/support/projects.py does, but inside the guest."""

    def __init__(self, stacks, path):
        self._run, self._name = stacks.in_folder, path.name
        self._run(f"mkfifo -m 666 {self._name}")

    @contextmanager
    def reached(self):
        writer = self._run(f"(exec 3> {self._name}; touch reached; exec sleep infinity) & echo $!")
        try:
            eventually(lambda: "reached" in self._run("ls").split(), PATIENCE)
            yield
        finally:
            self._run(f"rm {self._name}; touch {self._name}; kill {writer}")
