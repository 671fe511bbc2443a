"""Keeps a Stack at an older commit, in place of the one that its source offers.

All other rules see that older commit as the source. So it is planned, approved and deployed like
any other, and a poll or a reconciliation finds nothing new.
"""

from agent.git.refs import is_commit
from controllers.api.annotations import ROLLBACK
from controllers.api.reasons import Reason
from controllers.api.stack import SUCCEEDED, StackStatus
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import GIT, Resolution, Source, Unresolved
from controllers.stack.model.stack import Stack
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.status import rollback as rollback_status


def applied(seen: Observation) -> Observation:
    """Record a new request, and replace the sources of this Stack and of those that it needs."""
    seen = _with_request_recorded(seen)
    neighbours = seen.neighbours
    sources = {
        key: _source_for(neighbours.stacks[key], offered)
        for key, offered in neighbours.prerequisite_sources.items()
    }
    return seen._replace(
        source=_source_for(seen.stack, seen.source),
        neighbours=neighbours._replace(prerequisite_sources=sources),
    )


def _with_request_recorded(seen: Observation) -> Observation:
    stack = seen.stack
    request = stack.annotations.rollback
    known = stack.status.rollback
    if not request.subject:
        return seen.with_status(rollback_status.without_rollback(stack.status))
    offered = seen.source
    # The source of a suspended or deleted Stack is not polled, so its newest commit is not known.
    if not isinstance(offered, Source) or stack.spec.suspend or stack.deleted_at:
        return seen
    commit = request.subject.partition(" ")[0].lower()
    if offered.kind != GIT:
        return _refused(seen, "works only for a Stack with projectRepo")
    if known and known.request == request.subject:
        return seen
    if not is_commit(commit):
        return _refused(seen, "must begin with a commit's full hash")
    is_deployed = _is_deployed(stack.status, request.subject)
    status = rollback_status.with_rollback(stack, commit, offered.revision, is_deployed=is_deployed)
    return seen.with_status(status)


def _is_deployed(status: StackStatus, request: str) -> bool:
    """Tell whether the request has been carried out. It comes back if a later one is withdrawn."""
    last = status.last_update
    if last is None or last.rollback != request:
        return False
    return last.state == SUCCEEDED and kind_named(last.type).deploys


def _refused(seen: Observation, problem: str) -> Observation:
    """Stall, since going on could deploy the very revision that a person wants to undo."""
    message = f"the annotation {ROLLBACK} {problem}. Remove it with `flumi rollback --end`"
    return seen._replace(source=Unresolved(Reason.ROLLBACK_REFUSED, message))


def _source_for(stack: Stack, offered: Resolution) -> Resolution:
    rollback = stack.status.active_rollback
    if not (rollback and isinstance(offered, Source)):
        return offered
    # A Stack that is not polled is offered the commit that it has used last.
    if offered.revision not in (rollback.instead_of, rollback.commit):
        return offered
    # A destroy may run the older program, but it is no rollback, and needs no approval as one.
    request = None if stack.deleted_at else rollback.request
    return offered._replace(revision=rollback.commit, rollback=request)
