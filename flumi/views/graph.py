"""Draws Stacks with their sources, order and state, as a tree, as Mermaid or as DOT."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from controllers.stack.spec.origin import origin_in
from controllers.stack.spec.uses import stacks_needed
from flumi.text import literal, state_of
from flumi.views.listing import source_name
from flumi.views.tree import drawn
from kube.objects import Json, ObjectKey


class Node(NamedTuple):
    name: str
    state: str
    source: str
    prerequisites: list[str]

    @property
    def label(self) -> str:
        return literal(f"{self.name} ({self.state})" + f" from {self.source}" * bool(self.source))


def nodes_of(stacks: list[Json], *, namespaces: bool) -> list[Node]:
    """A prerequisite that is not among the Stacks gets a node too."""
    nodes = {}
    for stack in stacks:
        key, spec = ObjectKey.of(stack), stack.get("spec", {})
        prefix = f"{key.namespace}/" if namespaces else ""
        needed = [prefix + name for name in stacks_needed(spec)]
        source = source_name(origin_in(spec, key), key.namespace) or ""
        nodes[prefix + key.name] = Node(prefix + key.name, state_of(stack).name, source, needed)
    for name in [name for node in nodes.values() for name in node.prerequisites]:
        nodes.setdefault(name, Node(name, "not listed", "", []))
    return [nodes[name] for name in sorted(nodes)]


def as_tree(nodes: list[Node]) -> Iterator[str]:
    """Each Stack stands below those that run before it. Its own branch is drawn only once."""
    labels, followers = {node.name: node.label for node in nodes}, defaultdict(list)
    for node in nodes:
        for name in node.prerequisites:
            followers[name].append(node.name)

    def visit(name: str) -> tuple[str, list[str]]:
        return labels.pop(name, f"{name} (see above)"), followers.pop(name, [])

    # A cycle has no root, so any Stack that is still missing starts a tree too.
    roots = sorted(nodes, key=lambda node: bool(node.prerequisites))
    return drawn((root.name for root in roots if root.name in labels), visit)


def as_mermaid(nodes: list[Node]) -> Iterator[str]:
    yield "flowchart TD"
    for number, node in enumerate(nodes):
        text = "".join(c if c.isalnum() or c in " ()-./" else f"#{ord(c)};" for c in node.label)
        yield f'  n{number}["{text}"]'
    yield from (f"  n{first} --> n{then}" for first, then in _edges(nodes))


def as_dot(nodes: list[Node]) -> Iterator[str]:
    yield "digraph stacks {"
    for number, node in enumerate(nodes):
        text = node.label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        yield f'  n{number} [shape=box, label="{text}"];'
    yield from (f"  n{first} -> n{then};" for first, then in _edges(nodes))
    yield "}"


def _edges(nodes: list[Node]) -> Iterator[tuple[int, int]]:
    numbers = {node.name: number for number, node in enumerate(nodes)}
    return ((numbers[name], numbers[node.name]) for node in nodes for name in node.prerequisites)
