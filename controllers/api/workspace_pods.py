"""The names by which the manager and the commands find a workspace pod and its parts."""

import hashlib

from kube.objects import Json, ObjectKey

MAIN = "pulumi"
"""The container that runs the agent."""
BOOTSTRAP = "bootstrap"
"""The init container that makes the agent's certificate."""
PORT = 50051
HOST_NAME_PREFIX = "workspace-"

LABELS = {"app.kubernetes.io/managed-by": "flumi", "pulumi.com/component": "workspace"}
PROTECTION = "pulumi.com/protected-run"
"""While a run is protected, this label holds the pod's uid, which the pod's budget selects."""

STACK_NAME = "pulumi.com/stack-name"
PREVIEW_NAME = "pulumi.com/preview-name"
"""A preview's pod has this label and annotation in place of STACK_NAME."""
FINGERPRINT = "pulumi.com/workspace-fingerprint"
FETCHES = "pulumi.com/workspace-fetches"
STAMP = "pulumi.com/workspace-run"


def pod_key_for(stack: ObjectKey, stack_uid: str) -> ObjectKey:
    """Return the one name that all pods of a Stack have, so the API server refuses a second pod."""
    stem = stack.name.replace(".", "-")[:40].rstrip("-")
    return stack._replace(name=f"{stem}-workspace-{short_hash(stack_uid.encode())}")


def name_as_label(stack_name: str) -> str:
    """Return the value of the label STACK_NAME. Two long names may have the same one."""
    return stack_name[:63].rstrip(".-")


def container_in(pod: Json, name: str) -> Json:
    containers: list[Json] = pod["initContainers"] + pod["containers"]
    return {container["name"]: container for container in containers}[name]


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
