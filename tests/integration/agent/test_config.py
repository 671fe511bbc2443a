import json
import shutil

import pytest
from grpc import StatusCode

from agent.proto import automation_pb2 as api
from tests.support.agent import item, outputs_of, refusal, write_files
from tests.support.commands import run
from tests.support.projects import project
from tests.support.servers import vault
from tests.support.yaml_traps import TRAPS


def stored(agent, env):
    """The configuration as Pulumi itself reads it: (value, secret) by key."""
    command = ("pulumi", "config", "--json", "--show-secrets", "--stack=dev")
    entries = json.loads(run(*command, env=env, cwd=agent.workspace).stdout)
    return {k: (e.get("objectValue", e["value"]), e["secret"]) for k, e in entries.items()}


def from_source(key, secret=False, **source):
    return api.ConfigItem(key=key, value_from=source, secret=secret)


def test_values_arrive_exactly_and_secrets_are_in_no_argument_list(
    start_agent, pulumi_env, tmp_path
):
    recorder = f'#!/bin/sh\necho "$@" >> {tmp_path}/arguments\nexec {shutil.which("pulumi")} "$@"\n'
    (write_files(tmp_path / "bin", {"pulumi": recorder}) / "pulumi").chmod(0o755)
    (tmp_path / "key").write_bytes(b"-----hunter3\r\n  line\n\n")
    (tmp_path / "json").write_bytes(b'\xef\xbb\xbf{"big": 9007199254740993, "a": [true]}\r\n')
    env = {"PATH": f"{tmp_path}/bin:{pulumi_env['PATH']}", "FROM_ENV": " hunter4 "}
    agent = start_agent(project(), env=env)
    structure = {"n": 1, "f": 0.5, "e": 1e21, "b": False, "z": None, "l": [[], {}], "t": TRAPS}
    keys = {trap: 1 for trap in TRAPS if trap != "<<" and "\n" not in trap}
    agent.configure(
        *(item(f"text:t{n}", trap) for n, trap in enumerate(TRAPS)),
        *(item("number", 3), item("flag", True), item("nothing", None), item("a.b[0]", "literal")),
        *(item("structure", structure), item("keys", keys), item("odd", {"secure": "not really"})),
        *(item("twice", "first"), item("twice", "last"), item('["quoted.name"]', "q")),
        item("aws:tags.list[0]", "1", path=True),
        item("aws:tags.list[1].n", 1, path=True),
        item('aws:tags["a.b:c"]', {"x": "true"}, path=True),
        item("aws:tags.08", "08", path=True),
        item("db.password", "hunter1", path=True, secret=True),
        item("db.port", 5432, path=True),
        item("object", {"pin": 1234, "word": "hunter2"}, secret=True),
        item("empty", "", secret=True),
        from_source("key", True, path=str(tmp_path / "key")),
        from_source("variable", True, env="FROM_ENV"),
        from_source("parsed", path=str(tmp_path / "json"), json=True),
    )
    agent.configure(item("db.user", "me", path=True), item("merge", {"<<": 1}))
    encrypted_to_be_kept = ("\n", "\na", "\ta\nb", "\u2028a\nb")
    assert stored(agent, pulumi_env) == {
        **{f"text:t{n}": (trap, trap in encrypted_to_be_kept) for n, trap in enumerate(TRAPS)},
        "demo:number": ("3", False),
        "demo:flag": ("true", False),
        "demo:nothing": ("null", False),
        "demo:a.b[0]": ("literal", False),
        "demo:structure": (structure, True),
        "demo:keys": (keys, False),
        "demo:odd": ('{"secure":"not really"}', False),
        "demo:merge": ('{"<<":1}', False),
        "demo:twice": ("last", False),
        "demo:quoted.name": ("q", False),
        "aws:tags": ({"list": ["1", {"n": 1}], "a.b:c": {"x": "true"}, "08": "08"}, False),
        "demo:db": ({"password": "hunter1", "port": 5432, "user": "me"}, True),
        "demo:object": ('{"pin":1234,"word":"hunter2"}', True),
        "demo:empty": ("", True),
        "demo:key": ("-----hunter3\r\n  line\n\n", True),
        "demo:variable": (" hunter4 ", True),
        "demo:parsed": ({"big": pytest.approx(2**53), "a": [True]}, False),
    }
    on_disk = (agent.workspace / "Pulumi.dev.yaml").read_text()
    assert "9007199254740993" in on_disk
    assert "config set" in (tmp_path / "arguments").read_text()
    assert "hunter" not in on_disk + (tmp_path / "arguments").read_text() + agent.log


def test_a_program_gets_its_declared_types(start_agent):
    values = {"count": 3, "on": True, "zones": ["08", "b"], "text": "a: b", "pin": 1234}
    types = {"count": "integer", "on": "boolean", "text": "string", "pin": "integer"}
    config = {key: {"type": kind} for key, kind in types.items()}
    config["zones"] = {"type": "array", "items": {"type": "string"}}
    agent = start_agent(project(config=config, outputs={key: f"${{{key}}}" for key in values}))
    agent.configure(*(item(key, value, secret=key == "pin") for key, value in values.items()))
    result = agent.run()
    assert outputs_of(result) == values
    assert [name for name, output in result.outputs.items() if output.secret] == ["pin"]


def test_the_users_own_stack_file_keeps_its_meaning_and_comments(start_agent, pulumi_env):
    own = (
        "\ufeff# Why\r\nconfig:\r\n"
        "  short: {a: yes, b: 0o14, c: 1e3, d: '08', e: 2001-01-01, f: }\r\n"
        "  demo:text: |\r\n    two\r\n    lines\r\n  demo:on: true # and why\r\n"
        "  demo:shared: &x {k: 1}\r\n  demo:config:alias: *x\r\n"
    )
    agent = start_agent(project() | {"Pulumi.dev.yaml": own})
    (agent.workspace / "Pulumi.dev.yaml").write_text(own)  # As it was before Pulumi's `stack init`.
    before = stored(agent, pulumi_env)
    agent.configure(item("short.g", "new", path=True), item("alias.n", 2, path=True))
    assert stored(agent, pulumi_env) == before | {
        "demo:short": (before["demo:short"][0] | {"g": "new"}, False),
        "demo:alias": ({"k": 1, "n": 2}, False),
    }
    assert "# and why" in (agent.workspace / "Pulumi.dev.yaml").read_text()


def test_a_bad_item_is_refused_by_key_and_nothing_is_set(start_agent, tmp_path):
    (tmp_path / "broken").write_text('{"hunter2": ')
    (tmp_path / "binary").write_bytes(b"\xff")
    agent = start_agent(project())
    agent.configure(item("text", "a"), item("list", [1]))
    before = (agent.workspace / "Pulumi.dev.yaml").read_text()
    for bad, problem in (
        (api.ConfigItem(key="k"), "neither a value nor a source"),
        (from_source("k", env="UNSET"), "'UNSET' is not set"),
        (from_source("k", path=str(tmp_path / "absent")), "No such file"),
        (from_source("k", path="/dev/zero"), "is not a file"),
        (from_source("k", path=str(tmp_path / "binary")), "not UTF-8"),
        (from_source("k", True, path=str(tmp_path / "broken"), json=True), "not valid JSON"),
        (item("k", float("nan")), "not finite"),
        (item("a:b:c", 1), "namespace:name"),
        (item("", 1), "namespace:name"),
        (item("a[", 1, path=True), "not a path"),
        (item("text.a", 1, path=True), "not an object"),
        (item("list[5]", 1, path=True), "next index is 1"),
        (item("a.secure", "b", path=True), "reserves"),
        (item("a.pin", 1, path=True, secret=True), "encrypts only text"),
    ):
        error = refusal(agent.configure, item("good", "1"), bad)
        assert error.code() == StatusCode.INVALID_ARGUMENT
        assert repr(bad.key) in error.details()
        assert problem in error.details()
        assert "hunter2" not in error.details()
    assert (agent.workspace / "Pulumi.dev.yaml").read_text() == before


def test_a_stack_keeps_its_secrets_provider_in_a_new_workspace(start_agent, pulumi_env):
    files = project(config={"a": {"type": "string"}}, outputs={"a": "${a}"})
    flags = ("--skip-install", "--stack=dev")

    def deploy(*more):
        agent = start_agent(files, *flags, *more)
        agent.configure(item("a", "hunter2", secret=True))
        assert outputs_of(agent.run()) == {"a": "hunter2"}
        exported = run("pulumi", "stack", "export", env=pulumi_env, cwd=agent.workspace)
        return json.loads(exported.stdout)["deployment"]["secrets_providers"]

    with vault() as (provider, pulumi_env["VAULT_SERVER_URL"]):
        pulumi_env["VAULT_SERVER_TOKEN"] = "made-up-token"
        start_agent(files, *flags, f"--secrets-provider={provider}")  # Created, never deployed.
        first = deploy(f"--secrets-provider={provider}")
        assert (first["type"], first["state"]["url"]) == ("cloud", provider)
        assert deploy() == first
        files["Pulumi.own.yaml"] = f"secretsprovider: {provider}\n"
        flags = ("--skip-install", "--stack=own")
        assert deploy()["state"]["url"] == provider
    flags = ("--skip-install", "--stack=with-passphrase")
    assert deploy() == deploy()
