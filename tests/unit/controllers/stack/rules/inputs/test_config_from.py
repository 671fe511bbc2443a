"""A Stack takes configuration from the outputs of other Stacks."""

import pytest

from controllers.stack.model import actions
from controllers.stack.model.results import RunReport, RunState, StackSelected
from controllers.stack.rules.decide import decide
from controllers.stack.run import outputs
from controllers.stack.run.requests import select_request
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    deployed,
    loaded,
    observe,
    pod_for,
    shown,
    stack,
    succeeded,
)

IN_SECRET = {"name": "net-outputs", "uid": "1", "digests": {"token": "one", "other": "one"}}
OUTPUTS = {"id": "vpc-1", "ports": [80, 443], "token": "[secret]", "other": "[secret]"}


def net(secret=IN_SECRET, run="up-0", **changes):
    status = deployed(name=run) | {"outputs": OUTPUTS | changes, "outputsSecret": secret}
    return stack("net", status, stack="net")


def reader(*names, name="s", of="net", **options):
    uses = {each: {"stack": of, "output": each} for each in names}
    return stack(name, configFrom=uses, stack=name, **options)


def settled(subject, *others, **outputs):
    """Return the Stack after a successful run beside those others."""
    return after(succeeded(observe(subject, *others), status_outputs=outputs or None)).stack


def is_due(subject, *others):
    return isinstance(decide(observe(subject, *others)).action, actions.CreatePod)


def test_outputs_keep_their_types_and_override_other_configuration():
    subject = reader("ports", "token", config={"ports": 1, "own": 2}, secrets={"ports": "old"})
    items = select_request(decide(loaded(observe(subject, net()))).action).config
    own, ports, token = items
    assert (own.key, list(ports.value.list_value), ports.secret) == ("own", [80, 443], False)
    assert (token.secret, token.value_from.path) == (True, "secrets/net-outputs/token")


def test_the_pod_gets_only_the_secret_outputs_that_it_uses():
    volumes = decide(observe(reader("id", "token"), net())).action.manifest["spec"]["volumes"]
    (secret,) = (v["projected"]["sources"][0]["secret"] for v in volumes if "projected" in v)
    assert (secret["name"], secret["items"]) == ("net-outputs", [{"key": "token", "path": "token"}])


@pytest.mark.parametrize(
    ("changed", "runs"),
    [
        (net(), False),
        (net(id="vpc-2"), True),
        (net(ports=[]), False),
        (net(IN_SECRET | {"digests": {"token": "two", "other": "one"}}), True),
        (net(IN_SECRET | {"digests": {"token": "one", "other": "two"}}, run="up-1"), False),
    ],
)
def test_only_a_change_to_an_output_in_use_starts_a_run(changed, runs):
    assert is_due(settled(reader("id", "token"), net()), changed) == runs


def test_a_secret_output_without_a_hash_may_change_in_any_run():
    unhashed = IN_SECRET | {"digests": None}
    subject = settled(reader("token"), net(unhashed))
    assert not is_due(subject, net(unhashed))
    assert is_due(subject, net(unhashed, run="up-1"))


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("output", "other", "problem"),
    [
        ("prots", net(), 'does not exist, or is null: did you mean "ports"?'),
        ("id", net(id=None), "does not exist, or is null"),
        (
            "url-hunter22",
            net(**{"url-[secret]": "[secret]"}),
            "does not exist, or has a secret in its name. If it has one, rename that output",
        ),
        (
            "id",
            net(id="[too large]"),
            "is too large for that Stack's status. Export a smaller value",
        ),
        ("id", net(id=nested(30)), "is nested 30 or more levels deep"),
        ("token", net(None), "is secret. To pass it on, set writeOutputsToSecret on net"),
    ],
)
def test_an_output_that_cannot_be_passed_on_is_named(output, other, problem):
    decision = decide(observe(reader(output), other))
    message = f"the output {output} of net {problem}"
    assert (shown(decision), decision.action) == (("Stalled", "OutputUnavailable", message), None)


@pytest.mark.parametrize("value", [0, False, "", [], {}, nested(29)])
def test_an_empty_or_deep_output_is_a_value(value):
    assert select_request(decide(loaded(observe(reader("id"), net(id=value)))).action).config


def test_a_stack_is_not_ready_while_the_other_is_gone_and_needs_no_run_when_it_returns():
    subject = after(observe(settled(reader("id"), net()))).stack
    assert subject.status.conditions[0].message == "the prerequisite net does not exist"
    assert shown(decide(observe(subject, net())))[1] == "ProcessingCompleted"


def test_a_cycle_of_outputs_is_named():
    seen = observe(reader("id"), reader("id", name="net", of="s"))
    assert shown(decide(seen))[1:] == (
        "PrerequisiteCycle",
        "the prerequisites form a cycle: s -> net -> s",
    )


def test_the_last_stack_of_an_uneven_diamond_waits_for_its_longer_side():
    first = settled(reader("id", name="first"), net(), id="1")
    second = settled(reader("id", name="second", of="first"), net(), first, id="2")
    uses = {"a": {"stack": "net", "output": "id"}, "b": {"stack": "second", "output": "id"}}
    last = settled(stack(configFrom=uses, stack="s"), net(), first, second)
    decision = decide(observe(last, net(id="vpc-2"), first, second))
    message = "first is not ready, and a prerequisite depends on its outputs"
    assert (shown(decision)[2], decision.action) == (message, None)
    rerun = settled(reader("id", name="first"), net(id="vpc-2"), id="1")
    assert is_due(last, net(id="vpc-2"), rerun, second)


def deleted(**spec):
    status = deployed(podUid="gone") | {"identity": deployed()["identity"] | {"stack": "s"}}
    return reader("id", status=status, deleted=True, destroyOnFinalize=True, **spec)


def test_a_destroy_gets_the_outputs():
    action = decide(loaded(observe(deleted(), net()))).action
    assert action.request.source == SOURCE
    assert select_request(action).config[0].value.string_value == "vpc-1"


def test_a_destroy_without_the_outputs_uses_an_empty_project():
    request = decide(loaded(observe(deleted()))).action.request
    assert (
        request.why_without_source == "the output id of net belongs to a Stack that does not exist"
    )


def test_a_destroy_that_runs_the_program_needs_the_outputs():
    assert shown(decide(observe(deleted(runProgram=True))))[1] == "OutputUnavailable"


def test_the_other_stack_is_destroyed_last():
    other = stack("net", deployed(), deleted=True, destroyOnFinalize=True)
    assert "waiting for s" in shown(decide(observe(other, deleted(), now=NOW + 60)))[2]


def test_a_stack_that_is_not_destroyed_keeps_its_outputs_for_a_destroy_that_needs_them():
    other = stack("net", deployed() | {"outputs": OUTPUTS}, deleted=True)
    assert "waiting for s" in shown(decide(observe(other, deleted(), now=NOW + 60)))[2]
    assert isinstance(decide(observe(other, reader("id"))).action, actions.Release)


def test_a_destroy_keeps_its_warm_pod_when_a_secret_output_is_gone():
    subject = reader("token", status=deployed(), deleted=True, destroyOnFinalize=True)
    pod = pod_for(observe(subject, net()))
    assert decide(observe(subject, pod=pod)).action == actions.Connect(pod.agent)


def test_a_workspace_is_not_lent_without_all_its_outputs():
    seen = annotated(observe(reader("id", "absent"), net()), hold_id="1", hold_until=NOW + 9)
    assert "the output absent of net does not exist" in decide(seen).status.hold.error


def test_an_output_overrides_the_full_name_of_its_key():
    subject = reader("id", config={"site:id": 1}, secrets={"site:id": "2"})
    assert select_request(decide(loaded(observe(subject, net()))).action).config[-1].key == "id"


def test_a_changed_secret_output_voids_an_approval():
    def salt(other):
        seen = after(loaded(observe(reader("token", approval="Always"), other)), StackSelected())
        return decide(seen).action.plan_salt

    assert salt(net()) != salt(net(IN_SECRET | {"digests": {"token": "two"}}))


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"stack": "other/net", "output": "id"}, "spec.configFrom.a.stack is not the name of"),
        ({"stack": "net", "output": "my id"}, "spec.configFrom.a.output may have letters"),
        ({"stack": "net", "output": "id", "stak": 1}, 'did you mean "stack"?'),
        (None, "spec.configFrom.a is missing or malformed"),
    ],
)
def test_a_malformed_entry_is_named(entry, problem):
    assert problem in shown(decide(observe(stack(configFrom={"a": entry}))))[2]


def digests(values, key=b"key"):
    shown_as = dict.fromkeys(values, "[secret]") | {"plain": 1, "url-[secret]": "[secret]"}
    values = values | {"plain": b"1", "url-hunter22": b"1"}
    report = RunReport("up", RunState.SUCCEEDED, status_outputs=shown_as, json_outputs=values)
    return outputs.secret_digests(stack(), report, key)


def test_the_hash_of_a_secret_output_needs_the_key_and_does_not_show_equal_values():
    hashed = digests({"a": b"1", "b": b"1"})
    assert hashed.keys() == {"a", "b"}
    assert len({*hashed.values(), digests({"a": b"2"})["a"], digests({"a": b"1"}, b"2")["a"]}) == 4


def test_the_hashes_are_bounded():
    assert len(digests({f"{number:016}": b"1" for number in range(1000)})) == 256
