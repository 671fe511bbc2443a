"""Walks the graph that prerequisites and configFrom make among Stacks."""

from collections.abc import Iterable, Mapping

from controllers.stack.model.stack import Stack
from kube.objects import ObjectKey


def with_their_producers(
    stacks: Mapping[ObjectKey, Stack], keys: Iterable[ObjectKey]
) -> list[ObjectKey]:
    """Return those of the Stacks that exist, and then all whose outputs reach one of them."""
    found = [key for key in keys if key in stacks]
    known = set(found)
    for key in found:
        for producer in stacks[key].producers:
            if producer in stacks and producer not in known:
                known.add(producer)
                found.append(producer)
    return found


def chain_between(
    stacks: Mapping[ObjectKey, Stack], start: ObjectKey, end: ObjectKey
) -> list[ObjectKey] | None:
    """Find a chain of Stacks from start to end, in which each one needs the next."""
    chains = [[start]]
    visited = set()
    for chain in chains:
        stack = stacks.get(chain[-1])
        for needed in stack.spec.stacks_needed if stack else ():
            if needed == end:
                return [*chain, needed]
            if needed not in visited:
                visited.add(needed)
                chains.append([*chain, needed])
    return None
