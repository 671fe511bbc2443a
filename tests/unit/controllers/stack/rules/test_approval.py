"""Which plans wait, and what ends the wait."""

from dataclasses import replace

import pytest

from controllers.api.reasons import MAX_ROUNDS, Reason
from controllers.api.stack import status_as_json
from controllers.api.stack_spec import PolicyPack
from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.model.results import Failure, PathsHashed, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.run.requests import start_request
from kube.codec import compact_json
from tests.support.observations import (
    NOW,
    SETTINGS,
    SOURCE,
    after,
    annotated,
    cold,
    deployed,
    edited,
    observe,
    selected,
    shown,
    stack,
    started,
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


@pytest.mark.parametrize("same_files", [{"paths": PathsHashed("same")}, {"git_tree": "same"}])
def test_another_commit_with_the_same_files_keeps_the_id(same_files):
    seen = observe(stack(approval="Always"))
    other = seen._replace(source=SOURCE._replace(revision="two", digest="sha256:2"))
    salts = {decide(selected(each, **same_files)).action.plan_salt for each in (seen, other)}
    assert len(salts) == 1


def stopped_at(seen, step):
    """Plan the update that is due, and let it stop at that step."""
    refusal = Failure(Reason.OUTSIDE_PLAN, f"{step} is not allowed by the plan")
    planned = cold(succeeded(cold(seen), "create", plan_id="p1"))
    return after(started(planned, RunState.FAILED, failure=refusal))


def test_a_step_outside_the_plan_is_no_failure_and_is_planned_at_once():
    seen = stopped_at(observe(stack(approval="Destructive")), "create")
    status = seen.stack.status
    assert (status.last_update, status.history[0].state, status.rounds.count) == (
        None,
        "stopped",
        1,
    )
    assert next_request(cold(seen)).WhichOneof("operation") == "preview"


def test_a_half_done_update_stays_due_when_its_inputs_go_back():
    seen = observe(stack(approval="Destructive", status=deployed()))
    newer = seen._replace(source=SOURCE._replace(revision="two"))
    back = cold(stopped_at(newer, "create"))._replace(source=SOURCE)
    assert next_request(back).WhichOneof("operation") == "preview"


@pytest.mark.parametrize("steps", [["same", "same"], range(MAX_ROUNDS)])
def test_rounds_that_lead_nowhere_stall_with_the_way_out(steps):
    seen = observe(stack(approval="Destructive"))
    for step in steps:
        assert seen.stack.status.last_update is None
        seen = stopped_at(seen, step)
    kind, reason, message = shown(decide(seen))
    assert (kind, reason) == ("Stalled", "Unplannable")
    assert message.endswith("set spec.approval to Never")


def adopting(**fields):
    return cold(after(selected(observe(stack(**fields)), resource_count=1)))


@pytest.mark.parametrize(("op", "waits"), [("update", False), ("replace", True), ("delete", True)])
def test_a_first_update_of_unmarked_resources_waits_only_if_it_is_destructive(op, waits):
    seen = succeeded(adopting(), op, plan_id="p1")
    assert bool(seen.stack.status.plan.needs_approval) == waits
    assert waits or next_request(seen).plan_id == "p1"


@pytest.mark.parametrize(("fields", "goes_on"), [({}, False), ({"targets": ["urn:a"]}, True)])
def test_only_an_update_of_all_resources_ends_an_adoption(fields, goes_on):
    planned = succeeded(adopting(**fields), "update", plan_id="p1")
    status = succeeded(planned, "update").stack.status
    assert (status.last_update.state, bool(status.adopting)) == ("succeeded", goes_on)


def test_an_adoption_can_be_lifted():
    request = next_request(annotated(adopting(), adopt_anyway=True))
    assert (request.WhichOneof("operation"), request.plan_id) == ("up", "")


def test_a_plan_from_while_an_adoption_was_lifted_does_not_run_once_it_is_back():
    lifted = annotated(adopting(policyPacks=[{"path": "own"}]), adopt_anyway=True)
    unguarded = succeeded(lifted, "delete", plan_id="p1")
    assert next_request(unguarded).WhichOneof("operation") == "up"
    guarded = annotated(unguarded, adopt_anyway=False)
    assert next_request(guarded).WhichOneof("operation") == "preview"
    assert shown(decide(succeeded(guarded, "delete", plan_id="p2")))[1] == "AwaitingApproval"


def test_a_plan_is_void_if_its_guard_arrives_while_it_is_made():
    lifted = annotated(adopting(policyPacks=[{"path": "own"}]), adopt_anyway=True)
    ended = started(lifted, RunState.SUCCEEDED, plan_id="p1")
    assert decide(ended).status.plan.id == "p1"
    assert decide(annotated(ended, adopt_anyway=False)).status.plan is None


def test_a_suspended_stack_shows_no_plan_whose_guard_has_gone():
    suspended = after(edited(succeeded(adopting(), "delete", plan_id="p1"), suspend=True))
    assert suspended.stack.status.plan.guard == "Adoption"
    assert decide(annotated(suspended, adopt_anyway=True)).status.plan is None


def test_a_stack_that_is_deleted_while_its_adoption_waits_destroys_nothing():
    waiting = succeeded(adopting(destroyOnFinalize=True), "delete", plan_id="p1")
    assert isinstance(decide(edited(waiting, deleted=True)).action, actions.Release)


def test_policies_get_a_plan_first_and_both_runs_get_the_managers_packs():
    settings = replace(SETTINGS, policy_packs=(PolicyPack(path="/platform"),))
    seen = observe(stack(policyPacks=[{"path": "own", "config": {"all": "advisory"}}]))
    seen = seen._replace(installation=seen.installation._replace(pod_settings=settings))
    preview = next_request(seen).preview
    update = next_request(succeeded(seen, "delete", plan_id="p1"))
    packs = [(pack.name, pack.config_json) for pack in preview.policy_pack]
    assert packs == [("/platform", ""), ("own", '{"all": "advisory"}')]
    assert (update.up.policy_pack, update.plan_id) == (preview.policy_pack, "")
