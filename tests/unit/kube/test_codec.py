import json

from kube.codec import DEPTH_KEPT, decode


def test_one_very_deep_object_does_not_hide_its_neighbours():
    tricky = 'a "[{ \\'
    raw = f'[{json.dumps(tricky)},{"[" * 5000}"]"{"]" * 5000},{{"b":1}}]'.encode()
    before, deep, after = decode(raw)
    assert (before, after) == (tricky, {"b": 1})
    depth = 1
    while deep is not None:
        (deep,), depth = deep, depth + 1
    assert depth == DEPTH_KEPT
