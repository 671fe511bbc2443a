"""When a run is due, and how failures are retried."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.results import Failure, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.rules.run.ending import record_end
from kube.objects import epoch_of, timestamp
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    annotated,
    deployed,
    edited,
    loading,
    observe,
    selected,
    shown,
    stack,
    started,
)

NEXT = SOURCE._replace(revision="two")


def failed(failures=1, reason="UpdateFailed", **last):
    last = {"nextAttemptTime": timestamp(NOW + 100), "message": "it broke"} | last
    return deployed(state="failed", reason=reason, failures=failures, **last)


def fail_repeatedly(times, reason=Reason.UPDATE_FAILED, random=0.5, **spec):
    """Return the status after each failure of the same attempt."""
    seen, statuses = observe(stack(**spec), random=random), []
    attempt = decide(selected(seen)).status.current_update
    for _ in range(times):
        status = statuses[-1] if statuses else seen.stack.status
        statuses.append(record_end(seen, status, attempt, Failure(reason, "it broke")).status)
    return statuses


def waits_in(statuses):
    return [epoch_of(status.last_update.next_attempt_time) - NOW for status in statuses]


def test_a_settled_stack_needs_no_write_no_action_and_no_timer():
    settled = after(observe(stack(status=deployed()))).stack
    decision = decide(observe(settled))
    assert (decision.status, decision.action, decision.recheck) == (settled.status, None, None)


@pytest.mark.parametrize(
    ("subject", "source", "why"),
    [
        (stack(), SOURCE, "the Stack is new"),
        (stack(status=deployed(), generation=2), SOURCE, "the Stack was edited"),
        (stack(status=deployed(), request="now"), SOURCE, "a reconciliation was requested"),
        (stack(status=deployed()), NEXT, "the source is at two"),
        (stack(status=failed(9)), NEXT, "the source is at two"),
        (stack(status=failed(nextAttemptTime=timestamp(NOW))), SOURCE, "the last attempt failed"),
    ],
)
def test_each_change_of_the_inputs_makes_a_run_due_at_once(subject, source, why):
    seen = observe(subject, source=source)
    seen = seen._replace(stack=replace(subject, status=without_pod(subject.status)))
    message = shown(decide(loading(seen)))[2].removesuffix(". The last error was: it broke")
    assert message == f"preparing to run, because {why}"


def without_pod(status):
    last = status.last_update
    return replace(status, last_update=last and replace(last, pod_uid=None))


def test_a_retry_waits_for_its_time():
    decision = decide(observe(stack(status=failed())))
    assert (decision.action, decision.recheck) == (None, 100)


def test_the_wait_doubles_up_to_the_cap():
    statuses = fail_repeatedly(9, random=0, retryMaxBackoffDurationSeconds=600)
    assert waits_in(statuses) == [wait + 1 for wait in (5, 10, 20, 40, 80, 160, 320, 600, 600)]


def test_jitter_takes_up_to_a_quarter_off_the_wait():
    statuses = fail_repeatedly(9, random=1, retryMaxBackoffDurationSeconds=600)
    assert waits_in(statuses)[-1] == 450 + 1


@pytest.mark.parametrize(
    ("reason", "longest"),
    [(Reason.UPDATE_CONFLICT, 60), (Reason.IDENTITY_CONFLICT, 300), (Reason.POD_LOST, 86_400)],
)
def test_a_failure_that_others_can_end_is_retried_often(reason, longest):
    assert waits_in(fail_repeatedly(20, reason, random=0))[-1] == longest + 1


@pytest.mark.parametrize("reason", ["IdentityChanged", "EphemeralBackend", "EmptyProgram"])
def test_a_failure_that_only_a_person_can_mend_is_not_retried(reason):
    (status,) = fail_repeatedly(1, Reason(reason))
    decision = decide(observe(replace(stack(), status=status), now=NOW + 10**6))
    assert status.last_update.next_attempt_time is None
    assert (shown(decision)[:2], decision.action) == (("Stalled", reason), None)


def test_the_history_keeps_ten_attempts():
    assert len(fail_repeatedly(15)[-1].history) == 10


def test_a_failure_with_new_inputs_counts_from_one():
    seen = observe(stack(status=failed(9, podUid="old")), source=NEXT)
    broke = Failure(Reason.UPDATE_FAILED, "it broke")
    last = decide(started(seen, RunState.FAILED, failure=broke)).status.last_update
    assert (last.failures, last.last_successful_commit) == (1, "one")


def test_a_success_clears_the_count_of_failures():
    seen = observe(stack(status=failed(9, podUid="old")), source=NEXT)
    last = decide(started(seen, RunState.SUCCEEDED)).status.last_update
    assert (last.failures, last.reason, last.next_attempt_time) == (0, None, None)


@pytest.mark.parametrize(
    ("status", "condition", "reason"),
    [
        (failed(3), "Reconciling", "RetryingAfterFailure"),
        (failed(3, type="preview"), "Reconciling", "PreviewFailed"),
        (failed(4), "Stalled", "UpdateFailed"),
        (failed(3, "PodLost"), "Reconciling", "RetryingAfterFailure"),
        (failed(4, "Timeout"), "Stalled", "UpdateFailed"),
        (failed(1, "UpdateConflict"), "Stalled", "UpdateConflict"),
        (failed(1, "OfALaterVersion"), "Reconciling", "RetryingAfterFailure"),
    ],
)
def test_a_failure_stalls_at_once_or_from_the_fourth_time(status, condition, reason):
    last = status["lastUpdate"]
    message = f"it broke (failure {last['failures']}; next attempt at {last['nextAttemptTime']})"
    if reason == "UpdateConflict":
        message = message.replace(" (", "\nIf the lock's holder is dead, run `flumi unlock` (")
    assert shown(decide(observe(stack(status=status)))) == (condition, reason, message)


def test_a_resync_comes_only_if_the_spec_asks_for_it():
    subject = stack(status=deployed(10**6), resyncFrequencySeconds=100)
    assert decide(observe(subject)).action is None


def test_a_resync_comes_at_most_every_minute():
    subject = stack(status=deployed(), continueResyncOnCommitMatch=True, resyncFrequencySeconds=1)
    assert decide(observe(subject, now=NOW + 59)).recheck == 1
    assert "a resync is due" in shown(decide(loading(observe(subject, now=NOW + 60))))[2]


def test_a_suspended_stack_says_what_is_pending_and_gets_no_pod():
    decision = decide(observe(stack(status=deployed(), generation=2, suspend=True)))
    message = "no run starts until `flumi resume`. An update is due, because the Stack was edited"
    assert (shown(decision), decision.action) == (("Ready", "Suspended", message), None)


def test_edits_during_a_run_make_one_more_run_at_the_latest_inputs():
    seen = started(observe(stack()), RunState.SUCCEEDED)
    seen = edited(edited(seen, refresh=True), timeout="1h")
    seen = after(annotated(seen._replace(source=NEXT), reconcile_request="now"))
    assert isinstance(decide(seen).action, actions.DeletePod)
    seen = after(started(seen._replace(pod=None), RunState.SUCCEEDED)._replace(pod=None))
    last = seen.stack.status.last_update
    assert (last.generation, last.reconcile_request, last.last_successful_commit) == (
        3,
        "now",
        "two",
    )
    assert (len(seen.stack.status.history), decide(seen).action) == (2, None)


PROGRAM_REVISION = f"1@sha256:{'0' * 64}"


@pytest.mark.parametrize(
    ("kind", "revision", "recorded", "runs"),
    [
        ("GitRepository", "one", "sha256:0", True),
        ("OCIRepository", PROGRAM_REVISION, "sha256:0", True),
        ("GitRepository", "one", None, False),
        ("Program", PROGRAM_REVISION, None, False),
        ("ExternalArtifact", PROGRAM_REVISION, None, False),
    ],
)
def test_a_new_digest_starts_a_run_unless_the_revision_covers_the_files(
    kind, revision, recorded, runs
):
    reference = {"sourceRef": {"apiVersion": "example.com/v1", "kind": kind, "name": "app"}}
    spec, source = {"programRef": None, "fluxSource": reference}, SOURCE._replace(revision=revision)
    status = deployed(lastAttemptedCommit=revision, digest=recorded)
    decision = decide(observe(stack(status=status, **spec), source=source))
    first_run = decide(selected(observe(stack(**spec), source=source))).status.current_update
    assert isinstance(decision.action, actions.CreatePod) == runs
    assert (first_run.digest is None) == (kind in ("Program", "ExternalArtifact"))
