"""Which Stack gets the next workspace pod."""

import pytest

from controllers.stack.model.decision import PodNeed
from controllers.stack.model.pod import Pod
from controllers.stack.workspace.slots import Slots
from kube.objects import ObjectKey

HOLDER, WAITER = ObjectKey("ns", "holder"), ObjectKey("ns", "waiter")


def pod_of(key, deleting=False, **fields):
    return Pod(key, 1, "uid", key, 0, deleting, "", "", **fields)


def test_a_free_slot_goes_to_the_namespace_with_the_fewest_pods():
    pods = [pod_of(ObjectKey("busy", name)) for name in "ab"]
    slots = Slots(2, pods, lambda key: None)
    queue = [ObjectKey("busy", "c"), ObjectKey("busy", "d"), ObjectKey("quiet", "e")]
    for key in queue:
        slots.note_need(key, PodNeed.QUEUED)
    assert list(filter(slots.has_turn, queue)) == []
    pods.pop()
    assert list(filter(slots.has_turn, queue)) == [queue[2]]
    pods.pop()
    assert list(filter(slots.has_turn, queue)) == [queue[0], queue[2]]


def test_a_pod_that_is_being_created_holds_its_slot():
    slots = Slots(1, [], lambda key: None)
    with slots.creating(HOLDER, HOLDER):
        assert not slots.capacity_for(WAITER).has_turn


def test_the_pod_of_an_earlier_stack_of_the_same_name_holds_a_slot_of_its_own():
    slots = Slots(2, [pod_of(HOLDER)], lambda key: None)
    with slots.creating(HOLDER, ObjectKey("ns", "new-pod")):
        assert not slots.capacity_for(WAITER).has_turn


def test_a_stack_that_starts_to_wait_wakes_the_idle_ones():
    slots = Slots(1, [pod_of(HOLDER)], (woken := []).append)
    slots.note_need(HOLDER, PodNeed.IDLE)
    slots.note_need(WAITER, PodNeed.QUEUED)
    assert (woken, slots.capacity_for(HOLDER).is_short) == ([HOLDER], True)


def test_no_idle_pod_gives_way_for_a_slot_that_is_already_being_freed():
    slots = Slots(2, [pod_of(HOLDER), pod_of(ObjectKey("ns", "other"), True)], lambda key: None)
    slots.note_need(WAITER, PodNeed.QUEUED)
    assert not slots.capacity_for(HOLDER).is_short


def test_a_stack_that_joins_the_queue_does_not_wake_itself():
    slots = Slots(1, [], (woken := []).append)
    slots.note_need(WAITER, PodNeed.QUEUED)
    assert (woken, slots.has_turn(WAITER)) == ([], True)


@pytest.mark.parametrize("fields", [{"ending": "Evicted"}, {"has_owner": False}], ids=str)
def test_a_pod_that_has_ended_or_has_no_owner_holds_no_slot(fields):
    slots = Slots(1, [pod_of(HOLDER, **fields)], lambda key: None)
    slots.note_need(WAITER, PodNeed.QUEUED)
    capacity = slots.capacity_for(WAITER)
    assert (capacity.has_turn, capacity.is_short) == (True, False)


def test_a_drift_check_gets_a_slot_only_after_every_run():
    pods, checker = [pod_of(HOLDER)], ObjectKey("quiet", "checker")
    slots = Slots(1, pods, lambda key: None)
    slots.note_need(checker, PodNeed.QUEUED_LAST)
    assert (slots.capacity_for(HOLDER).is_short, slots.capacity_for(HOLDER).runs_are_waiting) == (
        True,
        False,
    )
    slots.note_need(WAITER, PodNeed.QUEUED)
    assert slots.capacity_for(HOLDER).runs_are_waiting
    pods.pop()
    assert list(filter(slots.has_turn, (checker, WAITER))) == [WAITER]
