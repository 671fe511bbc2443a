"""Which records of runs are kept."""

from controllers.api.stack import CurrentUpdate
from controllers.api.stack_run import LISTS_RESOURCES, RUN_STATE, RUN_TYPE
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import RunReport, RunState
from controllers.stack.rules.kinds import UP
from controllers.stack.run.records import MAX_RECORD_BYTES, manifest_of, outdated
from kube.codec import compact_json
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
