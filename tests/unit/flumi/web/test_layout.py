"""Any graph is drawn whole, with no box on top of another."""

import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from flumi.web.layout import BOX_HEIGHT, BOX_WIDTH, lay_out

NODES = st.integers(0, 9)
GRAPHS = st.dictionaries(NODES, st.lists(NODES, unique=True, max_size=4))
ACYCLIC = GRAPHS.map(lambda graph: {n: [m for m in graph[n] if m < n] for n in graph})


@given(GRAPHS)
def test_every_node_and_arrow_is_drawn_once_even_with_cycles(graph):
    drawings = lay_out(graph)
    drawn = [node for drawing in drawings for node in drawing.corners]
    assert sorted(drawn) == sorted(set(graph).union(*graph.values()))
    assert sum(len(drawing.arrows) for drawing in drawings) == sum(map(len, graph.values()))
    for corners, _, size in drawings:
        assert all(0 <= x <= size.x - BOX_WIDTH for x, _ in corners.values())
        assert all(0 <= y <= size.y - BOX_HEIGHT for _, y in corners.values())
        for a, b in combinations(corners.values(), 2):
            assert abs(a.x - b.x) > BOX_WIDTH or abs(a.y - b.y) > BOX_HEIGHT


@given(ACYCLIC)
def test_without_a_cycle_every_arrow_points_right_and_passes_behind_no_box(graph):
    for corners, arrows, _ in lay_out(graph):
        for node, corner in corners.items():
            assert all(corners[each].x < corner.x for each in graph.get(node, ()))
        for right, height in (
            map(int, lane) for lane in re.findall(r"L(\d+) (\d+)", "".join(arrows))
        ):
            in_column = [y for x, y in corners.values() if x + BOX_WIDTH == right]
            assert not any(y <= height <= y + BOX_HEIGHT for y in in_column)


def test_a_long_chain_needs_no_recursion():
    (drawing,) = lay_out({n: [n - 1, "repository"] for n in range(1200)})
    assert len(drawing.corners) == 1202
