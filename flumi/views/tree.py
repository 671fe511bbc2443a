"""Draws trees for a terminal."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from controllers.api.changes import type_and_name
from flumi.text import literal

Visit = Callable[[str], tuple[str, list[str]]]
"""Returns a node's label and its children."""


def drawn(roots: Iterable[str], visit: Visit) -> Iterator[str]:
    for root in roots:
        waiting = [(root, "", "")]
        while waiting:
            node, branch, indent = waiting.pop()
            label, children = visit(node)
            yield branch + literal(label)
            for from_end, child in enumerate(reversed(children)):
                fork, line = ("├── ", "│   ") if from_end else ("└── ", "    ")
                waiting.append((child, indent + fork, indent + line))


def lines_of(resources: list[list[str]]) -> Iterator[str]:
    """Each entry is a URN and its parent's URN. A resource whose parent is missing is a root."""
    known, children = {urn for urn, _ in resources}, defaultdict(list)
    for urn, parent in resources:
        children[parent if parent in known and parent != urn else ""].append(urn)
    return drawn(
        children.pop("", []), lambda urn: (" ".join(type_and_name(urn)), children.pop(urn, []))
    )
