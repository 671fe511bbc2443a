import random

import pytest

from tests.soak.memory import is_flat

SHAPES = {
    "constant": (True, lambda share: 0),
    "three steps of 3 MB": (
        True,
        lambda share: 3 * ((share > 0.2) + (share > 0.5) + (share > 0.93)),
    ),
    "a cache that fills and empties": (True, lambda share: 8 * (share * 3 % 1 < 0.5)),
    "a steady leak of 5 MB": (False, lambda share: 5 * share),
    "a leak that shows in steps of 1 MB": (False, lambda share: int(9 * share)),
    "a leak that begins halfway": (False, lambda share: 16 * max(0, share - 0.5)),
    "one step of 30 MB": (False, lambda share: 30 * (share > 0.5)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_few_steps_are_flat_but_a_leak_is_not(shape):
    (flat, growth), noise = SHAPES[shape], random.Random(1)
    assert is_flat([100 + growth(n / 2400) + noise.uniform(-1, 1) for n in range(2400)]) == flat
