"""Named histories of previews. Playing one raises if it breaks an invariant."""

import pytest

from tests.simulation import moments
from tests.simulation.git_host import MAIN_BRANCH, REPOSITORY
from tests.simulation.history import History, Move
from tests.simulation.previews import CREDENTIALS, Proposal
from tests.simulation.situations import Situation
from tests.simulation.world import World

_SEED_WITH_PREVIEWS_GIT_AND_RECORDS = 21
_SEED_WITHOUT_GIT = 59443
"""A history with git ends by annotating each Stack for a poll, which would wake its previews."""
_GIT = {"programRef": None, "projectRepo": REPOSITORY, "branch": MAIN_BRANCH}
_PREVIEWS = {"approval": "Always", "pullRequests": CREDENTIALS["their own credentials"]}


def move(verb, detail="", after="", steps=0):
    return Move(steps, 0, verb, "a", detail, after, moment_of="a")


def preview_of(revision, spec=_GIT):
    """Return the moves that deploy the Stack a, and then preview the revision."""
    return (
        move("publish", "1-works"),
        move("create", _PREVIEWS | spec),
        move("approve the next plan of"),
        move("preview a change to", Proposal(revision), after=moments.READY),
    )


_APPROVE = move("approve the preview of", after=moments.PREVIEWED)
_MERGE = move("merge the preview of", 9, after=moments.APPROVAL_STORED)


def play(*moves, seed=_SEED_WITH_PREVIEWS_GIT_AND_RECORDS):
    world = World(History(seed, max_workspaces=2, moves=moves))
    world.play()
    return world


def outcome_of(world):
    """Return the Stack's state, and the files that are deployed."""
    (stack,) = world.stacks.all()
    return stack.status.state, world.pulumi.stacks["a"].deployed


@pytest.mark.parametrize("spec", [_GIT, {}], ids=["git", "Program"])
def test_a_change_that_is_approved_early_runs_after_its_merge(spec):
    world = play(*preview_of("2-works", spec), _APPROVE, _MERGE)
    assert outcome_of(world) == ("Ready", "2-works")


def test_of_two_early_approvals_only_the_one_that_is_merged_first_serves():
    world = play(
        *preview_of("2-works"),
        move("preview a change to", Proposal("3-works")),
        move("approve the first preview of", after=moments.PREVIEWED),
        move("approve the preview of", after=moments.APPROVAL_STORED),
        move("merge the first preview of", 8, after=moments.APPROVAL_STORED),
        move("merge the preview of", 9, after=moments.READY),
    )
    assert Situation.OLDER_EARLY_APPROVAL_USED in world.situations
    assert outcome_of(world) == ("AwaitingApproval", "2-works")


def test_an_early_approval_stays_withdrawn_without_the_rejection_annotation():
    world = play(
        *preview_of("2-works"),
        _APPROVE,
        move("withdraw the early approval of", after=moments.APPROVAL_STORED),
        move("remove the rejection annotation of", after=moments.APPROVAL_STORED),
        _MERGE,
    )
    assert outcome_of(world) == ("AwaitingApproval", "1-works")


def test_a_value_that_changes_after_an_early_approval_needs_a_new_one():
    world = play(*preview_of("2-works"), _APPROVE, move("change the outside value"), _MERGE)
    assert outcome_of(world) == ("AwaitingApproval", "1-works")


def test_a_preview_of_a_revision_with_another_runtime_gets_an_image_that_has_it():
    world = play(*preview_of("4-works"), _APPROVE, _MERGE)
    assert outcome_of(world) == ("Ready", "4-works")


def test_without_a_forge_a_preview_is_deleted_after_a_day():
    world = play(*preview_of("2-works", spec={}), move("let a day pass"))
    assert not any(preview.pull_request for preview in world.previews.all())


def test_a_merge_whose_name_is_longer_than_a_commit_is_judged_like_any_other():
    world = play(
        *preview_of("12-incomplete"),
        move("publish a change to other files", 15),
        move("merge the preview of", 17, after=moments.APPROVAL_STORED),
    )
    assert outcome_of(world) == ("Stalled", "1-works")


def test_a_preview_notices_that_a_producer_is_gone_although_its_stack_does_not_change():
    """The refused rollback hides the missing producer from the Stack's own status."""
    uses_b = {"configFrom": {"token": {"stack": "b", "output": "token"}}}
    world = play(
        move("publish", "1-works"),
        Move(0, 0, "create", "b", {}),
        move("create", _PREVIEWS | uses_b),
        move("preview a change to", Proposal("2-works"), after=moments.STALL),
        Move(0, 0, "publish", detail="3-works", moment=moments.READY, moment_of="b"),
        Move(0, 0, "request a rollback of", "a", 4, moment=moments.READY, moment_of="b"),
        Move(0, 0, "delete", "b"),
        seed=_SEED_WITHOUT_GIT,
    )
    messages = {preview.status.message for preview in world.previews.all()}
    assert messages == {"the output token of b belongs to a Stack that does not exist"}
