"""When a preview starts, goes on, is planned again and is deleted."""

from dataclasses import replace

import pytest

from controllers.api.stack import Hold
from controllers.stack.rules.previews.basis import basis_of
from controllers.stack.rules.previews.decide import (
    LIFETIME_SECONDS,
    AttemptState,
    PreviewObservation,
    Step,
    decide_preview,
)
from tests.support.observations import NOW, deployed, stack, stack_preview

FORGE = {"sameCredentials": True, "forge": "Gitea", "token": {"name": "forge", "key": "k"}}
SPEC = {"projectRepo": "https://git.example.com/a/b", "branch": "main", "pullRequests": FORGE}
STACK = stack(status=deployed(pathsDigest="files"), **SPEC)
BASIS = basis_of(STACK, {})
DONE = {"observedGeneration": 1, "state": "Succeeded", "basis": BASIS, "commit": "a" * 40}
HELD = STACK.with_status(replace(STACK.status, hold=Hold(id="h"), state_changes=1))


def decision(preview, owner=STACK, **changes):
    seen = PreviewObservation(
        preview=preview,
        stacks={owner.key: owner} if owner else {},
        attempt=None,
        has_turn=True,
        runs_are_queued=False,
        is_in_the_way=False,
        now=NOW,
    )
    return decide_preview(seen._replace(**changes))


def with_status(**changes):
    return STACK.with_status(replace(STACK.status, **changes))


def test_a_preview_starts_when_nothing_is_before_it():
    assert decision(stack_preview()).step is Step.START


@pytest.mark.parametrize(
    "changes",
    [
        {"has_turn": False},
        {"runs_are_queued": True},
        {"is_in_the_way": True},
        {"owner": HELD},
        {"owner": stack(status=deployed(), suspend=True, **SPEC)},
    ],
)
def test_a_preview_waits_behind_all_else(changes):
    step, status = decision(stack_preview(), **changes)
    assert (step is Step.START, status.state) == (False, "Waiting")


@pytest.mark.parametrize("field", ["state_changes", "approvals_used", "plans_rejected"])
def test_a_pull_requests_plan_is_made_again_when_its_id_may_change(field):
    step, status = decision(stack_preview(DONE, pullRequest=1), with_status(**{field: 1}))
    assert (step, status.plan) == (Step.START, None)


def test_a_commit_outside_the_stacks_files_keeps_the_plan():
    moved = replace(STACK.status.last_update, name="up-1", commit="two", seen_commit="three")
    owner = with_status(last_update=moved)
    assert decision(stack_preview(DONE, pullRequest=1), owner) == (Step.REST, None)


def test_a_plan_without_a_pull_request_is_made_once():
    assert decision(stack_preview(DONE), with_status(state_changes=1)) == (Step.REST, None)


def test_a_push_discards_the_plan_even_while_the_stack_is_busy():
    status = decision(stack_preview(DONE, generation=2, pullRequest=1), HELD).status
    assert (status.state, status.commit) == ("Waiting", None)


def test_an_attempt_outlasts_the_stacks_run_unless_that_changes_the_state():
    running = {"attempt": AttemptState(1, BASIS)}
    assert decision(stack_preview(), HELD, **running).step is Step.GO_ON
    assert decision(stack_preview(), STACK, **running).step is Step.GO_ON
    assert decision(stack_preview(), with_status(state_changes=1), **running).step is Step.QUEUE


def test_an_attempt_gives_way_to_a_stacks_pod():
    step, status = decision(stack_preview(), attempt=AttemptState(1, BASIS), is_in_the_way=True)
    assert (step, status.state) == (Step.REST, "Waiting")


def test_a_preview_that_nobody_looks_after_is_deleted():
    later = NOW + LIFETIME_SECONDS
    assert decision(stack_preview(DONE), now=later).step is Step.DELETE
    assert decision(stack_preview(DONE, pullRequest=1), now=later).step is Step.REST
    assert decision(stack_preview(DONE, automatic=True, pullRequest=1), None).step is Step.DELETE
