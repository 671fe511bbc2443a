"""Asks the API server for the version and plural name under which it serves a kind."""

from kube.client import Client
from kube.errors import KindNotServed, KubeError
from kube.objects import Json, Resource


async def find_resource(client: Client, group: str, version: str, kind: str) -> Resource:
    """Find a kind. Try the given version, then the group's preferred one, then the others."""
    missing = KindNotServed(f"the API server does not serve {kind} of {group}; install its CRD")
    try:
        described = await client.discover(group)
    except KindNotServed:
        raise missing from None
    served = [entry["version"] for entry in described["versions"]]
    for candidate in dict.fromkeys([version, described["preferredVersion"]["version"], *served]):
        if candidate not in served:
            continue
        entry = await describe(client, group, candidate, kind)
        if not entry:
            continue
        if not entry["namespaced"]:
            raise KubeError(f"{kind} of {group} is not namespaced")
        return Resource(group, candidate, entry["name"], kind)
    raise missing


async def describe(client: Client, group: str, version: str, kind: str) -> Json | None:
    """Return the discovery entry of a kind in one version, or None if it has none."""
    entries = (await client.discover(group, version))["resources"]
    return next((e for e in entries if e["kind"] == kind and "/" not in e["name"]), None)
