"""What a Stack reports while the cluster has yet to admit, start or end its pod."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.model.observation import Capacity
from controllers.stack.model.results import Answer, Failure, NotAdmittedYet
from controllers.stack.rules.decide import decide
from tests.support.observations import NOW, after, deployed, observe, pod_for, shown, stack

FIRST = observe(stack())
POD = pod_for(FIRST)
STARTING = replace(POD, address="")
UNPULLED = replace(STARTING, obstacle="ErrImagePull")
SHORT = Capacity(1, has_turn=False, is_short=True)


def test_a_pod_that_is_refused_stalls_the_stack():
    decision = decide(after(FIRST, Failure(Reason.WORKSPACE_FAILED, "forbidden")))
    assert shown(decision)[:2] == ("Stalled", "WorkspaceFailed")
    assert decision.status.last_update.message == "forbidden"


def test_a_stack_waits_for_room_in_a_quota_without_a_slot_or_a_failure():
    refused = after(FIRST, NotAdmittedYet("exceeded quota: team"))
    decision = decide(refused)
    assert shown(decision)[:2] == ("Reconciling", "StackProcessing")
    assert shown(decision)[2].endswith("exceeded quota: team")
    assert (decision.status.last_update, decision.pod_need) == (None, PodNeed.NOT_NEEDED)
    assert (decision.action, decision.recheck) == (None, 10)
    assert isinstance(decide(after(refused)).action, actions.CreatePod)


@pytest.mark.parametrize("age", [0, 599])
def test_a_pod_that_cannot_start_yet_does_not_stall_its_stack(age):
    decision = decide(FIRST._replace(pod=UNPULLED, now=NOW + age))
    message = f"pod {POD.key.name} cannot start yet: ErrImagePull"
    assert shown(decision) == ("Reconciling", "StackProcessing", message)
    assert (decision.status.last_update, decision.recheck) == (None, min(15, 600 - age))


def test_after_the_deadline_the_stack_stays_stalled_while_its_next_pod_cannot_start():
    failed = after(FIRST._replace(pod=UNPULLED, now=NOW + 600), Answer.DONE)
    again = replace(UNPULLED, uid="pod-2", created_at=NOW + 700)
    assert shown(decide(failed._replace(pod=again, now=NOW + 700)))[:2] == (
        "Stalled",
        "WorkspaceFailed",
    )


def test_an_image_name_that_can_never_be_pulled_stalls_at_once():
    pod = replace(STARTING, obstacle="container pulumi: InvalidImageName: must be lowercase")
    assert shown(decide(FIRST._replace(pod=pod)))[:2] == ("Stalled", "WorkspaceFailed")


def test_a_pod_that_is_evicted_before_it_starts_is_retried_without_a_stall():
    pod = replace(STARTING, ending="Evicted: low on memory", was_disrupted=True)
    decision = decide(FIRST._replace(pod=pod))
    assert shown(decision)[:2] == ("Reconciling", "RetryingAfterFailure")
    assert decision.status.last_update.reason == "PodLost"


def test_a_stack_that_keeps_giving_way_stalls_at_the_eighth_time():
    seen, reasons = FIRST._replace(capacity=SHORT), []
    for attempt in range(9):
        pod = replace(UNPULLED, uid=f"pod-{attempt}", created_at=NOW + attempt * 10**4)
        seen = after(seen._replace(pod=pod, now=pod.created_at + 15), Answer.DONE)
        reasons.append(seen.stack.status.conditions[-1].reason)
    assert reasons == ["RetryingAfterFailure"] * 7 + ["WorkspaceFailed"] * 2


def test_a_quota_that_stays_full_stalls_the_stack_but_is_still_tried():
    refused = after(FIRST, NotAdmittedYet("exceeded quota: team", seconds=600))
    assert (shown(decide(refused))[:2], decide(refused).recheck) == (
        ("Stalled", "WorkspaceFailed"),
        10,
    )
    assert isinstance(decide(after(refused)).action, actions.CreatePod)


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_warm_pod_that_does_not_answer_is_no_failure_of_the_stack(is_silent):
    pod = replace(POD, node="n1", node_is_silent=is_silent)
    seen = observe(stack(status=deployed(), generation=2), pod=pod, now=NOW + 700)
    decision = decide(after(seen, Answer.NO_REPLY))
    assert (shown(decision)[0], decision.status.last_update.state) == ("Reconciling", "succeeded")
    assert isinstance(decision.action, actions.DeletePod) != is_silent
    assert ("node n1, which does not answer" in shown(decision)[2]) == is_silent


@pytest.mark.parametrize(
    ("age", "is_scheduled", "gives_way"), [(15, True, True), (14, True, False), (15, False, False)]
)
def test_a_pod_that_its_node_cannot_start_gives_way_to_waiting_stacks(age, is_scheduled, gives_way):
    pod = replace(STARTING, obstacle="it cannot", is_scheduled=is_scheduled)
    decision = decide(FIRST._replace(pod=pod, capacity=SHORT, now=NOW + age))
    assert isinstance(decision.action, actions.DeletePod) == gives_way
    assert bool(decision.status.last_update) == gives_way


def test_a_pod_that_is_not_ready_in_ten_minutes_fails_the_attempt_and_is_deleted():
    decision = decide(FIRST._replace(pod=STARTING, now=NOW + 600))
    assert "was not ready in 600 s" in decision.status.last_update.message
    assert isinstance(decision.action, actions.DeletePod)


@pytest.mark.parametrize(
    ("pod", "words"),
    [
        (replace(STARTING, ending="status 1"), "status 1"),
        (replace(POD, certificate=""), "certificate"),
    ],
)
def test_a_new_pod_that_is_of_no_use_fails_the_attempt(pod, words):
    last = decide(FIRST._replace(pod=pod)).status.last_update
    assert (last.reason, last.pod_uid, words in last.message) == ("WorkspaceFailed", pod.uid, True)


def test_an_agent_that_cannot_be_reached_is_tried_again():
    decision = decide(after(FIRST._replace(pod=POD), Answer.NO_REPLY))
    assert (shown(decision)[2].startswith("connecting to pod"), decision.recheck) == (True, 0)


@pytest.mark.parametrize(("running_for", "has_hint"), [(59, False), (60, True)])
def test_a_network_policy_is_suspected_only_once_the_agent_has_had_time(running_for, has_hint):
    seen = FIRST._replace(pod=replace(POD, started_at=NOW + 100), now=NOW + 100 + running_for)
    assert ("network policy" in shown(decide(after(seen, Answer.NO_REPLY)))[2]) == has_hint


@pytest.mark.parametrize(
    ("changes", "is_stalled"),
    [
        ({"grace_ends_at": NOW - 59}, False),
        ({"grace_ends_at": NOW - 60}, True),
        ({"grace_ends_at": NOW + 600, "node_is_silent": True}, True),
        ({"grace_ends_at": NOW - 60, "ending": "it has ended"}, False),
    ],
)
def test_an_old_pod_whose_node_does_not_end_it_stalls_with_the_command(changes, is_stalled):
    decision = decide(FIRST._replace(pod=replace(POD, deleting=True, node="n1", **changes)))
    _, reason, message = shown(decision)
    assert reason == ("PodUnreachable" if is_stalled else "StackProcessing")
    command = f"`kubectl delete pod {POD.key.name} --namespace ns --force`"
    assert ("node n1" in message and command in message) == is_stalled


def test_the_stack_looks_again_when_its_old_pod_is_overdue():
    pod = replace(POD, deleting=True, grace_ends_at=NOW + 600)
    assert decide(FIRST._replace(pod=pod)).recheck == 660


def test_an_attempt_keeps_its_name_until_its_failure_is_written():
    """Each name gets a record, so a name for each refused write would fill the namespace."""
    broken = FIRST._replace(pod=replace(POD, ending="container fetch ended with status 1"))
    names = {decide(broken._replace(random=random)).ended.attempt.name for random in (0.1, 0.7)}
    assert len(names) == 1

    again = after(broken)._replace(now=NOW + 60, pod=replace(broken.pod, uid="pod-2"))
    assert decide(again).ended.attempt.name not in names
