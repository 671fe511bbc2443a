"""How a run is followed, and what its end records."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.api.stack import OwnedSecret
from controllers.stack.model import actions
from controllers.stack.model.results import Answer, Failure, OutputsWritten, RunReport, RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    NOW,
    after,
    annotated,
    deployed,
    edited,
    observe,
    selected,
    shown,
    stack,
    started,
)

HOLDER = "host (pid 7)"
KILLED = {"failure": Failure(Reason.UPDATE_FAILED, "killed by signal 9"), "was_killed": True}


def after_edit(spec=None, **status):
    return observe(stack(status=deployed() | status, generation=2, **spec or {}))


def in_flight(seen=None):
    """The manager is waiting for the run's end."""
    return after(started(seen or observe(stack()), RunState.RUNNING))


def taken_over():
    return in_flight()._replace(last_action=None)


def test_a_run_in_progress_has_its_lock_holder_in_the_status():
    seen = in_flight()
    assert seen.stack.status.current_update.lock_holder == HOLDER
    assert decide(seen).action == actions.KeepWaiting()


def test_no_edit_replaces_the_pod_during_a_run():
    seen = in_flight()
    seen = annotated(
        seen._replace(stack=replace(seen.stack, generation=2)), reconcile_request="now"
    )
    assert decide(seen).action == actions.KeepWaiting()


def test_a_new_leader_asks_the_agent_about_the_recorded_run():
    seen = taken_over()
    assert decide(seen).action == actions.GetRun(
        seen.pod.agent, seen.stack.status.current_update.name
    )


def test_a_run_that_was_recorded_but_never_started_is_dropped_without_a_failure():
    status = decide(after(taken_over(), Answer.NO_SUCH_RUN)).status
    assert (status.current_update, status.last_update) == (None, None)


def test_a_run_whose_agent_does_not_answer_stays_current():
    decision = decide(after(taken_over(), Answer.NO_REPLY))
    assert "does not answer" in shown(decision)[2]
    assert (bool(decision.status.current_update), decision.recheck) == (True, 1)


@pytest.mark.parametrize(
    ("deleting", "advice"), [(False, "If that lasts, delete the pod"), (True, "being deleted")]
)
def test_a_run_whose_agent_does_not_answer_says_what_to_do(deleting, advice):
    seen = after(taken_over(), Answer.NO_REPLY)
    assert advice in shown(decide(seen._replace(pod=replace(seen.pod, deleting=deleting))))[2]


def test_a_run_on_a_lost_node_stalls_but_stays_current():
    seen = after(taken_over(), Answer.NO_REPLY)
    pod = replace(seen.pod, deleting=True, grace_ends_at=NOW + 600, node_is_silent=True)
    decision = decide(seen._replace(pod=pod))
    assert shown(decision)[:2] == ("Stalled", "PodUnreachable")
    assert (bool(decision.status.current_update), decision.recheck) == (True, 1)


@pytest.mark.parametrize(
    ("spec", "is_kept"),
    [({}, True), ({"generation": 2}, False), ({"request": "now"}, False)],
    ids=["retry", "edit", "request"],
)
def test_the_conditions_keep_the_last_error_during_a_retry(spec, is_kept):
    last = {"state": "failed", "message": "no such bucket", "podUid": "pod-0"}
    failed = deployed(nextAttemptTime="2020-01-01T00:00:00Z", **last)
    status = in_flight(observe(stack(status=failed, **spec))).stack.status
    messages = {condition.message for condition in status.conditions}
    tail = ". The last error was: no such bucket" if is_kept else ""
    assert messages == {f"running {status.current_update.name} of revision one{tail}"}


def test_a_timeout_deletes_the_pod_of_an_agent_that_does_not_answer():
    seen = in_flight(observe(stack(timeout="10s")))._replace(last_action=None, now=NOW + 11)
    seen = after(seen, Answer.NO_REPLY)
    assert decide(seen).action == actions.DeletePod(seen.pod.uid, seen.pod)
    decision = decide(after(seen, Answer.DONE))
    assert (decision.action, bool(decision.status.current_update)) == (None, True)


def test_a_deletion_that_waits_for_a_run_says_how_to_interrupt_it():
    seen = in_flight()
    seen = seen._replace(stack=replace(seen.stack, deleted_at=NOW, generation=2))
    assert "run `flumi cancel`" in shown(decide(seen))[2]


def test_a_run_whose_start_got_no_reply_is_looked_for():
    seen = after(selected(observe(stack())), Answer.NO_REPLY)
    assert isinstance(decide(seen).action, actions.GetRun)


def test_a_run_that_the_agent_refuses_is_a_failure():
    seen = after(selected(observe(stack())), Failure(Reason.UPDATE_FAILED, "refused"))
    status = decide(seen).status
    assert (status.current_update, status.last_update.message) == (None, "refused")


def test_a_success_records_the_outputs_and_changes():
    result = {"status_outputs": {"a": 1}, "changes": {"create": 2}, "permalink": "https://run"}
    seen = after(started(observe(stack()), RunState.SUCCEEDED, **result))
    status = seen.stack.status
    assert (status.outputs, status.history[0].changes) == ({"a": 1}, {"create": 2})
    assert (status.last_update.permalink, status.project_info.name) == ("https://run", "app")
    assert shown(decide(seen)) == ("Ready", "ProcessingCompleted", "deployed revision one")


def test_a_preview_leaves_the_outputs_and_dead_holders_as_they_are():
    seen = after_edit({"preview": True}, outputs={"a": 1}, deadLockHolder=HOLDER)
    status = decide(started(seen, RunState.SUCCEEDED)).status
    assert (status.outputs, status.dead_lock_holder) == ({"a": 1}, HOLDER)


def test_ready_names_outputs_that_are_too_large():
    subject = stack(status=deployed() | {"outputs": {"huge": "[too large]", "small": 1}})
    assert shown(decide(observe(subject)))[2].endswith("too large for the status: huge")


def test_pending_operations_are_kept_and_announced():
    decision = decide(started(after_edit(), RunState.SUCCEEDED, pending_operations=("urn",) * 30))
    assert decision.status.pending_operations == ("urn",) * 20
    assert [event.reason for event in decision.events] == ["PendingOperations", "StackCreated"]


def test_a_clean_success_clears_pending_operations_and_dead_holders():
    seen = after_edit(pendingOperations=["urn"], deadLockHolder=HOLDER)
    status = decide(started(seen, RunState.SUCCEEDED)).status
    assert (status.pending_operations, status.dead_lock_holder) == (None, None)


def test_the_outputs_secret_is_written_before_the_success_is_recorded():
    seen = started(observe(stack(writeOutputsToSecret={"name": "out"})), RunState.SUCCEEDED)
    assert (decide(seen).action.secret_name, decide(seen).status) == ("out", None)
    status = decide(after(seen, OutputsWritten(OwnedSecret("out", "uid")))).status
    assert (status.last_update.state, status.outputs_secret.uid) == ("succeeded", "uid")


def test_an_outputs_secret_that_cannot_be_written_stalls_but_keeps_the_outputs():
    subject = stack(writeOutputsToSecret={"name": "out"})
    seen = started(observe(subject), RunState.SUCCEEDED, status_outputs={"a": 1})
    decision = decide(after(seen, OutputsWritten(None, Failure(Reason.OUTPUTS_NOT_WRITTEN, "no"))))
    assert (shown(decision)[1], decision.status.outputs) == ("OutputsNotWritten", {"a": 1})


def test_an_outputs_secret_that_is_no_longer_wanted_is_deleted():
    seen = started(after_edit(outputsSecret={"name": "out", "uid": "uid"}), RunState.SUCCEEDED)
    action = decide(seen).action
    assert (action.former.name, action.secret_name) == ("out", "")


def test_a_final_report_counts_even_if_the_pod_is_gone_by_then():
    seen = started(observe(stack()), RunState.SUCCEEDED)._replace(pod=None)
    assert decide(seen).status.last_update.state == "succeeded"


def test_a_pod_is_not_reported_as_lost_on_the_word_of_the_cache():
    decision = decide(in_flight()._replace(pod=None))
    assert isinstance(decision.action, actions.ReadPod)
    assert decision.status is None


def test_a_pod_that_was_seen_to_die_makes_its_lock_removable():
    seen = in_flight(after_edit(deadLockHolder="earlier (pid 1)"))
    dead = replace(seen.pod, ending="status 137", agent_is_dead=True, lock_holder="host (pid 8)")
    status = decide(seen._replace(pod=dead, dead_pod=dead)).status
    assert (status.last_update.reason, "status 137" in status.last_update.message) == (
        "PodLost",
        True,
    )
    assert status.dead_lock_holder.splitlines() == ["earlier (pid 1)", HOLDER, "host (pid 8)"]


def test_a_pod_that_vanished_makes_no_lock_removable_even_an_earlier_one():
    seen = in_flight(after_edit(deadLockHolder=HOLDER))._replace(pod=None)
    status = decide(after(seen, Answer.DONE)).status
    assert (status.last_update.reason, status.dead_lock_holder) == ("PodLost", None)


def test_a_killed_pulumi_joins_the_last_twenty_dead_holders():
    seen = after_edit(deadLockHolder="\n".join(map(str, range(20))))
    holders = decide(started(seen, RunState.FAILED, **KILLED)).status.dead_lock_holder
    assert holders.splitlines() == [*map(str, range(1, 20)), HOLDER]


@pytest.mark.parametrize(
    ("state", "failure"),
    [(RunState.FAILED, Failure(Reason.UPDATE_FAILED, "S3 is down")), (RunState.CANCELLED, None)],
)
def test_the_pulumi_of_any_run_that_did_not_succeed_is_a_dead_holder(state, failure):
    assert decide(started(after_edit(), state, failure=failure)).status.dead_lock_holder == HOLDER


@pytest.mark.parametrize(
    ("spec", "reason"), [({}, Reason.UPDATE_CONFLICT), ({"preview": True}, Reason.UPDATE_FAILED)]
)
def test_a_run_that_took_no_lock_pushes_no_dead_holder_off_the_list(spec, reason):
    seen = after_edit(spec, deadLockHolder="earlier (pid 1)")
    status = decide(started(seen, RunState.FAILED, failure=Failure(reason, "no"))).status
    assert status.dead_lock_holder == "earlier (pid 1)"


def test_the_next_run_is_told_of_the_dead_holders():
    assert decide(selected(after_edit(deadLockHolder=HOLDER))).action.dead_lock_holders == HOLDER


@pytest.mark.parametrize(("status", "told"), [(None, HOLDER), (deployed(), "")])
def test_only_a_new_stack_inherits_dead_holders(status, told):
    seen = observe(stack(status=status, generation=2))
    seen = seen._replace(neighbours=seen.neighbours._replace(dead_lock_holders=[HOLDER]))
    decision = decide(selected(seen))
    assert (decision.action.dead_lock_holders, decision.status.dead_lock_holder or "") == (
        told,
        told,
    )


def test_a_run_is_interrupted_once_when_its_timeout_has_passed():
    seen = in_flight(observe(stack(timeout="10s")))
    assert decide(seen).recheck == 11
    overdue = seen._replace(now=NOW + 11)
    assert isinstance(decide(overdue).action, actions.CancelRun)
    assert decide(after(overdue)).action == actions.KeepWaiting()


@pytest.mark.parametrize(
    ("seconds", "reason", "words"),
    [(11, "Timeout", "after the timeout of 10s"), (5, "PodLost", "stopped and saved its state")],
)
def test_an_interrupted_run_says_what_interrupted_it(seconds, reason, words):
    seen = in_flight(observe(stack(timeout="10s")))._replace(now=NOW + seconds)
    report = RunReport(seen.stack.status.current_update.name, RunState.CANCELLED)
    last = decide(after(seen, report)).status.last_update
    assert (last.reason, words in last.message) == (reason, True)


def with_timeout(seen, timeout):
    return edited(seen, timeout=timeout)


@pytest.mark.parametrize("timeout", ["0s", "0", "999ms", "-1s", "soon"])
def test_a_run_goes_on_when_its_timeout_is_edited_to_an_invalid_one(timeout):
    seen = with_timeout(in_flight(), timeout)._replace(now=NOW + 60)
    assert decide(seen).action == actions.KeepWaiting()


def test_a_run_that_is_killed_after_its_timeout_has_timed_out_and_is_a_dead_holder():
    seen = after(in_flight(observe(stack(timeout="10s")))._replace(now=NOW + 11))
    report = RunReport(seen.stack.status.current_update.name, RunState.FAILED, HOLDER, **KILLED)
    status = decide(after(seen, report)).status
    assert (status.last_update.reason, status.dead_lock_holder) == ("Timeout", HOLDER)
    assert status.last_update.message.endswith("timeout of 10s; killed by signal 9")


def test_a_timeout_that_is_raised_too_late_is_not_reported_as_a_lost_pod():
    seen = after(in_flight(observe(stack(timeout="10s")))._replace(now=NOW + 11))
    report = RunReport(seen.stack.status.current_update.name, RunState.CANCELLED)
    assert decide(after(with_timeout(seen, "1h"), report)).status.last_update.reason == "Timeout"


def test_a_run_of_another_operator_is_recorded_as_lost():
    theirs = {"currentUpdate": {"name": "theirs", "generation": 1, "commit": "one"}}
    status = decide(after(observe(stack(status=theirs)), Answer.DONE)).status
    assert (status.last_update.name, status.last_update.reason) == ("theirs", "PodLost")
    assert status.inherited
