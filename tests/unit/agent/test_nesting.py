import pytest

from agent.nesting import nesting_depth


@pytest.mark.parametrize(
    ("value", "depth"),
    [("text", 0), ({}, 0), ([[]], 1), ({"a": [1]}, 2), ([1, {"a": {"b": None}}, []], 3)],
)
def test_the_deepest_part_decides_the_depth(value, depth):
    assert nesting_depth(value) == depth


def test_a_value_may_be_deeper_than_pythons_recursion_limit():
    value = 1
    for _ in range(5000):
        value = [value]
    assert nesting_depth(value) == 5000
