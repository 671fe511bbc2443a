"""When drift checks run, and what follows from them."""

from collections import Counter

import pytest

from controllers.api.locks import Lock
from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.decision import PodNeed
from controllers.stack.model.observation import Capacity
from controllers.stack.model.results import Failure, RunReport, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.run.requests import start_request
from tests.support.observations import (
    NOW,
    after,
    annotated,
    cold,
    deployed,
    edited,
    observe,
    selected,
    shown,
    stack,
    started,
    succeeded,
)

HOURLY = {"interval": "1h"}


def due(**spec):
    return observe(stack(status=deployed(seconds_ago=3601), **{"driftDetection": HOURLY} | spec))


def test_the_checks_of_stacks_that_deployed_together_are_spread_over_the_interval():
    stacks = (stack(f"s{n}", deployed(), driftDetection=HOURLY) for n in range(600))
    quarters = Counter((decide(observe(each)).recheck - 1) // 900 for each in stacks)
    assert sorted(quarters) == [0, 1, 2, 3]
    assert min(quarters.values()) > 100


def test_a_check_only_previews_and_the_stack_stays_ready():
    decision = decide(selected(due()))
    assert start_request(decision.action).WhichOneof("operation") == "preview_refresh"
    assert shown(decision)[:2] == ("Ready", "ProcessingCompleted")


def test_the_next_check_comes_one_interval_later_at_most():
    checked = succeeded(due(), "update")._replace(pod=None)
    assert 0 < decide(checked).recheck <= 3601
    assert decide(checked).action is None


@pytest.mark.parametrize("spec", [{"suspend": True}, {"driftDetection": None}])
def test_no_check_runs_for(spec):
    assert decide(due(**spec)).action is None


def test_a_correction_is_an_update_with_a_refresh():
    checked = succeeded(due(driftDetection=HOURLY | {"correct": True}), "update")
    assert start_request(decide(selected(checked)).action).up.refresh


def test_a_check_queues_behind_runs():
    assert decide(due()._replace(capacity=Capacity(1, False))).pod_need is PodNeed.QUEUED_LAST


def test_a_running_check_gives_way_to_a_run_and_has_not_failed():
    scarce = Capacity(1, False, is_short=True, runs_are_waiting=True)
    running = started(due(), RunState.RUNNING)._replace(capacity=scarce)
    cancel = decide(running).action
    assert isinstance(cancel, actions.CancelRun)
    stopped = after(running, RunReport(cancel.run_name, RunState.CANCELLED))
    assert after(stopped._replace(capacity=Capacity(1))).stack.status.drift is None
    ended = after(stopped)
    assert (ended.stack.status.current_update, ended.stack.status.drift) == (None, None)
    assert isinstance(decide(ended._replace(now=NOW + 1)).action, actions.DeletePod)


@pytest.mark.parametrize("interval", ["59s", "soon", "0"])
def test_an_interval_below_a_minute_is_refused(interval):
    assert "at least 1m" in shown(decide(due(driftDetection={"interval": interval})))[2]


def test_the_lock_of_a_killed_check_is_removed_by_the_next_run():
    killed = Failure(Reason.UPDATE_FAILED, "killed")
    ended = after(started(due(), RunState.FAILED, failure=killed, was_killed=True))
    assert ended.stack.status.dead_lock_holder == "host (pid 7)"


def drifted():
    """Return a Stack without driftDetection, in which a check by hand has found drift."""
    asked = annotated(observe(stack(status=deployed())), drift_request="now")
    return cold(after(succeeded(asked, "update")))


def has_drifted(seen):
    condition = decide(seen).status.condition("Drifted")
    return condition and condition.status


def test_drift_is_reported_until_an_update_has_refreshed_the_state():
    updated = cold(succeeded(edited(drifted(), timeout="1h")))
    assert has_drifted(updated) == "True"
    assert has_drifted(succeeded(edited(updated, refresh=True))) == "False"


def test_drift_is_reported_until_a_check_finds_none():
    assert has_drifted(succeeded(annotated(drifted(), drift_request="again"))) == "False"


def test_a_stack_that_only_previews_now_reports_no_drift():
    assert has_drifted(succeeded(edited(drifted(), preview=True))) is None


@pytest.mark.parametrize(
    ("request_", "cause"), [("", "a drift check is due"), ("now", "a drift check was requested")]
)
def test_a_check_records_whether_it_was_asked_for(request_, cause):
    decision = decide(selected(annotated(due(), drift_request=request_)))
    assert decision.status.current_update.cause == cause


def test_a_person_can_have_the_lock_removed_that_stopped_a_check():
    lock = Lock(user="me", host="ci", pid=9, time="2027-01-01T00:00:00Z")
    conflict = Failure(Reason.UPDATE_CONFLICT, "the stack is locked", locks=(lock,))
    stopped = cold(after(started(due(), RunState.FAILED, failure=conflict)))
    again = annotated(stopped, drift_request="again", dead_locks=(lock.declaration,))
    assert decide(selected(again)).action.dead_lock_holders == "ci (pid 9)"


@pytest.mark.parametrize("runs_program", [True, False])
def test_run_program_covers_checks_and_refreshes(runs_program):
    check = start_request(decide(selected(due(runProgram=runs_program))).action)
    subject = stack(refresh=True, runProgram=runs_program)
    update = start_request(decide(selected(observe(subject))).action)
    assert (check.preview_refresh.run_program, update.up.run_program) == (runs_program,) * 2
