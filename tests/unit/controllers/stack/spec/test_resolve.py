"""One lenient parse gives the values that the rules read, whatever else is wrong with the spec."""

import pytest

from tests.support.observations import stack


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
