"""`flumi wait` waits for the newest commit of a branch."""

import asyncio

import pytest

from controllers.stack.model.source import GIT, NotListed, Source, unavailable
from flumi.cluster.outcome import wait_for_outcome
from flumi.cluster.revisions import expect_newest_revision
from flumi.errors import FlumiError
from kube.errors import Forbidden
from tests.support.observations import (
    after,
    annotated,
    cold,
    observe,
    stack,
    succeeded,
)
from tests.support.stored import Replay, as_object, as_stored_stack

FROM_GIT = {"projectRepo": "https://git.example.com/a", "branch": "main", "programRef": None}


def at_commit(seen, digit):
    return seen._replace(source=Source(FROM_GIT["projectRepo"], "", digit * 40, GIT))


def waited_for(client, obj):
    async def wait():
        requested, lag = await expect_newest_revision(client, obj)
        return await wait_for_outcome(client, requested, print, lag)

    return asyncio.run(wait()).status.last_update.last_successful_commit


@pytest.mark.parametrize("branch_was_missing", [False, True])
def test_a_wait_after_a_push_is_for_the_pushed_commit(branch_was_missing):
    before = cold(after(succeeded(at_commit(observe(stack(**FROM_GIT)), "a"))))
    if branch_was_missing:
        before = after(before._replace(source=unavailable("it has no such branch")))
    polling = after(annotated(before, poll_request="now")._replace(source=NotListed()))
    pushed = after(succeeded(at_commit(polling, "b")))
    client = Replay(as_object(seen.stack) for seen in (polling, polling, pushed))
    assert waited_for(client, as_stored_stack(before)) == "b" * 40
    assert [list(patch) for patch in client.patches] == [["reconcile.fluxcd.io/requestedAt"]]


def test_a_user_who_may_not_ask_for_a_poll_is_told_to_name_the_revision():
    class ReadOnly:
        async def merge_patch(self, *_):
            raise Forbidden("stacks is forbidden")

    ready = after(succeeded(at_commit(observe(stack(**FROM_GIT)), "a")))
    with pytest.raises(FlumiError, match="so give --revision"):
        waited_for(ReadOnly(), as_stored_stack(ready))
