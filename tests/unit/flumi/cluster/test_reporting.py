"""What `flumi runs`, `drift` and `wait` make of the statuses and records that the rules write."""

import asyncio

import pytest

from controllers.api.plans import Step
from controllers.api.reasons import Reason
from controllers.stack.model.results import Failure, RunState
from controllers.stack.model.source import GIT, NotListed, Source, unavailable
from controllers.stack.rules.decide import decide
from controllers.stack.run.records import manifest_of
from flumi.cluster import changes
from flumi.cluster.outcome import wait_for_outcome
from flumi.cluster.revisions import lag_behind_source
from flumi.errors import FlumiError
from flumi.views import listing
from kube.errors import Forbidden
from tests.support.observations import (
    after,
    annotated,
    cold,
    deployed,
    details_of,
    edited,
    observe,
    stack,
    started,
    succeeded,
)
from tests.support.stored import Replay, as_object

BROKE = Failure(Reason.UPDATE_FAILED, "it broke")
FROM_GIT = {"projectRepo": "https://git.example.com/a", "branch": "main", "programRef": None}


def record_of(ending):
    manifest = manifest_of(ending.stack, decide(ending).ended)
    return manifest | {"metadata": manifest["metadata"] | {"resourceVersion": "1"}}


def row_of(ending):
    record = record_of(ending)
    return listing.table_of_runs([record["metadata"] | record["record"]]).splitlines()[1]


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


def drift_after_an_update(ending, records):
    updated = succeeded(edited(cold(after(ending)), timeout="1h"))
    return asyncio.run(changes.of_drift(Replay([], records), as_object(updated.stack)))


def test_a_check_that_an_update_has_overtaken_is_read_from_its_record():
    ending = checking(RunState.SUCCEEDED)
    found = drift_after_an_update(ending, [record_of(ending)])
    assert changes.shown(found, "text").endswith(": no drift.")


def test_a_failed_check_that_an_update_has_overtaken_does_not_read_as_no_drift():
    ending = checking(RunState.FAILED, failure=BROKE)
    with pytest.raises(FlumiError, match="failed: it broke"):
        drift_after_an_update(ending, [record_of(ending)])


def test_an_overtaken_check_without_a_record_says_so():
    with pytest.raises(FlumiError, match="check again"):
        drift_after_an_update(checking(RunState.SUCCEEDED), [])


def at_commit(seen, digit):
    return seen._replace(source=Source(FROM_GIT["projectRepo"], "", digit * 40, GIT))


def waited_for(client, obj):
    async def wait():
        requested, lag = await lag_behind_source(client, obj)
        return await wait_for_outcome(client, requested, print, lag)

    return asyncio.run(wait())["status"]["lastUpdate"]["lastSuccessfulCommit"]


@pytest.mark.parametrize("branch_was_missing", [False, True])
def test_a_wait_after_a_push_is_for_the_pushed_commit(branch_was_missing):
    before = cold(after(succeeded(at_commit(observe(stack(**FROM_GIT)), "a"))))
    if branch_was_missing:
        before = after(before._replace(source=unavailable("it has no such branch")))
    polling = after(annotated(before, poll_request="now")._replace(source=NotListed()))
    pushed = after(succeeded(at_commit(polling, "b")))
    client = Replay(as_object(seen.stack) for seen in (polling, polling, pushed))
    assert waited_for(client, as_object(before.stack)) == "b" * 40
    assert [list(patch) for patch in client.patches] == [["reconcile.fluxcd.io/requestedAt"]]


def test_a_user_who_may_not_ask_for_a_poll_is_told_to_name_the_revision():
    class ReadOnly:
        async def merge_patch(self, *_):
            raise Forbidden("stacks is forbidden")

    ready = after(succeeded(at_commit(observe(stack(**FROM_GIT)), "a")))
    with pytest.raises(FlumiError, match="so give --revision"):
        waited_for(ReadOnly(), as_object(ready.stack))
