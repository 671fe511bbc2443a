"""Finds the Stacks that read an output which a run changes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent.diffs import OUTPUTS, ROOT_TYPE, ResourceChange
from agent.engine.changes.paths import parse_path
from controllers.api.changes import output_key, type_and_name
from controllers.api.stack import STACKS
from flumi.cluster.objects import StoredStack
from kube.client import Client
from kube.errors import Forbidden
from kube.objects import ObjectKey


class Reader(NamedTuple):
    stack: str
    outputs: tuple[str, ...]
    """The changed outputs in its configFrom. Without any, it only has a prerequisite."""


async def readers_of(
    client: Client, stack: ObjectKey, steps: Sequence[ResourceChange]
) -> tuple[Reader, ...]:
    root = next((step for step in steps if type_and_name(step.urn)[0] == ROOT_TYPE), None)
    if root is None or root.op == "create":
        return ()
    try:
        others = await client.list_all(STACKS, stack.namespace)
    except Forbidden:
        return ()
    return readers_among(map(StoredStack, others), stack.name, root)


def readers_among(
    others: Iterable[StoredStack], producer: str, root: ResourceChange
) -> tuple[Reader, ...]:
    """Return the readers of what that step changes. If it does not name all, any output may be."""
    names = [value.name for value in root.values or ()] or root.properties or ()
    paths = map(parse_path, names)
    changed = {output_key(str(path[1])) for path in paths if path[0] == OUTPUTS and path[1:]}
    is_partial = root.op == "delete" or (
        root.omitted_values if root.values else root.more_properties
    )
    readers = []
    for other in others:
        used = {use.output for use in other.spec.outputs_used if use.stack == producer}
        affected = tuple(sorted(used if is_partial else used & changed))
        needs_it = any(key.name == producer for key in other.spec.stacks_needed)
        # A Stack that follows this one without configFrom may have a StackReference to it.
        if affected or (needs_it and not used and (changed or is_partial)):
            readers.append(Reader(other.key.name, affected))
    return tuple(sorted(readers))
