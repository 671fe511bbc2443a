"""Keeps a Stack at an older commit, in place of the one that its source offers.

All other rules see that older commit as the source. So it is planned, approved and deployed like
any other, and a poll or a reconciliation finds nothing new.

A request is only a proposal until its update starts, and withdrawing it leaves all as it was.
From then on the status holds the rollback, so it does not end if its annotation is lost.
"""

from agent.git.refs import is_commit
from controllers.api.annotations import END, ROLLBACK
from controllers.api.reasons import Reason
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import GIT, Resolution, Source, Unresolved
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status import rollback as rollback_status


def applied(seen: Observation) -> Observation:
    """Record a new request, and replace the sources of this Stack and of those that it needs."""
    seen = _with_request_recorded(seen)
    seen = _with_known_commit_followed(seen)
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
    request = stack.annotations.rollback.subject
    if request == (stack.status.last_rollback_request or ""):
        return seen
    first_word = stack.annotations.rollback_target
    if first_word == END:
        return seen.with_status(rollback_status.with_end(stack.status, request))
    if not request:
        return seen.with_status(rollback_status.with_request_withdrawn(stack.status))
    offered = seen.source
    if not (isinstance(offered, Source) and _is_polled(stack)):
        return seen
    if offered.kind != GIT:
        return seen._replace(source=_NEEDS_GIT)
    if not is_commit(first_word):
        problem = f"the annotation {ROLLBACK} must begin with a commit's full hash, or with {END}"
        return seen._replace(source=_refusal(problem))
    return seen.with_status(rollback_status.with_proposal(stack, first_word, offered.revision))


def _with_known_commit_followed(seen: Observation) -> Observation:
    stack = seen.stack
    offered = seen.source
    if not (stack.status.rollbacks and _is_polled(stack)):
        return seen
    if not (isinstance(offered, Source) and offered.kind == GIT):
        return seen
    return seen.with_status(rollback_status.with_known_commit(stack.status, offered.revision))


def _source_for(stack: Stack, offered: Resolution) -> Resolution:
    if not isinstance(offered, Source):
        return offered
    for rollback in stack.status.rollbacks:
        if offered.kind != GIT and not stack.deleted_at:
            return _NEEDS_GIT
        # A Stack that is not polled is offered the commit that it has used last.
        is_last_used = offered.revision == rollback.commit and not _is_polled(stack)
        if offered.revision != rollback.instead_of and not is_last_used:
            continue
        if stack.deleted_at:  # A destroy may run the older program, but it is no rollback.
            if rollback is stack.status.rollback:
                return offered._replace(revision=rollback.commit)
        elif rollback.error:
            return _refusal(f"the rollback to {rollback.commit} has no plan: {rollback.error}")
        else:
            return offered._replace(revision=rollback.commit, rollback=rollback.request)
    return offered


def _is_polled(stack: Stack) -> bool:
    return not (stack.spec.suspend or stack.deleted_at)


def _refusal(problem: str) -> Unresolved:
    """Stall, since going on could deploy the very revision that a person wants to undo."""
    return Unresolved(Reason.ROLLBACK_REFUSED, problem)


_NEEDS_GIT = _refusal(
    "only a Stack with projectRepo can be rolled back: run `flumi rollback --end`"
)
