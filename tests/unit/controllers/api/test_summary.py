"""Which word a Stack's status gets, and that Argo CD's health check agrees with it."""

from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from controllers.api.plans import Drift
from controllers.api.reasons import REASONS, Reason
from controllers.api.stack import CurrentUpdate, StackStatus, status_as_json
from controllers.api.summary import StackState, summarize
from kube.conditions import READY, RECONCILING, STALLED, Condition

HEALTH_CHECKS = Path(__file__).parents[4] / "manifests/argocd/health.yaml"
TIME = "2026-01-01T00:00:00Z"
GENERATION = 2
HEALTH = {
    StackState.PENDING: "Progressing",
    StackState.STALLED: "Degraded",
    StackState.SUSPENDED: "Suspended",
    StackState.AWAITING_APPROVAL: "Suspended",
    StackState.AWAITING_WINDOW: "Suspended",
    StackState.REJECTED: "Suspended",
    StackState.DELETING: "Progressing",
    StackState.FAILED: "Progressing",
    StackState.READY: "Healthy",
    StackState.RUNNING: "Progressing",
    StackState.WAITING: "Progressing",
}


def status_with(reason, *, is_running=False):
    """Return a status whose conditions show the reason where the table of reasons puts it."""
    shown_by = REASONS[reason].condition
    if shown_by in (RECONCILING, STALLED):
        conditions = (
            Condition(READY, "False", "NotReady", "not ready", TIME),
            Condition(shown_by, "True", reason.value, "the cause", TIME),
        )
    else:
        is_ready = reason is Reason.PROCESSING_COMPLETED
        conditions = (Condition(READY, str(is_ready), reason.value, "the cause", TIME),)
    run = CurrentUpdate(name="up-1") if is_running else None
    return StackStatus(observed_generation=GENERATION, conditions=conditions, current_update=run)


def summary_of(status, *, generation=GENERATION, is_suspended=False, is_being_deleted=False):
    return summarize(
        status, generation=generation, is_suspended=is_suspended, is_being_deleted=is_being_deleted
    )


@pytest.mark.parametrize(
    ("reason", "is_running", "facts", "expected"),
    [
        (Reason.PROCESSING_COMPLETED, False, {}, "Ready"),
        (Reason.PROCESSING_COMPLETED, True, {}, "Ready"),
        (Reason.PROCESSING_COMPLETED, False, {"is_suspended": True}, "Suspended"),
        (Reason.STACK_PROCESSING, False, {}, "Waiting"),
        (Reason.STACK_PROCESSING, True, {}, "Running"),
        (Reason.STACK_PROCESSING, True, {"is_suspended": True}, "Running"),
        (Reason.STACK_PROCESSING, True, {"is_being_deleted": True}, "Deleting"),
        (Reason.PREREQUISITE_NOT_SATISFIED, False, {}, "Waiting"),
        (Reason.SOURCE_UNREACHABLE, False, {}, "Waiting"),
        (Reason.RETRYING_AFTER_FAILURE, False, {}, "Failed"),
        (Reason.PREVIEW_FAILED, False, {}, "Failed"),
        (Reason.AWAITING_APPROVAL, False, {}, "AwaitingApproval"),
        (Reason.AWAITING_APPROVAL, False, {"is_being_deleted": True}, "AwaitingApproval"),
        (Reason.SUSPENDED, False, {"is_suspended": True, "is_being_deleted": True}, "Suspended"),
        (Reason.SPEC_INVALID, False, {"is_suspended": True}, "Stalled"),
        (Reason.DESTROY_BLOCKED, False, {"is_being_deleted": True}, "Stalled"),
    ],
)
def test_the_state_comes_with_its_root_cause(reason, is_running, facts, expected):
    summary = summary_of(status_with(reason, is_running=is_running), **facts)
    assert (summary.state, summary.reason, summary.message) == (expected, reason, "the cause")


def test_a_status_from_before_the_last_edit_says_nothing_of_the_cause():
    summary = summary_of(status_with(Reason.SPEC_INVALID), generation=3)
    assert summary.state is StackState.PENDING
    assert (summary.reason, summary.message) == ("", "waiting for a manager to see generation 3")


def test_a_stack_that_has_drifted_is_still_ready():
    ready = status_with(Reason.PROCESSING_COMPLETED)
    drifted = summary_of(replace(ready, drift=Drift(time=TIME, counts={"update": 1})))
    assert (drifted.state, drifted.has_drifted) == (StackState.READY, True)
    assert not summary_of(replace(ready, drift=Drift(time=TIME))).has_drifted


@cache
def health_check():
    checks = yaml.safe_load(HEALTH_CHECKS.read_text())["data"]
    return checks["resource.customizations.health.pulumi.com_Stack"]


def health_of(status, *, generation, is_suspended, is_being_deleted):
    obj = {"metadata": {"generation": generation}, "spec": {}, "status": status_as_json(status)}
    if is_suspended:
        obj["spec"]["suspend"] = True
    if is_being_deleted:
        obj["metadata"]["deletionTimestamp"] = TIME
    lua = LuaRuntime()
    lua.execute("string = nil")  # As in Argo CD.
    lua.globals().obj = lua.table_from(obj, recursive=True)
    health = lua.execute(health_check())
    return health.status, health.message


def test_argo_cds_health_check_agrees_for_every_reason_and_every_state():
    statuses = [StackStatus(observed_generation=-1), StackStatus(observed_generation=GENERATION)]
    for reason, is_running in product(Reason, (False, True)):
        statuses.append(status_with(reason, is_running=is_running))

    states_seen = set()
    for status, generation, is_suspended, is_being_deleted in product(
        statuses, (GENERATION, GENERATION + 1), (False, True), (False, True)
    ):
        facts = {
            "generation": generation,
            "is_suspended": is_suspended,
            "is_being_deleted": is_being_deleted,
        }
        summary = summarize(status, **facts)
        message = "Waiting for flumi" if summary.state is StackState.PENDING else summary.message
        assert health_of(status, **facts) == (HEALTH[summary.state], message), (summary, facts)
        states_seen.add(summary.state)
    assert states_seen == set(StackState)
