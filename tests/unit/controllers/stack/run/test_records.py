"""Which records of runs are kept."""

import pytest

from controllers.api.reasons import Reason
from controllers.api.stack import CurrentUpdate
from controllers.api.stack_run import LISTS_RESOURCES, PLAN_ID, RUN_STATE, RUN_TYPE
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import Failure, RunReport, RunState
from controllers.stack.rules.kinds import UP
from controllers.stack.run.records import MAX_RECORD_BYTES, Records, manifest_of, outdated
from kube.codec import compact_json
from kube.errors import Conflict
from tests.support.observations import details_of, stack


def kept(*runs):
    """Each run is its type, and then perhaps "failed" or "lists". The oldest comes first."""
    records = []
    for number, run in enumerate(runs):
        labels = {RUN_TYPE: run.split()[0], RUN_STATE: "failed" if "failed" in run else "succeeded"}
        labels |= {LISTS_RESOURCES: "true"} if "lists" in run else {}
        records.append({"resourceVersion": str(number), "labels": labels})
    gone = list(outdated(records))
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
    await Records(store).create(stack(), succeeded)
    store.stack_version += has_written_status
    lost = succeeded._replace(failure=Failure(Reason.POD_LOST, "the pod was deleted"))
    await Records(store).create(stack(), lost)
    assert store["up-1"]["state"] == state


def test_the_approved_plan_outlasts_later_plans():
    def plan(number):
        labels = {RUN_TYPE: "plan", RUN_STATE: "succeeded", PLAN_ID: f"p{number}"}
        return {"resourceVersion": str(number), "labels": labels}

    assert list(outdated([plan(number) for number in range(5)], "p0")) == [plan(1)]
