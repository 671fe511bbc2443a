"""What `flumi runs` makes of the records that the rules write."""

import json

from controllers.api.plans import Step
from controllers.api.reasons import Reason
from controllers.stack.model.results import Failure, RunState
from flumi.cluster.records import RecordedRun
from flumi.views.runs import as_json, as_table
from tests.support.observations import (
    annotated,
    deployed,
    details_of,
    observe,
    stack,
    started,
)
from tests.support.stored import record_of

BROKE = Failure(Reason.UPDATE_FAILED, "it broke")


def row_of(ending):
    return as_table([RecordedRun.from_object(record_of(ending))]).splitlines()[1]


def checking(state, **fields):
    return started(
        annotated(observe(stack(status=deployed())), drift_request="now"), state, **fields
    )


def test_a_failed_run_is_listed_with_what_it_did_and_the_step_that_failed():
    done = details_of("create")
    step = Step(op="create", urn="urn:pulumi:dev::app::a:b:C::db", failed=True)
    details = done._replace(steps=(step, *done.steps))
    ending = started(observe(stack()), RunState.FAILED, failure=BROKE, details=details)
    assert "  1 create, failed to create db  " in row_of(ending)
    assert "omittedSteps" not in record_of(ending)["record"]


def test_a_check_by_hand_is_listed_as_findings_and_not_as_an_update():
    row = row_of(checking(RunState.SUCCEEDED, details=details_of("update")))
    assert "  1 changed  " in row
    assert row.endswith("a drift check was requested")


def test_json_has_the_stored_record_without_its_compressed_fields():
    stored = record_of(started(observe(stack()), RunState.SUCCEEDED, details=details_of("create")))
    expected = json.loads(json.dumps(stored["record"])) | {"name": stored["metadata"]["name"]}
    for field in ("log", "resources"):
        expected.pop(field, None)
    assert json.loads(as_json([RecordedRun.from_object(stored)])) == [expected]
    assert expected["steps"]
