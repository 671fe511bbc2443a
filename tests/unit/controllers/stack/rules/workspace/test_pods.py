"""When a Stack's pod is created, kept, replaced and deleted."""

from dataclasses import replace

import pytest

from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.model.observation import Capacity
from controllers.stack.model.results import Answer, Denied
from controllers.stack.rules.decide import decide
from kube.objects import timestamp
from tests.support.observations import NOW, SOURCE, after, deployed, observe, pod_for, shown, stack

FIRST = observe(stack())
POD = pod_for(FIRST)
STARTING = replace(POD, address="")
NEXT = SOURCE._replace(url="http://flumi/two.tar.gz", digest="sha256:2", revision="two")
SHORT = Capacity(1, has_turn=False, is_short=True, runs_are_waiting=True)
FAILED = deployed(state="failed", failures=1, nextAttemptTime=timestamp(NOW + 1000))


def with_pod(status=None, *, pod=POD, source=SOURCE, capacity=FIRST.capacity, now=NOW, **fields):
    subject = stack(status=status or deployed(), **fields)
    return observe(subject, pod=pod, source=source, capacity=capacity, now=now)


def test_a_stack_queues_while_all_workspaces_are_taken():
    decision = decide(FIRST._replace(capacity=SHORT))
    assert shown(decision)[2] == "waiting for one of the 1 workspaces to be free"
    assert (decision.action, decision.pod_need) == (None, PodNeed.QUEUED)


@pytest.mark.parametrize(
    "seen",
    [with_pod(source=NEXT), with_pod(generation=2, config={"a": 1})],
    ids=["revision", "config"],
)
def test_a_warm_pod_is_used_again(seen):
    assert decide(seen).action == actions.Connect(POD.agent)


@pytest.mark.parametrize(
    "seen",
    [
        with_pod(request="now"),
        with_pod(generation=2, envs=["more"]),
        with_pod(FAILED, source=NEXT),
        with_pod(source=NEXT, pod=replace(POD, ending="evicted")),
        with_pod(source=NEXT, capacity=SHORT),
        FIRST._replace(pod=replace(STARTING, fetches="an old URL"), source=NEXT),
    ],
    ids=["request", "pod spec", "after a failure", "ended", "others wait", "stale URL"],
)
def test_a_pod_is_replaced_before_the_next_run(seen):
    assert decide(seen).action == actions.DeletePod(POD.uid, POD)
    assert "waiting for the old pod" in shown(decide(after(seen, Answer.DONE)))[2]


@pytest.mark.parametrize(
    ("seen", "need", "recheck"),
    [
        (with_pod(now=NOW + 100), PodNeed.IDLE, 200),
        (with_pod(FAILED, workspaceReclaimPolicy="Delete"), PodNeed.IDLE, 300),
        (with_pod(now=NOW + 10**6, workspaceReclaimPolicy="Retain"), PodNeed.IDLE_RETAINED, None),
        (
            with_pod(
                workspaceReclaimPolicy="Retain",
                capacity=SHORT._replace(unretained_pod_is_idle=True),
            ),
            PodNeed.IDLE_RETAINED,
            None,
        ),
    ],
    ids=["for a while", "Delete after a failure", "Retain", "another gives way first"],
)
def test_an_idle_pod_is_kept(seen, need, recheck):
    decision = decide(seen)
    assert (decision.action, decision.pod_need, decision.recheck) == (None, need, recheck)


@pytest.mark.parametrize(
    "seen",
    [
        with_pod(now=NOW + 300),
        with_pod(workspaceReclaimPolicy="Delete"),
        with_pod(capacity=SHORT),
        with_pod(capacity=SHORT, workspaceReclaimPolicy="Retain"),
    ],
    ids=["idle timeout", "Delete", "others wait", "Retain, but no other can give way"],
)
def test_an_idle_pod_is_deleted(seen):
    assert decide(seen).action == actions.DeletePod(POD.uid, POD)


def test_two_refused_actions_do_not_take_turns():
    seen = after(with_pod(deleted=True, now=NOW + 300), Denied("no delete"))
    decision = decide(seen)
    assert (shown(decision)[1], decision.action, decision.recheck) == ("PermissionDenied", None, 30)
