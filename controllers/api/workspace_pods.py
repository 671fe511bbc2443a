"""The names by which the manager and the commands find a workspace pod and its parts."""

import hashlib

from kube.objects import Json

MAIN, BOOTSTRAP = "pulumi", "bootstrap"
PORT = 50051


def container_in(pod: Json, name: str) -> Json:
    containers: list[Json] = pod["initContainers"] + pod["containers"]
    return {container["name"]: container for container in containers}[name]


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


LABELS = {"app.kubernetes.io/managed-by": "flumi", "pulumi.com/component": "workspace"}
STACK_NAME = "pulumi.com/stack-name"
FINGERPRINT = "pulumi.com/workspace-fingerprint"
FETCHES = "pulumi.com/workspace-fetches"
HOST_NAME_PREFIX = "workspace-"

STAMP = "pulumi.com/workspace-run"

PROTECTION = "pulumi.com/protected-run"
"""While a run is protected, this label holds the pod's uid, which the pod's budget selects."""
