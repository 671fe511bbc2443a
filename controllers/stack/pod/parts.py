"""The names of a workspace pod's fixed parts."""

import hashlib

from kube.objects import Json

MAIN, BOOTSTRAP = "pulumi", "bootstrap"
PORT = 50051


def container_in(pod: Json, name: str) -> Json:
    containers: list[Json] = pod["initContainers"] + pod["containers"]
    return {container["name"]: container for container in containers}[name]


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
