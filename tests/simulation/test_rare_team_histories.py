"""Histories of a team that have shown a fault. Playing one raises if it breaks an invariant."""

import pytest

from tests.simulation import moments, timetable
from tests.simulation.git_host import MAIN_BRANCH, REPOSITORY
from tests.simulation.history import History, Move
from tests.simulation.situations import Situation
from tests.simulation.world import World

_SEED_WITH_GIT_AND_NAMES = 6
_GIT = {"programRef": None, "projectRepo": REPOSITORY, "branch": MAIN_BRANCH}
_PATHS = {"paths": ["!docs"]}
_APPROVAL = {"approval": "Always"}


def move(verb, subject="", detail="", after="", steps=0):
    return Move(steps, 0, verb, subject, detail, after, moment_of="a")


_THIRD_REVISION = (
    move("publish", detail="3-works", after=moments.PLAN_WAITS),
    move("wait", after=moments.RUN_END),
)
"""While the second revision waits, a rollback to it has changes only after these moves."""


def second_revision_for(spec):
    """Return the moves that deploy the Stack a, and then publish a change."""
    return (
        move("publish", detail="1-works"),
        move("create", "a", spec),
        move("approve the next plan of", "a") if "approval" in spec else move("wait"),
        move("publish", detail="2-works", after=moments.READY),
    )


def situations_in(*moves):
    world = World(History(_SEED_WITH_GIT_AND_NAMES, max_workspaces=2, moves=moves))
    world.play()
    return world.situations


def test_a_rejection_outlasts_a_failed_load_of_a_commit_to_other_files():
    assert Situation.REJECTION_OUTLASTS_FAILURE in situations_in(
        *second_revision_for(_APPROVAL | _PATHS),
        move("reject the plan of", "a", after=moments.PLAN_WAITS),
        move("fail the next load", after=moments.REJECTED),
        move("publish a change to other files", detail=3),
    )


@pytest.mark.parametrize("steps", range(0, 24, 3))
def test_a_rejection_covers_a_commit_to_other_files_that_is_on_its_way(steps):
    assert Situation.REJECTION_OUTLASTS_COMMIT in situations_in(
        *second_revision_for(_APPROVAL | _PATHS),
        move("change the outside value", after=moments.PLAN_WAITS),
        move("publish a change to other files", detail=3),
        move("reject the plan of", "a", after=moments.PLANNING_AGAIN, steps=steps),
    )


def test_the_event_names_the_rejected_plan_although_a_newer_one_arrives():
    assert Situation.REJECTION in situations_in(
        *second_revision_for(_APPROVAL),
        move("publish", detail="3-works", after=moments.PLAN_WAITS),
        move("reject the plan of", "a", after=moments.RUN_END),
    )


def test_dependents_and_drift_checks_go_on_after_a_plan_that_failed_once_is_rejected():
    reached = situations_in(
        *second_revision_for(_APPROVAL),
        move("fail the next load"),
        move("reject the plan of", "a", after=moments.PLAN_WAITS),
        move("tamper with and check", "a", after=moments.REJECTED),
        move("create", "b", {"prerequisites": [{"name": "a"}]}, after=moments.RUN_END),
    )
    assert {Situation.CHECK_AFTER_REJECTION, Situation.DEPENDENT_GOES_ON} <= reached


def test_a_rollback_whose_plan_has_failed_still_needs_approval_when_it_comes_back():
    assert Situation.ROLLBACK in situations_in(
        *second_revision_for(_GIT),
        move("request a rollback of", "a", 3, after=moments.READY),
        move("fail the next run"),
        move("request a rollback of", "a", 4, after=moments.STALL),
        move("put back the former rollback of", "a", after=moments.PLAN_WAITS),
        move("approve the next plan of", "a"),
    )


def test_a_destroy_that_runs_the_program_does_not_wait_as_a_rollback():
    assert Situation.ROLLBACK not in situations_in(
        *second_revision_for(_GIT | {"destroyOnFinalize": True, "runProgram": True}),
        move("request a rollback of", "a", 3, after=moments.READY),
        move("delete", "a", after=moments.PLAN_WAITS),
    )


def test_a_rollback_after_a_failed_load_outlasts_a_commit_to_other_files():
    assert Situation.ROLLBACK_OUTLASTS_COMMIT in situations_in(
        *second_revision_for(_GIT | _PATHS),
        move("fail the next load", after=moments.READY),
        move("request a run of", "a"),
        move("request a rollback of", "a", 3, after=moments.FAILURE),
        move("publish a change to other files", detail=4, after=moments.PLAN_WAITS),
    )


def test_a_stack_that_misses_an_opening_for_its_prerequisite_names_the_window_again():
    """The window opens after the idle pod has gone, since that pod's timer would wake the Stack."""
    assert Situation.WAIT_FOR_WINDOW in situations_in(
        move("publish", detail="1-works"),
        move("create", "b", {}),
        move("create", "a", {"prerequisites": [{"name": "b"}]}),
        move("add a window to", "a", ("Allow", timetable.Span(starts_in=400, seconds=30))),
        move("delete", "b", after=moments.WINDOW_WAITS),
    )


def test_a_waiting_stack_names_a_window_that_begins_meanwhile():
    assert Situation.WAIT_FOR_WINDOW in situations_in(
        move("publish", detail="1-works"),
        move("create", "a", _GIT),
        move("add a window to", "a", ("Allow", timetable.Span(starts_in=100, seconds=30))),
        move("add a window to", "a", ("Deny", timetable.Span(starts_in=20, seconds=40))),
    )


def test_one_approval_serves_for_a_plan_that_was_being_made_during_a_rejection():
    assert Situation.PLAN_AFTER_REJECTION in situations_in(
        *second_revision_for(_APPROVAL),
        move("publish", detail="3-works", after=moments.PLAN_WAITS),
        move("reject the plan of", "a", after=moments.RUN_START),
        move("approve the next plan of", "a", after=moments.PLAN_WAITS),
    )


def test_a_rollback_knows_the_files_of_a_plan_that_a_failure_has_removed():
    assert Situation.ROLLBACK_OUTLASTS_COMMIT in situations_in(
        *second_revision_for(_GIT | _PATHS | _APPROVAL),
        move("fail the next load", after=moments.PLAN_WAITS),
        move("request a run of", "a"),
        move("request a rollback of", "a", 3, after=moments.FAILURE),
        move("publish a change to other files", detail=4, after=moments.PLAN_WAITS),
    )


def test_a_rollback_is_refused_when_its_stack_leaves_git():
    assert Situation.ROLLBACK_REFUSED in situations_in(
        *second_revision_for(_GIT),
        move("request a rollback of", "a", 3, after=moments.READY),
        move("switch the source of", "a", after=moments.PLAN_WAITS),
    )


def test_a_withdrawn_proposal_whose_plan_then_fails_is_no_last_update():
    assert Situation.PROPOSAL_WITHDRAWN in situations_in(
        *second_revision_for(_GIT),
        move("request a rollback of", "a", 3, after=moments.READY),
        move("fail the next run"),
        move("remove the rollback annotation of", "a", after=moments.RUN_START),
    )


def test_rejecting_the_plan_of_a_replaced_proposal_keeps_the_earlier_rejection():
    assert Situation.REJECTED_AGAIN in situations_in(
        *second_revision_for(_GIT | _APPROVAL),
        *_THIRD_REVISION,
        move("reject the plan of", "a", after=moments.PLAN_WAITS),
        move("request a rollback of", "a", 3, after=moments.REJECTED),
        move("request a rollback of", "a", 4, after=moments.PLAN_WAITS),
        move("reject the plan of", "a", after=moments.RUN_START),
        move("remove the rollback annotation of", "a", after=moments.PLAN_WAITS),
    )


@pytest.mark.parametrize("paths", [{}, _PATHS])
def test_a_proposal_ends_when_the_source_goes_back_to_what_is_deployed(paths):
    assert Situation.ROLLBACK_ENDED_BY_COMMIT in situations_in(
        *second_revision_for(_GIT | _APPROVAL | paths),
        *_THIRD_REVISION,
        move("request a rollback of", "a", 4, after=moments.PLAN_WAITS),
        move("wait", after=moments.RUN_END),
        move("publish the deployed revision of", "a", after=moments.PLAN_WAITS),
    )


def test_a_rejection_outlasts_a_rollback_and_its_end():
    reached = situations_in(
        *second_revision_for(_GIT | _APPROVAL),
        move("reject the plan of", "a", after=moments.PLAN_WAITS),
        move("request a rollback of", "a", 3, after=moments.REJECTED),
        move("approve the next plan of", "a"),
        move("end the rollback of", "a", after=moments.READY),
    )
    assert {Situation.REJECTION_OUTLASTS_ROLLBACK, Situation.REJECTED_AGAIN} <= reached


def test_a_conflict_that_only_a_proposal_has_met_goes_with_it():
    assert Situation.PROPOSAL_FAILED in situations_in(
        *second_revision_for(_GIT),
        move("deploy from another cluster over", "a", after=moments.READY),
        move("request a rollback of", "a", 3),
        move("remove the rollback annotation of", "a", after=moments.STALL),
    )


def test_a_dependent_does_not_miss_a_revert_while_its_rejected_prerequisite_stalls():
    assert Situation.ROLLBACK_REFUSED in situations_in(
        *second_revision_for(_APPROVAL),
        move("reject the plan of", "a", after=moments.PLAN_WAITS),
        move("request a rollback of", "a", 3, after=moments.REJECTED),
        move("revert", after=moments.STALL),
        move("add a dependent to", "a"),
        move("let a minute pass"),
        move("revert"),
    )


def test_a_rollback_that_was_replaced_during_its_plan_still_needs_approval():
    assert Situation.ROLLBACK not in situations_in(
        *second_revision_for(_GIT),
        move("request a rollback of", "a", 4, after=moments.READY),
        move("request a rollback of", "a", 6, after=moments.RUN_START),
        move("put back the former rollback of", "a", after=moments.RUN_END),
    )


def test_a_plan_stops_waiting_for_approval_when_the_rejection_before_it_is_lifted():
    assert Situation.REJECTION_AT_WINDOW in situations_in(
        move("freeze all Stacks for good"),
        move("publish", detail="9-works"),
        move("create", "a", {"approval": "Destructive"}),
        move("reject the plan of", "a", after=moments.WINDOW_WAITS),
        move("publish", detail="13-works"),
        move("remove the rejection annotation of", "a", after=moments.PLAN_WAITS),
    )


def test_a_proposal_ends_when_the_source_goes_back_to_the_commit_that_is_undone():
    assert Situation.ROLLBACK_ENDED_BY_TARGET in situations_in(
        *second_revision_for(_GIT),
        move("request a rollback of", "a", 3, after=moments.READY),
        move("approve the next plan of", "a"),
        move("publish", detail="8-empty", after=moments.READY),
        move("request a rollback of", "a", 9, after=moments.STALL),
        move("revert", after=moments.PLAN_WAITS),
    )
