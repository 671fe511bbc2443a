"""Histories that the usual seeds do not reach. Playing one raises if it breaks an invariant."""

import pytest

from tests.simulation.history import History, Move
from tests.simulation.moments import PLAN_WAITS, ROUND, RUN_END
from tests.simulation.world import World

_SEED_WITH_WATCHED_SECRET = 3
_POLICIES = {"policyPacks": [{"path": "policy"}]}


def move(verb, subject="", detail="", after="", steps=0):
    return Move(steps, 0, verb, subject, detail, after)


def play(*moves, seed=0):
    World(History(seed, max_workspaces=1, moves=moves)).play()


def test_adopt_anyway_ends_the_wait_of_a_stack_with_policies():
    play(
        move("publish", detail="0-works"),
        move("deploy with the CLI to", "a"),
        move("create", "a", _POLICIES),
        move("adopt anyway", "a", after=PLAN_WAITS),
    )


def test_a_plan_for_policies_alone_is_not_unplannable_after_a_round():
    play(
        move("publish", detail="1-random"),
        move("create", "a", _POLICIES | {"approval": "Destructive"}),
        move("change the approval of", "a", "Never", after=ROUND),
    )


def test_a_restored_stack_notices_an_edit_that_its_status_has_not_seen():
    play(
        move("publish", detail="1-works"),
        move("create", "a", {"approval": "Always"}),
        move("edit", "a", {"config": {"n": 1}}, after=PLAN_WAITS),
        move("restore", "a", "with its status"),
    )


@pytest.mark.parametrize("steps", range(6))
def test_a_dependent_goes_on_when_a_change_to_its_prerequisites_input_is_undone_at_once(steps):
    play(
        move("publish", detail="1-works"),
        move("create", "b", {"envSecrets": ["cloud"]}),
        move("create", "c", {"prerequisites": [{"name": "b"}]}),
        move("rotate the Secret", after=RUN_END, steps=steps),
        move("label or unlabel the Secret"),
        seed=_SEED_WITH_WATCHED_SECRET,
    )
