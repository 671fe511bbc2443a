"""A step's values are shown where they change, and never where either side is secret."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.changes import long_text
from agent.engine.changes.alignment import aligned
from agent.engine.changes.describing import describe
from agent.engine.changes.steps import ResourceStep
from agent.engine.changes.values import UNKNOWN_VALUE, VOLATILE_VALUE, secret, simplified
from agent.redaction import Redactor
from flumi.views.markup import Markdown
from flumi.views.values import value_lines

TOKEN = "the.new-token"

KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([2, 3, "x", "y", False, "1\n2", "1\n3", '{"a": 2}', '{"a": [3]}']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def change_of(old, new, **fields):
    redactor = Redactor()
    redactor.remember([TOKEN])
    step = ResourceStep("update", "urn", {"inputs": old}, {"inputs": new}, **fields)
    (change,) = describe([step], redactor)
    return change


def shown(old, new, **fields):
    lines = value_lines(change_of(old, new, **fields))
    return [
        f"{line.sign} {line.label}{f'{line.old} => ' if line.old else ''}{line.text}".strip()
        for line in lines
    ]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ({"a": {"b.c": [1, 2]}}, {"a": {"b.c": [1, 3]}}, ['~ a["b.c"][1]: 2 => 3']),
        ({"rules": ["a", "b"]}, {"rules": ["first", "a", "b"]}, ['+ rules[0]: "first"']),
        ({"rules": [{"port": 1}, {"port": 2}]}, {"rules": [{"port": 2}]}, ["- rules[0].port: 1"]),
        ({"p": '{"a": ["x"]}'}, {"p": '{"a":["*"]}'}, ['~ p (JSON) a[0]: "x" => "*"']),
        ({"p": '{"a": 1}'}, {"p": '{"a":1}'}, ["~ p: (reformatted)"]),
        ({"p": '{"a": 1}'}, {"p": {"a": 1}}, ["- p (JSON) a: 1", "+ p.a: 1"]),
        ({"password": 1234}, {"password": 5678}, ["~ password: (secret) => (secret)"]),
        ({}, {"token": ["a"], "mountToken": True}, ["+ mountToken: true", "+ token[0]: (secret)"]),
        ({}, {"credentials": {"pin": "a"}}, ["+ credentials.pin: (secret)"]),
        ({}, {"secret": {"name": "a"}}, ['+ secret.name: "a"']),
        (
            {"__provider": "a"},
            {"__provider": "b"},
            ["~ __provider: (the provider reports a change)"],
        ),
        ({"a": "1"}, {"a": 1}, ['~ a: "1" => 1']),
        ({"a": [1]}, {"a": [True]}, ["~ a[0]: 1 => true"]),
        ({"a": {"b": 1}}, {"a": UNKNOWN_VALUE}, ["~ a.b: 1 => (unknown)"]),
        ({}, {"a": VOLATILE_VALUE, "b": "(secret)"}, ["+ a: (volatile)", '+ b: "(secret)"']),
        ({"a": {}}, simplified({"a": {"__defaults": ["b"]}, "__meta": 1}), []),
    ],
)
def test_a_change_is_shown_at_its_own_path(old, new, lines):
    assert shown(old, new) == lines


def test_long_text_is_a_line_diff_with_context():
    old = "".join(f"line {number}\n" for number in range(20))
    new = old.replace("line 10\n", f"edited\n{VOLATILE_VALUE}\n")
    assert shown({"script": old}, {"script": new}) == [
        "~ script:",
        *("...", "line 7", "line 8", "line 9"),
        *("- line 10", "+ edited", "+ (volatile)"),
        *("line 11", "line 12", "line 13", "..."),
    ]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_value_of_one_megabyte_shows_its_change_and_says_what_is_left_out(separator):
    words = [f"word-{number}" for number in range(100_000)]
    old = separator.join(words)
    edited = "\n".join(shown({"a": old}, {"a": old.replace("word-50000", "CHANGED")}))
    created = "\n".join(shown({}, {"a": old}))
    assert "CHANGED" in edited
    assert "are left out" in created
    assert max(len(edited), len(created)) < 40_000


def test_a_step_with_too_many_values_says_how_many_are_left_out():
    change = change_of({}, {f"key-{number}": "x" * 1000 for number in range(1000)})
    assert len(change.values) + change.omitted_values == 1000
    assert "values are left out" in "\n".join(Markdown().values(list(value_lines(change))))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ROTATED", TOKEN),
        ("ROTATED", secret()),
        (secret("ROTATED"), secret("other")),
        (secret(), "ROTATED"),
        ("login ROTATED\nport 1", f"login {TOKEN}\nport 2"),
        ('{"login": "ROTATED"}', json.dumps({"login": TOKEN})),
        ({"ROTATED": "admin"}, {TOKEN: "admin"}),
        ("ROTATED", simplified("masked by Pulumi: [secret]")),
    ],
)
def test_if_one_side_is_secret_so_is_the_other(old, new):
    assert shown({"a": old}, {"a": new}) == ["~ a: (secret) => (secret)"]
    assert "ROTATED" not in str(change_of({"a": old}, {"a": new}))


def test_a_property_with_a_credentials_name_is_secret():
    old = {"password": "one", "settings": '{"apiKey": "one", "port": 1}'}
    assert shown(old, {"settings": '{"apiKey": "two", "port": 2}'}) == [
        "- password: (secret)",
        "~ settings (JSON) apiKey: (secret) => (secret)",
        "~ settings (JSON) port: 1 => 2",
    ]


def test_a_hidden_secret_has_changed_only_if_the_provider_says_so():
    old = {"spec": {"key": secret(), "replicas": 1}}
    new = {"spec": {"key": secret(), "replicas": 2}}
    assert shown(old, new, named=(("spec", "replicas"),)) == ["~ spec.replicas: 1 => 2"]
    assert shown(old, old, named=(("spec", "key"),)) == ["~ spec.key: (secret) => (secret)"]


def test_a_change_that_only_the_provider_sees_is_compared_with_the_real_resource():
    inputs = {"size": 1, "image": "a"}
    named = (("image",), ("size",))
    assert shown(inputs, inputs, named=named, actual={"size": 5}) == [
        "~ image: (the provider reports a change)",
        "~ size: 5 => 1",
    ]


def test_the_names_that_everyone_sees_end_at_a_text():
    assert change_of({"p": '{"private": 1}'}, {"p": '{"private": 2}'}).properties == ("p",)


@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_exactly_the_properties_that_differ_are_shown(old, new):
    paths = {value.path[0] for value in change_of(old, new).values or ()}
    assert paths == {key for key in old | new if old.get(key) != new.get(key)}


@given(st.lists(KEYS), st.lists(KEYS), st.sampled_from([1, 600]))
def test_two_lists_are_lined_up_whole_and_in_order(old, new, repeats):
    old = old[:3] * repeats
    new = new[:3] * repeats
    pairs = list(aligned(old, new))
    assert [left for left, _ in pairs if left is not None] == list(range(len(old)))
    assert [right for _, right in pairs if right is not None] == list(range(len(new)))


@given(st.text("ab\n", max_size=6), st.text("ab\n", max_size=6))
def test_a_line_diff_is_empty_only_for_equal_texts(old, new):
    lines, _ = long_text.line_diff(old, new)
    assert any(line[0] in "-+" for line in lines) == (old != new)
