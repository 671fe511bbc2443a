"""Whether a live Stack wants the Pulumi stack that a deleted Stack would destroy.

That is how a rename looks. The new Stack may not have loaded its project yet, so then its spec is
all that there is to go by.
"""

from dataclasses import replace
from enum import Enum, auto

from agent.project.backends import location_digest
from controllers.api.reasons import Reason
from controllers.api.stack import Identity
from controllers.stack.record import PROGRAM_KIND, Stack
from controllers.stack.rules import ownership
from controllers.stack.rules.decision import Decision, stall, wait
from controllers.stack.rules.identity import as_claim, is_same, names_match
from controllers.stack.rules.observation import Observation
from controllers.stack.rules.prerequisites import DELETED_TOGETHER_SECONDS
from controllers.stack.rules.workspace import START_SECONDS


class _Wants(Enum):
    NO = auto()
    PERHAPS = auto()
    YES = auto()


def appointed(seen: Observation) -> Stack | None:
    """Return the live Stack that a person has told to take over from this one."""
    key, live = str(seen.stack.key), (o for o in seen.neighbours.takers if not o.deleted_at)
    return next((other for other in live if ownership.may_take_from(other, key)), None)


def hold_destroy(seen: Observation) -> Decision | None:
    stack = seen.stack
    wishes = [(other, _wants(other, stack)) for other in seen.neighbours.namesakes]
    for other, wants in wishes:
        if wants is _Wants.YES:
            return _block(stack, other, "wants the same Pulumi stack")
    unsure = (other for other, wants in wishes if wants is _Wants.PERHAPS)
    unknown = [other for other in unsure if _came_with_deletion(other, stack)]
    for other in unknown:
        if seen.now >= other.created_at + START_SECONDS:
            return _block(stack, other, "has not run yet, and may want the same Pulumi stack")
    # The block outlasts its cause, since undoing a rename deletes the new Stack too.
    if earlier := stack.status.destroy_blocked_by:
        return _stall(stack, f"Stack {earlier} wanted the same Pulumi stack after this deletion")
    if doubt := ownership.doubt_about_newcomer(stack):
        return _stall(stack, doubt)
    if unknown:
        message = f"waiting to see whether the new Stack {unknown[0].key} wants the same stack"
        advice = ownership.how_to_destroy_anyway(stack)
        return wait(f"{message}. {advice}", ownership.RECHECK_SECONDS)
    return None


def _block(stack: Stack, other: Stack, wish: str) -> Decision:
    status = replace(stack.status, destroy_blocked_by=str(other.key))
    return _stall(stack, f"Stack {other.key} {wish}", other)._replace(status=status)


def _stall(stack: Stack, doubt: str, heir: Stack | None = None) -> Decision:
    message = ownership.explain_blocked_destroy(stack, doubt, heir)
    return stall(Reason.DESTROY_BLOCKED, message, ownership.RECHECK_SECONDS)


def _wants(other: Stack, stack: Stack) -> _Wants:
    if other.deleted_at or other.policy.preview:
        return _Wants.NO
    own, theirs = as_claim(stack.status.identity), as_claim(other.status.identity)
    conflict, last = other.status.conflict, other.status.last_update
    if conflict and last and last.generation == other.generation:
        is_ours = conflict.stack == str(stack.key) or (own and is_same(own, conflict.identity))
        return _Wants.YES if is_ours else _Wants.NO
    if own and theirs:
        return _Wants.YES if is_same(own, theirs) else _Wants.NO
    return _guess_from_spec(other, stack, own)


def _guess_from_spec(other: Stack, stack: Stack, own: Identity | None) -> _Wants:
    if not names_match(other.policy.stack_name, own.stack if own else stack.policy.stack_name):
        return _Wants.NO
    project = own.project if own else stack.status.project_info and stack.status.project_info.name
    # A Program's project has the Program's name, unless the Program gives it another.
    has_our_name = other.source and (other.source.kind, other.source.key.name) == (
        PROGRAM_KIND,
        project,
    )
    is_same_project = has_our_name or _source_of(other) == _source_of(stack)
    backends = {location_digest(s.policy.backend) for s in (other, stack) if s.policy.backend}
    if len(backends) <= 1:
        return _Wants.YES if is_same_project else _Wants.PERHAPS
    return _Wants.PERHAPS if is_same_project else _Wants.NO


def _source_of(stack: Stack) -> tuple[str | None, str]:
    """The namespace is left out, because a Stack that moves takes its source along."""
    return stack.source and stack.source.key.name, stack.policy.source_dir


def _came_with_deletion(other: Stack, stack: Stack) -> bool:
    created_before = (stack.deleted_at or 0) - other.created_at
    return -DELETED_TOGETHER_SECONDS <= created_before < START_SECONDS
