"""A Stack's status always fits beside its spec."""

from dataclasses import replace

import pytest

from controllers.stack.model import actions
from controllers.stack.model.results import RunState
from controllers.stack.model.spec import MAX_STACK_BYTES
from controllers.stack.rules.decide import decide
from kube.codec import compact_json
from tests.support.observations import deployed, observe, shown, stack, started

HUGE = {"config": {"a": "x" * MAX_STACK_BYTES}}


def test_a_spec_that_leaves_no_room_stalls_and_names_the_limit():
    _, reason, message = shown(decide(observe(stack(**HUGE))))
    assert reason == "SpecInvalid"
    assert f"more than {MAX_STACK_BYTES}" in message


def test_such_a_stack_can_be_deleted_without_a_write_to_its_status():
    decision = decide(observe(stack(status=deployed(), deleted=True, **HUGE)))
    assert isinstance(decision.action, actions.Release)
    assert decision.status is None


@pytest.mark.parametrize(
    ("room", "kept"),
    [
        (2000, {"large": "y" * 1000, "small": 1}),
        (100, {"large": "[too large]", "small": 1}),
        (23, {"large": "[too large]"}),
    ],
)
def test_the_largest_outputs_give_way_first(room, kept):
    seen = observe(replace(stack(), spec=replace(stack().spec, size=MAX_STACK_BYTES - room)))
    ended = started(seen, RunState.SUCCEEDED, status_outputs={"large": "y" * 1000, "small": 1})
    assert decide(ended).status.outputs == kept
    assert len(compact_json(kept)) <= room
