"""Lists only the names of objects, for a shell to complete."""

from flumi.cluster.run_listing import list_runs_briefly
from flumi.cluster.selection import KINDS
from kube.client import Client
from kube.errors import Forbidden
from kube.objects import ObjectKey, Resource

_NAMESPACES = Resource("", "v1", "namespaces", "Namespace")


async def namespace_names(client: Client) -> list[str]:
    """Return all namespaces. A user who may not list them gets the kubeconfig context's."""
    try:
        return await _names(client, _NAMESPACES, "")
    except Forbidden:
        return [client.default_namespace]


async def object_names(client: Client, kind: str, namespace: str) -> list[str]:
    return await _names(client, KINDS[kind].resource, namespace)


async def run_names(client: Client, stack: ObjectKey) -> list[str]:
    return [run.name for run in await list_runs_briefly(client, [stack])]


async def deployment_names(client: Client, stack: ObjectKey) -> list[str]:
    return [run.name for run in await list_runs_briefly(client, [stack]) if run.has_deployed]


async def _names(client: Client, resource: Resource, namespace: str) -> list[str]:
    found = await client.for_metadata().list_all(resource, namespace)
    return [obj["metadata"]["name"] for obj in found]
