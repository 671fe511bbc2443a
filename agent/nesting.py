"""Walks nested JSON values. The agent and the Stack controller both limit their depth."""

from collections.abc import Iterator


def nesting_depth(value: object) -> int:
    """Return how many keys and indexes lead to the deepest part of the value.

    A scalar, an empty list and an empty dict have depth 0, and `{"a": [1]}` has depth 2. The
    function does not recurse, so a value of any depth is safe to pass.
    """
    depth = 0
    level = [value]
    while level := [child for node in level for child in children(node) or ()]:
        depth += 1
    return depth


def children(value: object) -> list[object] | None:
    """Return the values of a dict or the items of a list, or None for a scalar."""
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else None


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for child in children(value) or ():
        yield from texts_in(child)
