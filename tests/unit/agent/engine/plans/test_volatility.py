"""Only what differs between two previews is left out of a plan's id."""

import pytest

from agent.engine.changes.steps import ResourceStep
from agent.engine.changes.values import VOLATILE_VALUE as VOLATILE
from agent.engine.changes.values import secret
from agent.engine.plans.volatility import common, first_unshared


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ({"time": "1", "cidr": "a"}, {"time": "2", "cidr": "a"}, {"time": VOLATILE, "cidr": "a"}),
        (["a", 1], ["a", 2], ["a", VOLATILE]),
        (["a"], ["a", "b"], VOLATILE),
        ({"at-1": "a", "b": 1}, {"at-2": "a", "b": 1}, {"b": 1, "(volatile)": VOLATILE}),
        (["b", "c", "a"], ["c", "a", "b"], ["a", "b", "c", f"{VOLATILE} order"]),
        ("allow a\nat 1\n", "allow a\nat 2\n", f"allow a\n{VOLATILE}\n"),
        ('{"t": 1, "a": 0}', '{"a": 0, "t": 2}', f'{{"a": 0, "t": "{VOLATILE}"}}'),
        (secret("host\ntoken 1"), secret("host\ntoken 2"), secret(f"host\n{VOLATILE}")),
    ],
)
def test_the_rest_of_a_value_stays_bound(one, other, shared):
    assert common(one, other) == shared


def test_a_step_or_an_option_is_never_volatile():
    step = ResourceStep("create", "a", new={"inputs": {"a": 1}, "options": {}})
    other_value = ResourceStep("create", "a", new={"inputs": {"a": 2}, "options": {}})
    protected = ResourceStep("create", "a", new={"inputs": {"a": 1}, "options": {"protect": True}})
    assert first_unshared([step], [other_value]) is None
    assert first_unshared([step], [protected]) == protected
    assert first_unshared([step], []) == step
