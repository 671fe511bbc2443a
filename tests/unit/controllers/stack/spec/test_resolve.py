"""One lenient parse gives the values that the rules read, whatever else is wrong with the spec."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.stack.rules.decide import decide
from controllers.stack.spec import validation
from tests.support.observations import deployed, observe, shown, stack


def test_a_field_of_the_wrong_type_is_a_problem_and_counts_as_unset():
    spec = stack(writeOutputsToSecret="name", timeout=5, destroyOnFinalize=True).spec
    assert (spec.outputs_secret, spec.timeout_seconds) == ("", None)
    assert (spec.stack_name, spec.destroy_on_finalize) == ("dev", True)
    assert spec.problem == (
        "spec.timeout is missing or malformed; spec.writeOutputsToSecret is missing or malformed"
    )


@pytest.mark.parametrize("name", [None, "", 7])
def test_a_spec_without_a_stack_name_still_has_its_other_values(name):
    spec = stack(stack=name, suspend=True).spec
    assert (spec.stack_name, spec.suspend) == ("", True)
    assert spec.problem == "spec.stack is missing or malformed"


def test_a_problem_does_not_quote_the_value():
    assert "hunter2" not in stack(secrets={"a": ["hunter2"]}).spec.problem


@pytest.mark.parametrize(("override", "runs_program"), [({}, True), ({"runProgram": False}, False)])
def test_the_update_template_overrides_the_spec(override, runs_program):
    spec = stack(runProgram=True, updateTemplate={"spec": override}).spec
    assert spec.always_runs_program == runs_program


def test_a_stack_that_is_both_a_prerequisite_and_a_producer_is_needed_once():
    taken = {"id": {"stack": "b", "output": "id"}, "url": {"stack": "a", "output": "url"}}
    spec = stack(prerequisites=[{"name": "a"}], configFrom=taken).spec
    assert [key.name for key in spec.stacks_needed] == ["a", "b"]


def test_a_malformed_value_costs_no_other_entry_of_its_list():
    entries = [{"name": "a"}, {}, {"name": "b", "requirement": {"succeededWithinDuration": 5}}]
    assert [key.name for key in stack(prerequisites=entries).spec.stacks_needed] == ["a", "b"]


def test_a_deleted_stack_whose_destroy_on_finalize_is_malformed_keeps_its_finalizer():
    decision = decide(observe(stack(status=deployed(), deleted=True, destroyOnFinalize=1.5)))
    assert (shown(decision)[1], decision.action) == ("SpecInvalid", None)


def test_only_the_unknown_keys_that_are_shown_get_a_suggestion(monkeypatch):
    asked = []
    monkeypatch.setattr(validation, "unknown_key", lambda key, *_: asked.append(key) or key)
    problem = stack(**{f"key{number}": 1 for number in range(100)}).spec.problem
    assert problem.split("; ") == asked
    assert len(asked) == 5


def nested(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


SECRET = {"type": "Secret", "secret": {"name": "a", "key": "b"}}
POD = {
    "containers": [{"name": "pulumi", "volumeMounts": [{"name": "a", "mountPath": "/a"}]}],
    "volumes": [{"name": "a", "secret": {"secretName": "a"}}],
}
WHOLE = {
    "programRef": None,
    "prerequisites": [{"name": "a", "requirement": {"succeededWithinDuration": "1h"}}],
    "configFrom": {"a": {"stack": "a", "output": "b"}},
    "secretsRef": {"a": SECRET},
    "gitAuth": {"basicAuth": {"userName": SECRET, "password": SECRET}},
    "driftDetection": {"interval": "1h"},
    "workspaceTemplate": {"spec": {"env": [{"name": "A"}], "podTemplate": {"spec": POD}}},
}


def places_in(node, above=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*above, key)
        if isinstance(value, dict | list):
            yield from places_in(value, (*above, key))


def with_value(node, place, value):
    copy = node.copy()
    copy[place[0]] = with_value(node[place[0]], place[1:], value) if place[1:] else value
    return copy


@pytest.mark.parametrize(
    "place", list(places_in(WHOLE)), ids=lambda place: ".".join(map(str, place))
)
def test_a_value_that_is_too_deep_is_a_problem_wherever_it_is(place):
    spec = stack(**with_value(WHOLE, place, nested(1000))).spec
    assert (spec.problem, spec.stack_name) == ("spec is nested too deeply", "dev")


@given(st.sampled_from(list(places_in(WHOLE))), st.sampled_from([None, 1.5, "", {}, [], [{}]]))
def test_no_value_keeps_the_rest_of_the_spec_from_being_read(place, junk):
    spec = stack(suspend=True, **with_value(WHOLE, place, junk)).spec
    assert (spec.stack_name, spec.suspend) == ("dev", True)
