"""A property's path reads back as it was written, and shows no key of a secret map."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.changes.paths import format_path, parse_path, visible_part
from agent.engine.changes.values import secret

SECRET = secret()


@given(st.lists(st.integers(0, 99) | st.text('a.[]"\\ é0', max_size=4), max_size=4))
def test_a_path_reads_back(keys):
    assert parse_path(format_path(tuple(keys))) == tuple(keys)


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ('hidden["key"]', "hidden"),
        ("hidden.key.more", "hidden"),
        ("rules[0].hidden.key", "rules[0].hidden"),
        ("rules[0].port", "rules[0].port"),
        ('labels["a.b"].key', 'labels["a.b"]'),
        ("labels.a.b.key", "labels"),
        ('["hidden"]["key"]', '["hidden"]'),
        ("secretNow.plainBefore", "secretNow"),
        ("absent.key", "absent"),
    ],
)
def test_a_path_ends_at_its_first_secret_part(path, shown):
    new = {"hidden": SECRET, "rules": [{"port": 1, "hidden": SECRET}], "labels": {"a.b": SECRET}}
    step = {
        "old": {"outputs": {"secretNow": {"plainBefore": 1}}},
        "new": {"inputs": new | {"secretNow": SECRET}},
    }
    assert visible_part(path, step) == shown
