"""Tells which Programs and Flux sources are ready, without downloading them."""

import asyncio
from collections.abc import Iterable
from enum import StrEnum

from controllers.stack.spec.sources import SourceKind, SourceRef
from kube.client import Client
from kube.discovery import find_resource
from kube.errors import KindNotServed, KubeError, Unauthorized, Unavailable
from kube.objects import ObjectKey

_READY_COLUMN = "Ready"


class Readiness(StrEnum):
    READY = "Ready"
    NOT_READY = "NotReady"
    MISSING = "Missing"
    UNKNOWN = "Unknown"
    """The source has no Ready condition that is true or false, or the user may not list it."""


_OF_CONDITION = {"True": Readiness.READY, "False": Readiness.NOT_READY}


async def readiness_of(client: Client, sources: Iterable[SourceRef]) -> dict[SourceRef, Readiness]:
    """Read the column that `kubectl get` shows, once for each kind and namespace."""
    groups: dict[tuple[SourceKind, str], list[SourceRef]] = {}
    for source in sources:
        groups.setdefault((source.kind, source.key.namespace), []).append(source)
    found = await asyncio.gather(*(_read_group(client, group) for group in groups.values()))
    return {source: readiness for group in found for source, readiness in group.items()}


async def _read_group(client: Client, sources: list[SourceRef]) -> dict[SourceRef, Readiness]:
    kind, key = sources[0]
    # A Stack's author has written these names, and they become the path of a request.
    if not ObjectKey(key.namespace, kind.group).is_valid():
        return dict.fromkeys(sources, Readiness.MISSING)
    listed: dict[str, Readiness] = {}
    try:
        resource = await find_resource(client, *kind)
        async for table in client.list_table(resource, key.namespace, ""):
            headings = [column["name"] for column in table["columnDefinitions"]]
            for row in table["rows"] or ():
                ready = dict(zip(headings, row["cells"], strict=False)).get(_READY_COLUMN)
                listed[row["cells"][0]] = _OF_CONDITION.get(str(ready), Readiness.UNKNOWN)
    except KindNotServed:
        pass
    except (Unauthorized, Unavailable):
        raise
    except KubeError:
        return dict.fromkeys(sources, Readiness.UNKNOWN)
    return {source: listed.get(source.key.name, Readiness.MISSING) for source in sources}
