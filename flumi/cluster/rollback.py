"""Rolls a Stack back to an older commit, and ends a rollback."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent.git.refs import is_commit
from controllers.api.annotations import END, ROLLBACK
from controllers.api.reasons import Reason
from controllers.api.signatures import by_whom
from controllers.stack.spec.sources import PROGRAM_KIND, is_from_git, source_object
from flumi.cluster.approval import signed
from flumi.cluster.objects import StoredStack
from flumi.cluster.outcome import PlanWaits, wait_for_outcome
from flumi.cluster.progress import Report
from flumi.cluster.records import list_runs
from flumi.cluster.requests import annotate, new_request, require_not_suspended
from flumi.cluster.selection import get_object
from flumi.cluster.watching import read_again, wait_until
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client

_SHORTEST_PREFIX = 7
_FIELD_THAT_PINS = {"GitRepository": "spec.ref.commit", "OCIRepository": "spec.ref.digest"}


async def commit_to_roll_back_to(client: Client, stack: StoredStack, target: str) -> str:
    """Return the commit of a run's name, a hash or a hash's prefix. Raise if it cannot be had."""
    require_rollback_possible(stack)
    if is_commit(target):
        return target.lower()
    deployed = {
        run.name: run.record.commit or ""
        for run in await list_runs(client, stack)
        if run.has_deployed
    }
    is_prefix = len(target) >= _SHORTEST_PREFIX
    commits = {
        commit
        for name, commit in deployed.items()
        if is_commit(commit)
        and (name == target or (is_prefix and commit.startswith(target.lower())))
    }
    if len(commits) == 1:
        return commits.pop()
    problem = "several commits" if commits else "no recorded update that has deployed a commit"
    advice = "`flumi runs` lists the runs and their commits. A commit's full hash needs no record"
    raise FlumiError(one_line(f"{target!r} names {problem} of {stack}. {advice}"))


@asynccontextmanager
async def proposed_rollback(
    client: Client, stack: StoredStack, commit: str, comment: str
) -> AsyncIterator[StoredStack]:
    """Propose the rollback. If the block raises, withdraw it, unless somebody has replaced it."""
    proposed = await _request(client, stack, commit, comment)
    try:
        yield proposed
    except BaseException:
        latest = await read_again(client, proposed)
        if latest and latest.annotation(ROLLBACK) == proposed.annotation(ROLLBACK):
            await withdraw_proposal(client, latest)
        raise


async def wait_until_proposed(client: Client, proposed: StoredStack) -> StoredStack:
    """Return the Stack once the manager has the proposal. Raise if that would change nothing."""
    stack = await wait_until_acknowledged(client, proposed)
    proposal = stack.status.proposed_rollback
    if proposal and proposal.commit == proposal.instead_of:
        advice = "To go back to it after a rollback, give --end"
        raise FlumiError(f"{proposal.commit[:12]} is the newest commit of {stack}. {advice}")
    return stack


async def wait_for_plan(client: Client, proposed: StoredStack, report: Report) -> StoredStack:
    """Return the Stack once the rollback's plan waits, or another approver has let it run."""
    stack = await wait_until_proposed(client, proposed)
    try:
        stack = await wait_for_outcome(client, stack, report) or stack
    except PlanWaits as waiting:
        stack = waiting.stack
    return _still_rolling_back(stack, proposed)


async def read_if_unreplaced(client: Client, proposed: StoredStack) -> StoredStack:
    """Read the Stack again. Raise if the rollback is no longer proposed or in effect."""
    return _still_rolling_back(await get_object(client, StoredStack, proposed.key), proposed)


def _still_rolling_back(stack: StoredStack, proposed: StoredStack) -> StoredStack:
    rollbacks = stack.status.rollbacks
    if not rollbacks or rollbacks[0].request != proposed.annotations.rollback.subject:
        raise FlumiError(f"a newer commit or request has replaced the rollback of {stack}")
    return stack


def has_proposal(stack: StoredStack) -> bool:
    """Tell whether the annotation asks for a rollback that is not in effect, and may yet be."""
    request = stack.annotations.rollback.subject
    if stack.annotations.rollback_target in ("", END):
        return False
    return bool(stack.status.proposed_rollback) or request != stack.status.last_rollback_request


async def withdraw_proposal(client: Client, stack: StoredStack) -> StoredStack:
    return await annotate(client, stack, {ROLLBACK: None})


async def end_rollback(client: Client, stack: StoredStack, comment: str) -> StoredStack:
    if not stack.status.rollback:
        raise FlumiError(f"{stack} is not rolled back")
    return await _request(client, stack, END, comment)


async def wait_until_acknowledged(client: Client, requested: StoredStack) -> StoredStack:
    """Return the Stack once its status answers the request. Raise if it never will."""
    request = requested.annotations.rollback.subject

    def is_acknowledged(stack: StoredStack) -> bool:
        status = stack.status
        if (status.last_rollback_request or "") == request:
            # The status never names a request that it refuses, so that refusal has to go too.
            is_refused = stack.summary.reason == Reason.ROLLBACK_REFUSED
            return bool(status.rollbacks) or not is_refused
        if stack.annotations.rollback.subject != request:
            raise FlumiError(f"another request has replaced this one for {stack}")
        if stack.summary.reason == Reason.SOURCE_UNAVAILABLE:
            raise FlumiError(f"{stack} is stalled: {one_line(stack.summary.message)}")
        return False

    return await wait_until(client, requested, is_acknowledged)


async def _request(client: Client, stack: StoredStack, wanted: str, comment: str) -> StoredStack:
    value = await signed(client, f"{wanted} at {new_request()}", comment)
    return await annotate(client, stack, {ROLLBACK: value})


def require_rollback_possible(stack: StoredStack) -> None:
    if not is_from_git(stack.spec.origin):
        raise FlumiError(f"{stack} cannot be rolled back, because {_how_to_revert(stack)}")
    if stack.spec.preview:
        raise FlumiError(f"{stack} only previews, so it has nothing to roll back")
    if stack.is_being_deleted:
        raise FlumiError(f"{stack} is being deleted")
    require_not_suspended(stack)
    if has_proposal(stack):
        request = stack.annotations.rollback
        waiting = (
            f"a rollback to {request.subject[:12]}{by_whom(stack.status.signature_of(request))}"
        )
        raise FlumiError(f"{stack} has {waiting} that has not run yet. To drop it, give --end")


def _how_to_revert(stack: StoredStack) -> str:
    source = source_object(stack.spec.origin)
    if source is None:
        return "its spec names its project. Apply the Stack's earlier manifest"
    name = f"{source.kind.kind} {source.key}"
    if source.kind == PROGRAM_KIND:
        return f"only the present version of {name} is kept. Apply its earlier manifest"
    advice = "Revert the change there"
    if field := _FIELD_THAT_PINS.get(source.kind.kind):
        advice += f", or set its {field} to the full hash in `flumi runs -o json`"
    return f"{name} serves only its newest artifact. {advice}"
