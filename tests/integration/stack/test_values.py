"""Values reach Pulumi, outputs come back, and secrets stay secret."""

import json
from types import SimpleNamespace

import pytest

from tests.support.cluster import condition, unique

KEYS = ("plain", "word", "inline", "literal")


def secret_ref(name, key):
    return {"type": "Secret", "secret": {"name": name, "key": key}}


def literal(value):
    return {"type": "Literal", "literal": {"value": value}}


@pytest.fixture(scope="module")
def deployed(shared_stacks):
    """A Stack that gets a value in every way. Each secret value starts with "hunter"."""
    stacks, inputs, out = shared_stacks, unique("inputs"), unique("outputs")
    stacks.secret(inputs, word="hunter1-from-secret", phrase="hunter2-passphrase")
    stacks.secret(f"{inputs}-env", UNASSUMING="hunter3-from-env")
    config_map = {"metadata": {"name": inputs}, "data": {"zones": '["a", "b"]', "FROM_MAP": "map"}}
    stacks.cluster.call("POST", f"{stacks.namespace.core}/configmaps", config_map)
    config = {key: {"type": "string"} for key in KEYS}
    config |= {key: {"type": "array", "items": {"type": "string"}} for key in ("zones", "list")}
    outputs = {key: f"${{{key}}}" for key in config} | {"a b": 1, "a_b": 2, "huge": "x" * 40_000}
    name = stacks.create(
        stacks.program(config=config, outputs=outputs | {"leak": "is hunter3-from-env"}),
        config={"plain": "text", "list": ["c"]},
        configRef={"zones": {"name": inputs, "key": "zones", "json": True}},
        secrets={"inline": "hunter4"},
        secretsRef={"word": secret_ref(inputs, "word"), "literal": literal("hunter5")},
        envRefs={
            "PULUMI_CONFIG_PASSPHRASE": secret_ref(inputs, "phrase"),
            "TEXT": literal("$(FROM_MAP) $(NONE) $$"),
        },
        envs=[inputs],
        envSecrets=[f"{inputs}-env"],
        writeOutputsToSecret={"name": out},
    )
    return SimpleNamespace(stacks=stacks, name=name, status=stacks.ready(name), out=out)


def test_the_status_has_the_outputs_with_the_secret_ones_masked(deployed):
    (clash,) = (key for key in deployed.status["outputs"] if key.startswith("a_b-"))
    assert deployed.status["outputs"] == {
        "plain": "text",
        "zones": ["a", "b"],
        "list": ["c"],
        "a_b": 2,
        clash: 1,
        **dict.fromkeys(("word", "inline", "literal", "leak"), "[secret]"),
        "huge": "[too large]",
    }
    message = condition({"status": deployed.status}, "Ready")["message"]
    assert "too large for the status: huge" in message


def test_the_outputs_secret_has_the_real_values(deployed):
    data = deployed.stacks.secret_data(deployed.out)
    assert (data["word"], data["zones"]) == ("hunter1-from-secret", '["a","b"]')
    assert len(data["huge"]) == 40_000


def test_variables_reach_the_agent_with_only_references_expanded(deployed):
    env = deployed.stacks.agent_process(deployed.name).environ()
    assert (env["FROM_MAP"], env["TEXT"]) == ("map", "map $(NONE) $$")
    assert env["PULUMI_CONFIG_PASSPHRASE"] == "hunter2-passphrase"


def test_no_secret_is_in_the_status_the_pod_an_event_or_a_log(deployed):
    stacks, namespace = deployed.stacks, deployed.stacks.namespace
    logs = [log.read_text() for log in stacks.cluster.sandbox.logs.glob(f"pod_*{deployed.name}*")]
    events = stacks.cluster.call("GET", f"{namespace.core}/events")
    assert len(logs) == 3
    everything = [deployed.status, stacks.pod(deployed.name), events, logs]
    assert "hunter" not in str([everything, namespace.manager.logged("")])


def test_a_secret_path_goes_into_a_structured_value(stacks):
    text = {"fn::toJSON": "${database}"}
    program = stacks.program(text, config={"database": {"value": {}}})
    secret = {"type": "Literal", "literal": {"value": "hunter2"}, "path": True}
    spec = {"config": {"database": {"host": "db"}}, "secretsRef": {"database.password": secret}}
    stacks.ready(stacks.create(program, **spec))
    assert json.loads(stacks.content(program)) == {"host": "db", "password": "hunter2"}
