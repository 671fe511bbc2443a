"""Histories that the usual seeds do not reach. Playing one raises if it breaks an invariant."""

from tests.simulation.history import History, Move
from tests.simulation.moments import PLAN_WAITS, ROUND
from tests.simulation.world import World

_POLICIES = {"policyPacks": [{"path": "policy"}]}


def move(verb, subject="", detail="", after=""):
    return Move(0, 0, verb, subject, detail, after)


def play(*moves):
    World(History(seed=0, max_workspaces=1, moves=moves)).play()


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
