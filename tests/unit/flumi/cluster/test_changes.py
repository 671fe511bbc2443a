"""Where `flumi drift` finds the result of a check that an update has overtaken."""

import asyncio

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model.results import Failure, RunState
from flumi.cluster.changes import changes_of_drift_check
from flumi.errors import FlumiError
from flumi.views.changes import format_changes
from tests.support.observations import (
    after,
    annotated,
    cold,
    deployed,
    edited,
    observe,
    stack,
    started,
    succeeded,
)
from tests.support.stored import Replay, as_stored_stack, record_of

BROKE = Failure(Reason.UPDATE_FAILED, "it broke")


def checking(state, **fields):
    return started(
        annotated(observe(stack(status=deployed())), drift_request="now"), state, **fields
    )


def drift_after_an_update(ending, records):
    updated = succeeded(edited(cold(after(ending)), timeout="1h"))
    return asyncio.run(changes_of_drift_check(Replay([], records), as_stored_stack(updated)))


def test_a_check_that_an_update_has_overtaken_is_read_from_its_record():
    ending = checking(RunState.SUCCEEDED)
    found = drift_after_an_update(ending, [record_of(ending)])
    assert format_changes(found, "text").endswith(": no drift.")


def test_a_failed_check_that_an_update_has_overtaken_does_not_read_as_no_drift():
    ending = checking(RunState.FAILED, failure=BROKE)
    with pytest.raises(FlumiError, match="failed: it broke"):
        drift_after_an_update(ending, [record_of(ending)])


def test_an_overtaken_check_without_a_record_says_so():
    with pytest.raises(FlumiError, match="check again"):
        drift_after_an_update(checking(RunState.SUCCEEDED), [])
