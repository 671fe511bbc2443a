"""The table of kinds is complete, and a kind that is not in it stalls the Stack."""

from dataclasses import replace

import pytest

from controllers.stack.model import actions
from controllers.stack.model.results import RunReport, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.rules.kinds import KINDS, plan_for
from tests.support.observations import (
    after,
    annotated,
    deployed,
    edited,
    observe,
    shown,
    stack,
    started,
)


@pytest.mark.parametrize("kind", [k for k in KINDS if k.changes_state], ids=lambda k: k.name)
def test_a_kind_that_changes_the_state_can_be_planned_without_changing_it(kind):
    plan = plan_for(kind)
    assert (plan.changes_state, plan.tears_down) == (False, kind.tears_down)


def test_a_run_of_an_unknown_kind_is_followed_to_its_end_and_deploys_nothing():
    seen = started(observe(stack(writeOutputsToSecret={"name": "a"})), RunState.RUNNING)
    run = replace(seen.stack.status.current_update, type="import")
    seen = seen.with_status(replace(seen.stack.status, current_update=run))
    assert isinstance(decide(seen).action, actions.WaitForRun)

    ended = after(after(seen, RunReport(run.name, RunState.SUCCEEDED, status_outputs={"a": 1})))
    status = ended.stack.status
    assert (status.last_update.type, status.outputs, status.deployed_by) == ("import", None, None)
    assert shown(decide(ended))[:2] == ("Stalled", "RunTypeUnknown")


@pytest.mark.parametrize("state", ["succeeded", "failed"])
def test_after_an_unknown_kind_only_a_new_input_starts_a_run(state):
    seen = observe(stack(status=deployed(type="import", state=state)))
    stalled = decide(seen)
    assert (shown(stalled)[1], stalled.action) == ("RunTypeUnknown", None)
    assert 'has the type "import"' in shown(stalled)[2]
    assert isinstance(decide(annotated(seen, reconcile_request="now")).action, actions.CreatePod)


def test_an_unknown_kind_does_not_count_as_a_destroy():
    seen = observe(stack(status=deployed(type="import"), destroyOnFinalize=True))
    assert isinstance(decide(edited(seen, deleted=True)).action, actions.CreatePod)


def test_another_operators_update_has_no_type_and_is_an_update():
    assert shown(decide(observe(stack(status=deployed(type=None)))))[1] == "ProcessingCompleted"
