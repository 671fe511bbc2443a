"""What a program gets from its configuration, with the real Pulumi and its YAML host."""

import json

import pytest
import yaml

from agent import errors
from agent.engine import stacks
from agent.project.config import ConfigItem
from tests.support.agent import KEY_SERVICE
from tests.support.projects import file_resource, project

pytest_plugins = ["tests.support.pulumi_cloud", "tests.support.sessions"]

ACCOUNT = "123456789012"
TEXTS = [
    *(ACCOUNT, "1000000", "999999", "1.10", "1.5", "0.0001", "0.00001", "-0", "0", "007", "1e3"),
    *("+1", " 1", "inf", "F", "True", "true", "null", '"quoted"', '{"a": 1}', "[1]", "", "word"),
    "1.0000000000000001",
]


def outputs_with(session, items):
    stacks.set_config(session.select(secrets_provider=KEY_SERVICE), items)
    return {name: output.value for name, output in session.run().outputs.items()}


def test_text_stays_text_in_a_yaml_program(new_session):
    given = {f"{kind}{n}": text for kind in ("typed", "free") for n, text in enumerate(TEXTS)}
    typed = {key: text for key, text in given.items() if key.startswith("typed")}
    declared = {key: {"type": "string"} for key in (*typed, "number", "pin")}
    outputs = {f"in-{key}": f"<${{{key}}}>" for key in (*given, "number", "pin")}
    outputs |= {key: f"${{{key}}}" for key in typed}
    items = [ConfigItem(key, text) for key, text in given.items()]
    items += [ConfigItem("number", int(ACCOUNT)), ConfigItem("pin", "1.20", secret=True)]
    session = new_session(files=project(config=declared, outputs=outputs))
    assert outputs_with(session, items) == {
        **typed,
        **{f"in-{key}": f"<{text}>" for key, text in given.items()},
        "in-number": f"<{ACCOUNT}>",
        "in-pin": "<1.20>",
    }


def test_text_still_serves_as_another_type_where_the_program_wants_one(new_session):
    given = {"size": "1048576", "count": "3", "on": "true", "tags": '{"a": "b"}', "x:id": ACCOUNT}
    outputs = {"all": [f"${{{key}}}" for key in given]}
    given |= {"bytes": "2097152", "share": "0.50", "x:hash": "12e4567"}
    outputs |= {"bytes": "${bytes}", "text": "${share} ${x:hash}"}
    declared = {"size": {"type": "integer"}, "bytes": {"default": 5}}
    files = project(config=declared, configuration={"share": {"type": "Number"}}, outputs=outputs)
    items = [ConfigItem(key, text) for key, text in given.items()]
    assert outputs_with(new_session(files=files), items) == {
        "all": [1048576, 3, True, {"a": "b"}, int(ACCOUNT)],
        "bytes": 2097152,
        "text": "0.5 12e4567",
    }


def test_pulumi_still_masks_a_secret_that_is_stored_in_quotes(new_session, tmp_path):
    (tmp_path / "pin482193").touch()
    resources = {"taken": file_resource(f"{tmp_path}/pin${{pin}}", "")}
    declared = {"pin": {"type": "string", "secret": True}}
    session = new_session(files=project(config=declared, resources=resources))
    with pytest.raises(errors.PulumiFailed, match=r"File exists: .*/pin\[secret\]"):
        outputs_with(session, [ConfigItem("pin", "482193", secret=True)])
    assert "482193" not in str(session.shown)


@pytest.mark.parametrize(("key", "value"), [("gcp:project", ACCOUNT), ("account", int(ACCOUNT))])
def test_a_value_that_cannot_be_kept_as_text_is_refused(new_session, key, value):
    session = new_session(files=project(outputs={"arn": f"arn:${{{key}}}:root"}))
    with pytest.raises(errors.SettingRefused, match=f"'{key}'.*`type: string`"):
        outputs_with(session, [ConfigItem(key, value)])


@pytest.mark.long
@pytest.mark.parametrize("backend", ["file", "cloud"])
def test_the_stack_file_changes_only_with_its_values(new_session, cloud, backend):
    def stack_file_in_a_new_pod(password):
        env, provider = (cloud.env, "") if backend == "cloud" else ({}, "passphrase")
        required = {"a": {"type": "string", "secret": True}}
        files = project(config=required, outputs={"a": "${a}"})
        session = new_session(env, files).select(secrets_provider=provider)
        secrets = {"a": password, "db.token": "hunter1"}
        items = [ConfigItem(key, text, path=True, secret=True) for key, text in secrets.items()]
        stacks.set_config(session, items)
        return session, session.workspace.project.stack_file("dev").read_text()

    first, deployed = stack_file_in_a_new_pod("hunter2")
    first.run()
    assert stack_file_in_a_new_pod("hunter2")[1] == deployed
    assert stack_file_in_a_new_pod("rotated")[0].run().outputs == {"a": ("rotated", True)}


def test_values_go_to_the_project_file_that_pulumi_prefers(new_session):
    files = project(outputs={"a": "${a}"})
    files["Pulumi.json"] = json.dumps({"name": "demo", "runtime": "yaml", "config": {"a": "unset"}})
    assert outputs_with(new_session(files=files), [ConfigItem("a", "given")]) == {"a": "given"}


def test_a_given_value_wins_over_one_that_the_stack_file_merges_in(new_session):
    session = new_session(files=project(outputs={"a": "${a}", "b": "${b}"})).select()
    file = session.workspace.project.stack_file("dev")
    with file.open("a") as text:
        text.write("config:\n  shared: &shared {a: file, b: file}\n  <<: *shared\n")
    stacks.set_config(session, [ConfigItem("a", "given")])
    # Of two spellings of one key, Pulumi takes either.
    assert "a" not in yaml.safe_load(file.read_text())["config"]
    assert session.run().outputs == {"a": ("given", False), "b": ("file", False)}


def test_a_program_of_several_files_is_refused_if_the_host_would_run_only_one(new_session):
    files = project(runtime={"name": "yaml", "options": {"merge": True}})
    with pytest.raises(errors.SettingRefused, match="`merge`"):
        new_session(files=files | {"more.yaml": "outputs: {a: 1}"}).select()
