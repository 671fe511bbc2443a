"""The gauges keep the labels that alerts and dashboards rely on, whatever the state's word is."""

import pytest

from controllers.api.reasons import Reason
from controllers.stack.metrics import StackGauges
from controllers.stack.model.results import Failure, RunState
from controllers.stack.workspace.slots import Slots
from tests.support.observations import after, deployed, observe, stack, started, succeeded

BROKE = Failure(Reason.UPDATE_FAILED, "it broke")


@pytest.mark.parametrize(
    ("seen", "state", "label"),
    [
        (after(succeeded(observe(stack()))), "Ready", "Ready"),
        (observe(stack()), None, "Reconciling"),
        (after(observe(stack(prerequisites=[{"name": "absent"}]))), "Waiting", "Reconciling"),
        (after(started(observe(stack()), RunState.RUNNING)), "Running", "Reconciling"),
        (after(started(observe(stack()), RunState.FAILED, failure=BROKE)), "Failed", "Reconciling"),
        (after(observe(stack(misspelt=True))), "Stalled", "Stalled"),
        (after(observe(stack(suspend=True))), "Suspended", "Suspended"),
        (after(observe(stack(status=deployed(), suspend=True))), "Suspended", "Ready"),
        (
            after(succeeded(observe(stack(approval="Always")), "create", plan_id="p1")),
            "AwaitingApproval",
            "AwaitingApproval",
        ),
    ],
)
def test_a_stack_counts_under_one_label(seen, state, label):
    gauges = StackGauges([seen.stack], Slots(1, [], print))
    (by_state,) = (gauge for gauge in gauges.collect() if gauge.name == "flumi_stacks")
    counts = {sample.labels["state"]: sample.value for sample in by_state.samples}
    labels = ("Ready", "Reconciling", "Stalled", "Suspended", "AwaitingApproval")
    labels += ("AwaitingWindow", "Rejected")
    assert counts == dict.fromkeys(labels, 0) | {label: 1}
    assert seen.stack.status.state == state
