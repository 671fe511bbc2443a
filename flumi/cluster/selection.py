"""Gets and lists Stacks and Programs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from flumi.cluster.objects import ManagedObject, StoredProgram, StoredStack
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound
from kube.objects import ObjectKey

Managed = TypeVar("Managed", bound=ManagedObject)

_KINDS: dict[str, type[ManagedObject]] = {"program": StoredProgram, "stack": StoredStack}


async def get_object(client: Client, kind: type[Managed], key: ObjectKey) -> Managed:
    try:
        return kind(await client.get(kind.resource, key))
    except NotFound:
        raise FlumiError(f"{kind.resource.kind} {key} not found") from None


async def list_objects(
    client: Client, kind: type[Managed], namespace: str, selector: str = ""
) -> list[Managed]:
    """List the objects that match the label selector. An empty namespace means all namespaces."""
    return [kind(found) for found in await client.list_all(kind.resource, namespace, selector)]


@dataclass(frozen=True)
class Selection:
    """The objects that a user has named, or has selected by namespace and labels."""

    wanted: Sequence[tuple[str, str | None]]
    """Pairs of a kind, which is "program" or "stack", and a name. None selects all that match."""
    namespace: str | None
    all_namespaces: bool = False
    selector: str = ""

    async def find(self, client: Client) -> list[ManagedObject]:
        namespace = self._scope(client)
        found = []
        for kind, name in self.wanted:
            if name:
                found.append(await get_object(client, _KINDS[kind], ObjectKey(namespace, name)))
            else:
                found += await list_objects(client, _KINDS[kind], namespace, self.selector)
        return found

    def nothing_found(self, client: Client) -> FlumiError:
        """Return the error that says where `find` has looked in vain."""
        kinds = " or ".join(_KINDS[kind].resource.kind for kind, _ in self.wanted)
        namespace = self._scope(client)
        where = f"namespace {namespace}" if namespace else "any namespace"
        matching = f" that matches {self.selector}" if self.selector else ""
        return FlumiError(f"there is no {kinds} in {where}{matching}")

    def _scope(self, client: Client) -> str:
        if self.all_namespaces:
            return ""
        return self.namespace or client.default_namespace
