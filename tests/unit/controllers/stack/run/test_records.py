"""Which records of runs are kept."""

import pytest

from controllers.api.reasons import Reason
from controllers.api.stack import CurrentUpdate
from controllers.api.stack_run import (
    APPROVED_PLAN_ID,
    CHANGED_NOTHING,
    LISTS_RESOURCES,
    OUTLIVES_STACK,
    PLAN_ID,
    PREVIEW_UID,
    PULL_REQUEST,
    RUN_STATE,
    RUN_TYPE,
    STACK_UID,
)
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import Failure, RunReport, RunState
from controllers.stack.rules.kinds import DESTROY, PLAN_DESTROY, PREVIEW, UP
from controllers.stack.run.records import MAX_RECORD_BYTES, Records, manifest_of
from controllers.stack.run.retention import Retention, outdated_previews
from kube.codec import compact_json
from kube.errors import Conflict
from kube.objects import timestamp
from tests.support.observations import details_of, stack

RETENTION = Retention(runs_kept=10, destroy_record_seconds=100)


def kept(*runs):
    """Each run is its type, and perhaps "failed", "lists" or "idle". The oldest comes first."""
    records = []
    for number, run in enumerate(runs):
        labels = {RUN_TYPE: run.split()[0], RUN_STATE: "failed" if "failed" in run else "succeeded"}
        labels |= {LISTS_RESOURCES: "true"} if "lists" in run else {}
        labels |= {CHANGED_NOTHING: "true"} if "idle" in run else {}
        records.append({"resourceVersion": str(number), "labels": labels})
    gone = list(RETENTION.outdated(records))
    return [number for number, record in enumerate(records) if record not in gone]


def test_the_last_failure_outlasts_any_number_of_successes():
    assert kept("up failed", "up failed", *["up"] * 20) == [1, *range(12, 22)]


def test_the_last_list_of_resources_outlasts_any_number_of_failures():
    assert kept("up lists", "up lists", *["up failed"] * 20) == [1, *range(12, 22)]


def test_plans_and_checks_push_out_no_update():
    assert kept("up failed", "up", *["plan"] * 20, *["drift failed"] * 20) == [
        0,
        1,
        19,
        20,
        21,
        39,
        40,
        41,
    ]


def test_a_report_beyond_the_agents_limits_still_gives_a_small_record():
    details = details_of("create")._replace(log=b"x" * MAX_RECORD_BYTES)
    report = RunReport("up-1", RunState.SUCCEEDED, details=details)
    manifest = manifest_of(
        stack(), Ending(UP, CurrentUpdate(name="up-1"), None, report, now=0, random=0)
    )
    assert len(compact_json(manifest)) < 1000
    assert manifest["record"]["omittedSteps"] == 1


class RecordStore(dict):
    stack_version = stack().version

    async def get(self, resource, key):
        return {"metadata": {"resourceVersion": str(self.stack_version)}}

    async def create(self, resource, obj):
        if obj["metadata"]["name"] in self:
            raise Conflict
        self[obj["metadata"]["name"]] = obj["record"]
        return {"metadata": {"resourceVersion": "1"}}

    async def delete(self, resource, key, uid):
        del self[key.name]


@pytest.mark.parametrize(("has_written_status", "state"), [(False, "failed"), (True, "succeeded")])
async def test_a_record_stays_only_if_its_pass_has_written_the_status(has_written_status, state):
    store = RecordStore()
    succeeded = Ending(UP, CurrentUpdate(name="up-1"), None, None, now=0, random=0)
    await Records(store, RETENTION).create(stack(), succeeded)
    store.stack_version += has_written_status
    lost = succeeded._replace(failure=Failure(Reason.POD_LOST, "the pod was deleted"))
    await Records(store, RETENTION).create(stack(), lost)
    assert store["up-1"]["state"] == state


def plan(number):
    labels = {RUN_TYPE: "plan", RUN_STATE: "succeeded", PLAN_ID: f"p{number}"}
    return {"resourceVersion": str(2 * number), "labels": labels}


def test_the_approved_plan_outlasts_later_plans():
    assert list(RETENTION.outdated([plan(number) for number in range(5)], ["p0"])) == [plan(1)]


def test_runs_that_changed_nothing_push_out_no_run_that_did():
    assert kept("up", "up", *["up idle"] * 30) == [0, 1, *range(22, 32)]


def test_an_approved_plan_stays_for_as_long_as_its_run():
    def run(number):
        labels = {RUN_TYPE: "up", RUN_STATE: "succeeded", APPROVED_PLAN_ID: f"p{number}"}
        return {"resourceVersion": str(2 * number + 1), "labels": labels}

    records = [each(number) for number in range(12) for each in (plan, run)]
    assert list(RETENTION.outdated(records)) == [run(1), plan(1), run(0), plan(0)]


def metadata_of(kind, failure=None, report=None):
    ending = Ending(kind, CurrentUpdate(name="run-1"), failure, report, now=0, random=0)
    return manifest_of(stack(), ending)["metadata"]


def report_with(*ops, **fields):
    return RunReport("run-1", RunState.SUCCEEDED, details=details_of(*ops), **fields)


@pytest.mark.parametrize(
    ("metadata", "changed_nothing"),
    [
        (metadata_of(UP, report=report_with("update")), False),
        (metadata_of(UP, report=report_with(was_killed=True)), False),
        (metadata_of(UP, Failure(Reason.POD_LOST, "lost")), False),
        (metadata_of(UP, report=report_with()), True),
        (metadata_of(UP, Failure(Reason.WORKSPACE_FAILED, "no pod")), True),
        (metadata_of(PREVIEW, report=report_with("update")), True),
    ],
)
def test_a_run_counts_as_a_change_unless_it_is_known_to_be_none(metadata, changed_nothing):
    assert (CHANGED_NOTHING in metadata["labels"]) == changed_nothing


@pytest.mark.parametrize(("kind", "outlives"), [(DESTROY, True), (PLAN_DESTROY, True), (UP, False)])
def test_only_a_destroy_and_its_plan_outlive_the_stack(kind, outlives):
    metadata = metadata_of(kind)
    assert (OUTLIVES_STACK in metadata["labels"], not metadata["ownerReferences"]) == (
        outlives,
    ) * 2


def test_a_destroys_record_expires_only_once_its_stack_is_gone():
    def record(uid, created):
        return {"labels": {STACK_UID: uid}, "creationTimestamp": timestamp(created)}

    records = [record("gone", 900), record("gone", 901), record("there", 1)]
    assert RETENTION.expired(records, {"there"}, now=1000) == records[:1]


def test_a_previews_record_stays_while_it_is_current_or_approved():
    def previewed(number, preview, **labels):
        record = plan(number)
        record["labels"] |= {PREVIEW_UID: preview, **labels}
        return record

    of_pull_requests = [previewed(n, f"uid-{n // 2}", **{PULL_REQUEST: "1"}) for n in range(6)]
    by_hand = [previewed(n, f"deleted-{n}") for n in range(10, 22)]
    outdated = outdated_previews(of_pull_requests + by_hand, ["uid-0"], approved=["p2", "p10"])
    assert [each["labels"][PLAN_ID] for each in outdated] == ["p11", "p5", "p4", "p3", "p0"]
