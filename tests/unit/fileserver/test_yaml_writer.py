import json

import pytest
import yaml
from hypothesis import given, settings

from fileserver.errors import InvalidProgram
from fileserver.yaml_writer import MAX_DEPTH, dump_project
from tests.support.commands import run
from tests.support.yaml_traps import TRAPS, typed, values


def as_go_reads(data):
    document = {"apiVersion": "x/v1", "kind": "X", "metadata": {"name": "x"}, "data": data}
    text = dump_project(document).decode()
    done = run("kubectl", "label", "--local", "-f", "-", "a=b", "-o", "json", input=text)
    return json.loads(done.stdout)["data"]


@pytest.fixture(scope="module")
def samples():
    """Generated JSON values. Generating them takes far longer than checking them."""
    samples = []

    @settings(max_examples=400)
    @given(values)
    def collect(value):
        samples.append(value)

    collect()
    assert len(samples) >= 400
    return samples


def test_libyaml_reads_back_generated_values(samples):
    for value in samples:
        read = yaml.load(dump_project({"value": value}), yaml.CSafeLoader)
        assert typed(read) == typed({"value": value})


def test_go_reads_back_generated_values(samples):
    assert typed(as_go_reads(samples)) == typed(samples)


def test_go_reads_every_trap_as_text_in_every_position():
    data = {"values": TRAPS, "keys": {t: t for t in TRAPS}, "in": [[{t: [t]}] for t in TRAPS]}
    assert as_go_reads(data) == data


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("aws:s3:Bucket", "aws:s3:Bucket"),
        ("${a.b} and more", "${a.b} and more"),
        ("https://example.com/?a=b#c", "https://example.com/?a=b#c"),
        ("./site", "./site"),
        ("1e3", '"1e3"'),
        ("grüß", '"grüß"'),
        ("one\n\ntwo\n", "|\n  one\n\n  two"),
        (1e21, "1.0e+21"),
        (2.0, "2"),
    ],
)
def test_values_are_written_as_people_would(value, text):
    assert dump_project({"a": value}).decode() == f"a: {text}\n"


def nested(depth, wrap):
    value = "x"
    for _ in range(depth):
        value = wrap(value)
    return value


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"k": v}])
def test_nesting_is_limited_exactly(wrap):
    deepest = {"a": nested(MAX_DEPTH - 1, wrap)}
    assert yaml.safe_load(dump_project(deepest)) == deepest
    with pytest.raises(InvalidProgram, match="nested more than 100 levels"):
        dump_project({"a": nested(MAX_DEPTH, wrap)})


def test_indentation_cannot_blow_a_small_object_up():
    value = [0] * 200_000
    for _ in range(95):
        value = {"k": value}
    with pytest.raises(InvalidProgram, match="exceed 32 MiB"):
        dump_project(value)
