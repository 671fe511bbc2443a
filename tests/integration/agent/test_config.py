"""`SetAllConfig`: Pulumi must read back exactly what the caller set."""

import json
from types import SimpleNamespace

import pytest
from grpc import StatusCode

from tests.support.agent import from_source, item, outputs_of, refusal
from tests.support.projects import project
from tests.support.yaml_traps import TRAPS

STRUCTURE = {"n": 1, "f": 0.5, "e": 1e21, "b": False, "z": None, "l": [[], {}], "t": TRAPS}
KEYS = {trap: 1 for trap in TRAPS if trap != "<<" and "\n" not in trap}
# Pulumi would drop the first character of these, so the agent encrypts them.
ENCRYPTED_TRAPS = ("\n", "\na", "\ta\nb", "\u2028a\nb")

# What Pulumi must read after the `configured` fixture, as (value, secret) by key.
EXPECTED = {
    "text that YAML could misread": {
        f"text:t{n}": (trap, trap in ENCRYPTED_TRAPS) for n, trap in enumerate(TRAPS)
    },
    "scalars": {
        "demo:number": ("3", False),
        "demo:flag": ("true", False),
        "demo:nothing": ("null", False),
    },
    "structures": {"demo:structure": (STRUCTURE, True), "demo:keys": (KEYS, False)},
    "objects with reserved names": {
        "demo:odd": ('{"secure":"not really"}', False),
        "demo:merge": ('{"<<":1}', False),
    },
    "keys that look like paths": {
        "demo:a.b[0]": ("literal", False),
        "demo:quoted.name": ("q", False),
    },
    "a key that is set twice": {"demo:twice": ("last", False)},
    "paths": {
        "aws:tags": ({"list": ["1", {"n": 1}], "a.b:c": {"x": "true"}, "08": "08"}, False),
        "demo:db": ({"password": "hunter1", "port": 5432, "user": "me"}, True),
    },
    "secrets": {"demo:object": ('{"pin":1234,"word":"hunter2"}', True), "demo:empty": ("", True)},
    "files and variables": {
        "demo:key": ("-----hunter3\r\n  line\n\n", True),
        "demo:variable": (" hunter4 ", True),
        "demo:parsed": ({"big": pytest.approx(2**53), "a": [True]}, False),
    },
}


def stored(agent):
    """Return the configuration as Pulumi itself reads it: (value, secret) by key."""
    entries = json.loads(agent.pulumi("config", "--json", "--show-secrets"))
    return {k: (e.get("objectValue", e["value"]), e["secret"]) for k, e in entries.items()}


@pytest.fixture(scope="module")
def configured(shared_agent, tmp_path_factory):
    folder, agent = tmp_path_factory.mktemp("sources"), shared_agent.reset(project())
    (folder / "key").write_bytes(b"-----hunter3\r\n  line\n\n")
    (folder / "json").write_bytes(b'\xef\xbb\xbf{"big": 9007199254740993, "a": [true]}\r\n')
    agent.configure(
        *(item(f"text:t{n}", trap) for n, trap in enumerate(TRAPS)),
        *(item("number", 3), item("flag", True), item("nothing", None), item("a.b[0]", "literal")),
        *(item("structure", STRUCTURE), item("keys", KEYS), item("odd", {"secure": "not really"})),
        *(item("twice", "first"), item("twice", "last"), item('["quoted.name"]', "q")),
        item("aws:tags.list[0]", "1", path=True),
        item("aws:tags.list[1].n", 1, path=True),
        item('aws:tags["a.b:c"]', {"x": "true"}, path=True),
        item("aws:tags.08", "08", path=True),
        item("db.password", "hunter1", path=True, secret=True),
        item("db.port", 5432, path=True),
        item("object", {"pin": 1234, "word": "hunter2"}, secret=True),
        item("empty", "", secret=True),
        from_source("key", True, path=str(folder / "key")),
        from_source("variable", True, env="FROM_ENV"),
        from_source("parsed", path=str(folder / "json"), json=True),
    )
    agent.configure(item("db.user", "me", path=True), item("merge", {"<<": 1}))
    return SimpleNamespace(
        stored=stored(agent),
        file=agent.stack_file.read_text(),
        arguments=agent.arguments.read_text(),
        log=agent.log,
    )


@pytest.mark.parametrize("kind", EXPECTED)
def test_values_arrive_exactly(configured, kind):
    assert {key: configured.stored.get(key) for key in EXPECTED[kind]} == EXPECTED[kind]


def test_no_other_key_is_set(configured):
    assert set(configured.stored) == {key for values in EXPECTED.values() for key in values}


def test_a_large_integer_is_written_with_all_its_digits(configured):
    assert "9007199254740993" in configured.file


def test_no_secret_is_in_the_stack_file_an_argument_or_the_log(configured):
    assert "config set" in configured.arguments
    assert "hunter" not in configured.file + configured.arguments + configured.log


def test_a_program_gets_its_declared_types(agent_with):
    values = {"count": 3, "on": True, "zones": ["08", "b"], "text": "a: b", "pin": 1234}
    types = {"count": "integer", "on": "boolean", "text": "string", "pin": "integer"}
    config = {key: {"type": kind} for key, kind in types.items()}
    config["zones"] = {"type": "array", "items": {"type": "string"}}
    agent = agent_with(project(config=config, outputs={key: f"${{{key}}}" for key in values}))
    agent.configure(*(item(key, value, secret=key == "pin") for key, value in values.items()))
    result = agent.run()
    assert outputs_of(result) == values
    assert [name for name, output in result.outputs.items() if output.secret] == ["pin"]


def test_the_users_own_stack_file_keeps_its_meaning_and_comments(agent_with):
    agent = agent_with(project())
    agent.stack_file.write_text(
        "\ufeff# Why\r\nconfig:\r\n"
        "  short: {a: yes, b: 0o14, c: 1e3, d: '08', e: 2001-01-01, f: }\r\n"
        "  demo:text: |\r\n    two\r\n    lines\r\n  demo:on: true # and why\r\n"
        "  demo:shared: &x {k: 1}\r\n  demo:config:alias: *x\r\n"
    )
    before = stored(agent)
    agent.configure(item("short.g", "new", path=True), item("alias.n", 2, path=True))
    assert stored(agent) == before | {
        "demo:short": (before["demo:short"][0] | {"g": "new"}, False),
        "demo:alias": ({"k": 1, "n": 2}, False),
    }
    assert "# and why" in agent.stack_file.read_text()


def test_one_bad_item_fails_the_whole_call(agent_with):
    agent = agent_with(project())
    before = agent.stack_file.read_text()
    error = refusal(agent.configure, item("good", "1"), item("a:b:c", 1))
    assert error.code() == StatusCode.INVALID_ARGUMENT
    assert "'a:b:c'" in error.details()
    assert agent.stack_file.read_text() == before
