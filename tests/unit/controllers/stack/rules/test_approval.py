"""Which plans wait, and what ends the wait."""

import pytest

from controllers.api.stack import status_as_json
from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.rules.decide import decide
from controllers.stack.run.requests import start_request
from kube.codec import compact_json
from tests.support.observations import (
    NOW,
    SOURCE,
    annotated,
    observe,
    selected,
    shown,
    stack,
    succeeded,
)


def planned(rule, *ops):
    return succeeded(observe(stack(approval=rule)), *ops, plan_id="p1")


def next_request(seen):
    return start_request(decide(selected(seen)).action)


def test_a_stack_without_a_rule_makes_no_plan():
    request = next_request(observe(stack()))
    assert (request.WhichOneof("operation"), request.plan_salt, request.plan_id) == ("up", "", "")


@pytest.mark.parametrize(
    ("rule", "ops"), [("Destructive", ("create", "update")), ("Destructive", ()), ("Always", ())]
)
def test_a_harmless_plan_goes_ahead_and_the_update_is_held_to_it(rule, ops):
    request = next_request(planned(rule, *ops))
    assert (request.WhichOneof("operation"), request.plan_id) == ("up", "p1")


@pytest.mark.parametrize(
    ("rule", "op"), [("Destructive", "delete"), ("Destructive", "replace"), ("Always", "create")]
)
def test_a_gated_plan_waits_without_a_stall_and_lets_its_pod_go(rule, op):
    seen = planned(rule, op)
    decision = decide(seen)
    assert shown(decision)[:2] == ("Ready", "AwaitingApproval")
    assert f"plan p1: 1 to {op}" in shown(decision)[2]
    assert (decision.action, decision.pod_need) == (None, PodNeed.IDLE)
    assert isinstance(decide(seen._replace(now=NOW + 300)).action, actions.DeletePod)


def test_an_approved_plan_is_made_again_before_it_is_carried_out():
    approved = annotated(planned("Always", "delete"), approved_plan="p1")
    assert next_request(approved).WhichOneof("operation") == "preview"
    assert next_request(succeeded(approved, "delete", plan_id="p1")).plan_id == "p1"
    changed = decide(succeeded(approved, "delete", "delete", plan_id="p2"))
    assert "plan p2 (the last approval was for another plan)" in shown(changed)[2]


def test_an_approval_that_is_withdrawn_starts_nothing():
    approved = annotated(planned("Always", "delete"), approved_plan="p1")
    confirmed = succeeded(approved, "delete", plan_id="p1")
    assert shown(decide(annotated(confirmed, approved_plan="")))[1] == "AwaitingApproval"


def test_a_plans_id_depends_on_the_spec_the_source_and_the_approvals_used():
    seen = observe(stack(approval="Always"))
    variants = [
        seen,
        observe(stack(approval="Always", generation=2)),
        observe(stack("other", approval="Always")),
        observe(stack(approval="Always", status={"approvalsUsed": 1})),
        seen._replace(source=SOURCE._replace(digest="sha256:2")),
    ]
    assert len({next_request(each).plan_salt for each in variants}) == len(variants)
    requested = observe(stack(approval="Always", request="now"))
    assert next_request(requested).plan_salt == next_request(seen).plan_salt


def test_a_large_plan_says_how_many_steps_the_status_leaves_out():
    plan = status_as_json(planned("Always", *["create"] * 2000).stack.status)["plan"]
    assert (len(plan["steps"]), plan["omittedSteps"], plan["counts"]) == (
        50,
        1950,
        {"create": 2000},
    )
    assert len(compact_json(plan)) < 13 * 2**10
