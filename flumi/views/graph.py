"""Draws Stacks with their sources, order and state, as a tree, as Mermaid or as DOT."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from controllers.api.summary import StackState
from controllers.stack.spec.sources import source_name
from flumi.cluster.objects import StoredStack
from flumi.text import literal
from flumi.views.tree import draw_trees
from kube.objects import ObjectKey


class GraphNode(NamedTuple):
    name: str
    state: StackState | None = None
    """This is None for a prerequisite that is not among the Stacks."""
    source: str | None = None
    prerequisites: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        label = f"{self.name} ({self.state or 'not listed'})"
        if self.source:
            label += f" from {self.source}"
        return literal(label)


def nodes_of(stacks: Iterable[StoredStack], *, namespaces: bool) -> list[GraphNode]:
    """Return a node for each Stack and for each prerequisite, sorted by name."""

    def name_of(key: ObjectKey) -> str:
        return str(key) if namespaces else key.name

    nodes = {}
    for stack in stacks:
        name = name_of(stack.key)
        prerequisites = tuple(name_of(key) for key in stack.spec.stacks_needed)
        source = source_name(stack.spec.origin, stack.key.namespace)
        nodes[name] = GraphNode(name, stack.summary.state, source, prerequisites)
    for node in list(nodes.values()):
        for name in node.prerequisites:
            nodes.setdefault(name, GraphNode(name))
    return [nodes[name] for name in sorted(nodes)]


def as_tree(nodes: list[GraphNode]) -> Iterator[str]:
    """Draw each Stack below those that run before it. Its own branch is drawn only once."""
    undrawn = {node.name: node.label for node in nodes}
    followers = defaultdict(list)
    for node in nodes:
        for name in node.prerequisites:
            followers[name].append(node.name)

    def visit(name: str) -> tuple[str, list[str]]:
        return undrawn.pop(name, f"{name} (see above)"), followers.pop(name, [])

    # A cycle has no root, so any Stack that is still missing starts a tree too.
    roots = sorted(nodes, key=lambda node: bool(node.prerequisites))
    return draw_trees((root.name for root in roots if root.name in undrawn), visit)


def as_mermaid(nodes: list[GraphNode]) -> Iterator[str]:
    yield "flowchart TD"
    for number, node in enumerate(nodes):
        text = "".join(c if c.isalnum() or c in " ()-./" else f"#{ord(c)};" for c in node.label)
        yield f'  n{number}["{text}"]'
    yield from (f"  n{first} --> n{then}" for first, then in _edges(nodes))


def as_dot(nodes: list[GraphNode]) -> Iterator[str]:
    yield "digraph stacks {"
    for number, node in enumerate(nodes):
        text = node.label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        yield f'  n{number} [shape=box, label="{text}"];'
    yield from (f"  n{first} -> n{then};" for first, then in _edges(nodes))
    yield "}"


def _edges(nodes: list[GraphNode]) -> Iterator[tuple[int, int]]:
    """Yield the positions of each prerequisite and of the Stack that follows it."""
    numbers = {node.name: number for number, node in enumerate(nodes)}
    for node in nodes:
        for name in node.prerequisites:
            yield numbers[name], numbers[node.name]
