"""Places the nodes of a graph in columns, so that each arrow points right and crosses no box."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

BOX_WIDTH = 220
BOX_HEIGHT = 48
_COLUMN_GAP = 48
_ROW_GAP = 12
_LANE_HEIGHT = 4

Before = Mapping[Hashable, Sequence[Hashable]]
"""The nodes that come before each node."""


class Point(NamedTuple):
    x: int
    y: int


class Drawing(NamedTuple):
    """One connected part of the graph."""

    corners: dict[Hashable, Point]
    """The top left corner of each node's box."""
    arrows: list[str]
    """Each arrow as the data of an SVG path."""
    size: Point


class _Slot(NamedTuple):
    """The place of a node's box, or of a lane in which its arrows pass through a later column."""

    node: Hashable
    column: int


def lay_out(before: Before) -> list[Drawing]:
    return [_draw({node: before.get(node, ()) for node in part}) for part in _parts(before)]


def _parts(before: Before) -> Iterator[list[Hashable]]:
    neighbours = defaultdict(list, {node: list(earlier) for node, earlier in before.items()})
    for node, earlier in before.items():
        for each in earlier:
            neighbours[each].append(node)
    for start in before:
        if start in neighbours:
            part = []
            waiting = [start]
            while waiting:
                if (node := waiting.pop()) in neighbours:
                    part.append(node)
                    waiting += reversed(neighbours.pop(node))
            yield part


def _draw(before: Before) -> Drawing:
    columns = _columns(before)
    routes = [_route(first, then, columns) for then in before for first in before[then]]
    middles = _middles(columns, routes)
    corners = {
        node: Point(_left(column), middles[_Slot(node, column)] - BOX_HEIGHT // 2)
        for node, column in columns.items()
    }
    size = Point(_left(max(columns.values())) + BOX_WIDTH, max(middles.values()) + BOX_HEIGHT // 2)
    return Drawing(corners, [_path(route, middles) for route in routes], size)


def _columns(before: Before) -> dict[Hashable, int]:
    """Put each node after all that come before it, and a first node just before its first user."""
    acyclic = {node: dict.fromkeys(earlier) for node, earlier in before.items()}
    while True:
        try:
            order = list(TopologicalSorter(acyclic).static_order())
            break
        except CycleError as error:  # One arrow of the cycle has to point left.
            first, then, *_ = error.args[1]
            del acyclic[then][first]
    columns: dict[Hashable, int] = {}
    users = defaultdict(list)
    for node in order:
        columns[node] = max((columns[each] + 1 for each in acyclic[node]), default=0)
        for each in acyclic[node]:
            users[each].append(columns[node])
    for node in order:
        if users[node] and not acyclic[node]:
            columns[node] = min(users[node]) - 1
    return columns


def _route(first: Hashable, then: Hashable, columns: Mapping[Hashable, int]) -> list[_Slot]:
    lanes = (_Slot(first, column) for column in range(columns[first] + 1, columns[then]))
    return [_Slot(first, columns[first]), *lanes, _Slot(then, columns[then])]


def _middles(columns: Mapping[Hashable, int], routes: list[list[_Slot]]) -> dict[_Slot, int]:
    """Return the y of each slot's middle: level with the slots before it, if there is room."""
    leading: dict[_Slot, list[_Slot]] = {_Slot(*each): [] for each in columns.items()}
    for route in routes:
        for earlier, later in pairwise(route):
            leading.setdefault(later, []).append(earlier)
    by_column = defaultdict(list)
    for slot in leading:
        by_column[slot.column].append(slot)

    middles: dict[_Slot, int] = {}
    for _, slots in sorted(by_column.items()):
        known = {
            slot: [middles[each] for each in leading[slot] if each in middles] for slot in slots
        }
        wanted = {slot: round(fmean(heights)) for slot, heights in known.items() if heights}
        free_from = 0
        for slot in sorted(slots, key=lambda slot: (slot not in wanted, wanted.get(slot, 0))):
            height = BOX_HEIGHT if columns[slot.node] == slot.column else _LANE_HEIGHT
            middles[slot] = max(wanted.get(slot, 0), free_from + height // 2)
            free_from = middles[slot] + height // 2 + _ROW_GAP
    return middles


def _path(route: list[_Slot], middles: Mapping[_Slot, int]) -> str:
    commands: list[str] = []
    for earlier, later in pairwise(route):
        start = Point(_left(earlier.column) + BOX_WIDTH, middles[earlier])
        end = Point(_left(later.column), middles[later])
        bend = _COLUMN_GAP // 2
        commands.append(
            f"{'L' if commands else 'M'}{start.x} {start.y}"
            f"C{start.x + bend} {start.y} {end.x - bend} {end.y} {end.x} {end.y}"
        )
    return "".join(commands)


def _left(column: int) -> int:
    return column * (BOX_WIDTH + _COLUMN_GAP)
