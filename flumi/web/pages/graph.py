"""The graph of sources and Stacks, in the order in which they run."""

from collections.abc import Hashable
from typing import NamedTuple

from controllers.stack.spec.sources import is_from_git, source_name, source_object
from flumi.cluster.objects import StoredStack
from flumi.cluster.source_readiness import Readiness, readiness_of
from flumi.web.layout import BOX_HEIGHT, BOX_WIDTH, Drawing, Point, lay_out
from flumi.web.search import namespace_choices
from flumi.web.site import BRIEFLY, Page, Visit


class Box(NamedTuple):
    name: str
    kind: str
    state: str
    link: str
    namespace: str
    has_drifted: bool = False


async def graph_page(visit: Visit) -> Page:
    everywhere = await visit.site.stacks.current()
    namespace = visit.asked("namespace")
    stacks = [stack for stack in everywhere if namespace in ("", stack.key.namespace)]
    boxes: dict[Hashable, Box] = {stack.key: _stack_box(visit, stack) for stack in stacks}
    before: dict[Hashable, list[Hashable]] = {}
    sources = frozenset(filter(None, (source_object(stack.spec.origin) for stack in stacks)))
    readiness = await visit.kept(sources, BRIEFLY, lambda: readiness_of(visit.client, sources))
    for stack in stacks:
        before[stack.key] = list(stack.spec.stacks_needed)
        for key in stack.spec.stacks_needed:
            missing = Box(
                key.name, "Stack", Readiness.MISSING, visit.links.stack(key), key.namespace
            )
            boxes.setdefault(key, missing)
        origin = stack.spec.origin
        link = visit.links.source_of(stack)
        if source := source_object(origin):
            key = source.key
            boxes[source] = Box(key.name, source.kind.kind, readiness[source], link, key.namespace)
            before[stack.key].append(source)
        elif is_from_git(origin) and (name := source_name(origin, stack.key.namespace)):
            boxes[name] = Box(name, "Git repository", "", link, "")
            before[stack.key].append(name)
    values = {
        "boxes": boxes,
        "box_size": Point(BOX_WIDTH, BOX_HEIGHT),
        "drawings": [(_namespaces_in(each, boxes), each) for each in lay_out(before)],
        "namespaces": namespace_choices(everywhere, namespace),
    }
    return Page("graph.html", "Graph", values)


def _stack_box(visit: Visit, stack: StoredStack) -> Box:
    key = stack.key
    summary = stack.summary
    link = visit.links.stack(key)
    return Box(key.name, "Stack", summary.state, link, key.namespace, summary.has_drifted)


def _namespaces_in(drawing: Drawing, boxes: dict[Hashable, Box]) -> str:
    return ", ".join(sorted({boxes[node].namespace for node in drawing.corners} - {""}))
