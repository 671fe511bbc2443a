"""Draws trees for a terminal."""

from collections.abc import Callable, Iterable, Iterator

from flumi.text import literal

Visit = Callable[[str], tuple[str, list[str]]]
"""Returns a node's label and its children."""


def draw_trees(roots: Iterable[str], visit: Visit) -> Iterator[str]:
    """Yield a line for each node."""
    return (branch + literal(label) for branch, label in walk_trees(roots, visit))


def walk_trees(roots: Iterable[str], visit: Visit) -> Iterator[tuple[str, str]]:
    """Yield each node's branch and label. This does not recurse, so a tree may have any depth."""
    for root in roots:
        waiting = [(root, "", "")]
        while waiting:
            node, branch, indent = waiting.pop()
            label, children = visit(node)
            yield branch, label
            if children:
                waiting.append((children[-1], indent + "└── ", indent + "    "))
            for child in reversed(children[:-1]):
                waiting.append((child, indent + "├── ", indent + "│   "))
