"""Connects to the cluster, and finds the objects that a command names."""

import logging
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from controllers.api.stack import STACKS
from fileserver.programs import PROGRAMS
from flumi.errors import FlumiError
from kube.client import Client, connect
from kube.errors import NotFound
from kube.objects import Json, ObjectKey, Resource

KINDS = {"program": PROGRAMS, "stack": STACKS}


def connected(
    kubeconfig: str | None, context: str | None, request_seconds: float = 30
) -> AbstractAsyncContextManager[Client]:
    # Silence the library's log, because the command reports the same errors itself.
    logging.getLogger("kubernetes_asyncio").addHandler(logging.NullHandler())
    return connect(kubeconfig, context, request_seconds)


def resource_of(obj: Json) -> Resource:
    return KINDS[obj["kind"].lower()]


def display_name(obj: Json) -> str:
    return f"{obj['kind']} {ObjectKey.of(obj)}"


async def read(client: Client, resource: Resource, key: ObjectKey) -> Json:
    try:
        return await client.get(resource, key)
    except NotFound:
        raise FlumiError(f"{resource.kind} {key} not found") from None


@dataclass(frozen=True)
class Selection:
    named: list[tuple[str, str | None]]
    """Pairs of kind and name. A name of None selects all objects of the kind that match."""
    namespace: str | None
    all_namespaces: bool = False
    selector: str = ""

    def scope(self, client: Client) -> str:
        return "" if self.all_namespaces else self.namespace or client.default_namespace

    def nothing_found(self, client: Client) -> str:
        kinds = " or ".join(KINDS[kind].kind for kind, _ in self.named)
        where = f"namespace {self.scope(client)}" if self.scope(client) else "any namespace"
        matching = f" that matches {self.selector}" if self.selector else ""
        return f"there is no {kinds} in {where}{matching}"

    async def find(self, client: Client) -> list[Json]:
        found, scope = [], self.scope(client)
        for kind, name in self.named:
            if name:
                found.append(await read(client, KINDS[kind], ObjectKey(scope, name)))
            else:
                found += await client.list_all(KINDS[kind], scope, self.selector)
        return found
