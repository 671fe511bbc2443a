"""The stories about plans, with the real Kubernetes provider, on the old and the current Pulumi."""

import json
from contextlib import ExitStack

import pytest

from agent.proto.workspace_pb2 import LoadRequest
from tests.conformance.kubernetes_provider import namespace_with_provider
from tests.integration.stack.test_any_program import (  # noqa: F401
    test_a_mandatory_policy_stops_the_update_before_any_change,
    test_a_resource_inside_apply_takes_another_round_and_no_failure,
    test_a_stack_from_the_cli_is_adopted_and_loses_nothing_unasked,
    test_drift_and_its_correction_show_their_values,
    test_times_and_tokens_are_let_through_and_the_value_beside_them_is_not,
)
from tests.support.generated_programs import check_edits, seeds
from tests.support.notes import ConfigMapNotes
from tests.support.projects import project
from tests.support.stacks import stacks_in

PASSWORDS = ("hunter2-before", "hunter2-after")


@pytest.fixture(scope="module", params=["tools", "current_tools"], ids=["old", "current"])
def new_namespace(request):
    with ExitStack() as cleanup:
        yield namespace_with_provider(request.getfixturevalue(request.param), cleanup)


@pytest.fixture
def stacks(new_namespace, tmp_path):
    with stacks_in(new_namespace(), tmp_path) as stacks:
        yield stacks


@pytest.fixture
def notes(stacks):
    return ConfigMapNotes(stacks)


def shop_in(namespace):
    def resource(kind, **fields):
        """The provider gives each object a random name."""
        properties = {"metadata": {"namespace": namespace}, **fields}
        return {"type": f"kubernetes:{kind}", "properties": properties}

    rules = [{"from": [{"ipBlock": {"cidr": "${cidr}"}}], "ports": [{"port": 5432}]}]
    policy = '{"Statement": [{"Action": "${action}", "Effect": "Allow"}]}'
    resources = {
        "firewall": resource(
            "networking.k8s.io/v1:NetworkPolicy", spec={"podSelector": {}, "ingress": rules}
        ),
        "settings": resource("core/v1:ConfigMap", data={"policy": policy}),
        "login": resource("core/v1:Secret", stringData={"password": "${password}"}),
    }
    return {"resources": resources, "outputs": {"settings": "${settings.metadata.name}"}}


def test_a_reviewer_sees_a_firewall_open_and_random_names_void_nothing(stacks):
    name = stacks.create(
        stacks.namespace.create(program=shop_in(stacks.namespace.name)),
        config={"cidr": "10.0.0.0/8", "action": "s3:GetObject"},
        secrets={"password": PASSWORDS[0]},
        approval="Always",
    )
    stacks.flumi("approve", name, stacks.plan(name)["id"])

    edit = {"cidr": "0.0.0.0/0", "action": "*"}
    stacks.edit(name, config=edit, secrets={"password": PASSWORDS[1]})
    plan = stacks.plan(name)
    shown = stacks.flumi("plan", name).stdout
    assert '~ spec.ingress[0].from[0].ipBlock.cidr: "10.0.0.0/8" => "0.0.0.0/0"' in shown
    action = '~ data.policy (JSON) Statement[0].Action: "s3:GetObject" => "*"'
    assert f"{action}  (forces replacement)" in shown
    assert '" => (volatile)' in shown
    assert "~ data: (secret) => (secret)  (forces replacement)" in shown

    stacks.flumi("approve", name, plan["id"])
    status = stacks.ready(name)
    assert [past["state"] for past in status["history"]] == ["succeeded"] * 2
    shown += stacks.flumi("plan", name, f"--run={status['lastUpdate']['name']}").stdout
    assert "hunter2" not in shown + json.dumps(status)

    # Nothing has changed, so nothing waits.
    stacks.request(name)
    assert stacks.ready(name)["approvalsUsed"] == 2
    stacks.edit(name, refresh=True)
    assert stacks.ready(name)["approvalsUsed"] == 2


@pytest.mark.parametrize("seed", seeds(1))
def test_a_plan_is_the_difference_between_the_states(stacks, start_agent, serve_artifact, seed):
    def config_map(place, text):
        metadata = {"name": place, "namespace": stacks.namespace.name}
        properties = {"metadata": metadata, "data": {"text": text}}
        # Otherwise the provider may create a secret's replacement first, and clash with the name.
        options = {"deleteBeforeReplace": True}
        kind = "kubernetes:core/v1:ConfigMap"
        return {"type": kind, "properties": properties, "options": options}

    def load(files):
        url, digest = serve_artifact(files)
        agent.Load(LoadRequest(artifact={"url": url, "digest": digest}))

    agent = start_agent(project(), env=stacks.env)
    check_edits(agent, load, config_map, seed, 3)
