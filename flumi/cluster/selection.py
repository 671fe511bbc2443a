"""Gets and lists Stacks and Programs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from flumi.cluster.objects import ManagedObject, StoredProgram, StoredStack
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound
from kube.objects import ObjectKey

Managed = TypeVar("Managed", bound=ManagedObject)

KINDS: dict[str, type[ManagedObject]] = {"program": StoredProgram, "stack": StoredStack}


async def get_object(client: Client, kind: type[Managed], key: ObjectKey) -> Managed:
    if found := await find_object(client, kind, key):
        return found
    raise FlumiError(f"{kind.resource.kind} {key} not found")


async def find_object(client: Client, kind: type[Managed], key: ObjectKey) -> Managed | None:
    try:
        return kind(await client.get(kind.resource, key))
    except NotFound:
        return None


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

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(kind for kind, _ in self.wanted))

    @property
    def names(self) -> list[str]:
        return [name for _, name in self.wanted if name]

    @property
    def is_one_name(self) -> bool:
        return len(self.wanted) == len(self.names) == 1

    def parts(self) -> list["Selection"]:
        """Return one selection for each name or kind, so that each can fail by itself."""
        return [replace(self, wanted=[each]) for each in self.wanted]

    async def find(self, client: Client) -> list[ManagedObject]:
        namespace = self.scope(client)
        found = []
        for kind, name in self.wanted:
            if name:
                found.append(await get_object(client, KINDS[kind], ObjectKey(namespace, name)))
            else:
                found += await list_objects(client, KINDS[kind], namespace, self.selector)
        return found

    async def find_stacks(self, client: Client) -> list[StoredStack]:
        return [obj for obj in await self.find(client) if isinstance(obj, StoredStack)]

    def nothing_found(self, client: Client) -> FlumiError:
        """Return the error that says where `find` has looked in vain."""
        kinds = " or ".join(KINDS[kind].resource.kind for kind in self.kinds)
        return FlumiError(f"there is no {kinds} {self.place(client)}")

    def place(self, client: Client) -> str:
        """Return words such as "in namespace web that matches team=a"."""
        namespace = self.scope(client)
        where = f"in namespace {namespace}" if namespace else "in any namespace"
        if self.names:
            return f"{where} named {' or '.join(self.names)}"
        return f"{where} that matches {self.selector}" if self.selector else where

    def scope(self, client: Client) -> str:
        """Return the namespace to look in. An empty one means all."""
        if self.all_namespaces:
            return ""
        return self.namespace or client.default_namespace
