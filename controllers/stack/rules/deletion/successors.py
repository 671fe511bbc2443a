"""Whether a live Stack wants the Pulumi stack that a deleted Stack would destroy.

That is how a rename looks. The new Stack may not have loaded its project yet, so then its spec is
all that there is to go by.
"""

from dataclasses import replace
from enum import Enum, auto

from agent.project.backends import location_digest
from controllers.stack.model.decision import Decision, wait
from controllers.stack.model.observation import Observation
from controllers.stack.model.origin import GitRef, InPod, SourceRef
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership import claims as ownership
from controllers.stack.rules.ownership.identity import as_claim, is_same, names_match
from controllers.stack.rules.update.prerequisites import DELETED_TOGETHER_SECONDS
from controllers.stack.rules.workspace.pod_waits import START_SECONDS
from kube.objects import ObjectKey

_RIVALS_KEPT = 20


class _Wants(Enum):
    NO = auto()
    PERHAPS = auto()
    YES = auto()


def appointed(seen: Observation) -> Stack | None:
    """Return the live Stack that a person has told to take over from this one."""
    name = _stack_name_of(seen.stack)
    return next((o for o in _takers(seen) if names_match(o.policy.stack_name, name)), None)


def with_rivals_recorded(seen: Observation) -> Stack:
    """Record in a deleted Stack's status which Stacks want its Pulumi stack, or may want it.

    A record outlasts its Stack, because reverting a rename deletes that Stack. The record goes only
    when its Stack turns out to manage another Pulumi stack.
    """
    stack, earlier = seen.stack, seen.stack.status.destroy_blocked_by or ()
    if not (stack.deleted_at and stack.policy.destroy_on_finalize):
        return stack
    rivals = _rivals(seen)
    names = [
        *(str(other.key) for other in _takers(seen)),
        *(str(other.key) for other, wants in rivals if wants is _Wants.YES),
        *(name for name in earlier if not _manages_another(seen, name)),
        *(str(other.key) for other, _ in rivals),
    ]
    recorded = tuple(dict.fromkeys(names))[:_RIVALS_KEPT]
    if recorded == earlier:
        return stack
    return replace(stack, status=replace(stack.status, destroy_blocked_by=recorded or None))


def hold_destroy(seen: Observation) -> Decision | None:
    stack, rivals = seen.stack, _rivals(seen)
    for other, wants in rivals:
        if wants is _Wants.YES:
            return ownership.block_destroy(
                stack, f"Stack {other.key} wants the same Pulumi stack", other
            )
        if seen.now >= other.created_at + START_SECONDS:
            doubt = f"Stack {other.key} has not run yet, and may want the same Pulumi stack"
            return ownership.block_destroy(stack, doubt, other)
    awaited = [str(other.key) for other, _ in rivals]
    for recorded in stack.status.destroy_blocked_by or ():
        if recorded not in awaited:
            return ownership.block_destroy(
                stack, f"Stack {recorded} may have been meant to replace this Stack"
            )
    if own_doubt := ownership.doubt_about_newcomer(stack):
        return ownership.block_destroy(stack, own_doubt)
    if awaited:
        message = f"waiting to see whether the new Stack {awaited[0]} wants the same stack"
        advice = ownership.how_to_destroy_anyway(stack)
        return wait(f"{message}. {advice}", ownership.RECHECK_SECONDS)
    return None


def _takers(seen: Observation) -> list[Stack]:
    live = (other for other in seen.neighbours.takers if not other.deleted_at)
    return [other for other in live if ownership.may_take_from(other, str(seen.stack.key))]


def _rivals(seen: Observation) -> list[tuple[Stack, _Wants]]:
    wishes = ((other, _wants(other, seen)) for other in seen.neighbours.namesakes)
    return [
        (other, wants)
        for other, wants in wishes
        if wants is _Wants.YES or (wants is _Wants.PERHAPS and _came_with(other, seen.stack))
    ]


def _manages_another(seen: Observation, name: str) -> bool:
    """A Stack that was told to take over, and yet manages another stack, may have a typing slip."""
    other = seen.neighbours.stacks.get(ObjectKey(*name.partition("/")[::2]))
    if other is None or str(seen.stack.key) in other.annotations.take_over_from:
        return False
    own, conflict = as_claim(seen.stack.status.identity), other.status.conflict
    theirs = other.status.identity or (conflict.identity if conflict else None)
    if conflict and conflict.stack == str(seen.stack.key):
        return False
    if own and theirs:
        return not is_same(own, theirs)
    project = _project_of(seen.stack)
    their_project = theirs.project if theirs else seen.neighbours.projects.get(other.key)
    return bool(project and their_project and their_project != project)


def _project_of(stack: Stack) -> str | None:
    if own := as_claim(stack.status.identity):
        return own.project
    inherited = stack.status.project_info
    return inherited.name if inherited else None


def _stack_name_of(stack: Stack) -> str:
    own = as_claim(stack.status.identity)
    return own.stack if own else stack.policy.stack_name


def _wants(other: Stack, seen: Observation) -> _Wants:
    if other.deleted_at or other.policy.preview:
        return _Wants.NO
    stack = seen.stack
    own, theirs = as_claim(stack.status.identity), as_claim(other.status.identity)
    conflict, last = other.status.conflict, other.status.last_update
    if conflict and last and last.generation == other.spec_version.generation:
        is_ours = conflict.stack == str(stack.key) or (own and is_same(own, conflict.identity))
        return _Wants.YES if is_ours else _Wants.NO
    if own and theirs:
        return _Wants.YES if is_same(own, theirs) else _Wants.NO
    return _guess_from_spec(other, seen.neighbours.projects.get(other.key), stack)


def _guess_from_spec(other: Stack, their_project: str | None, stack: Stack) -> _Wants:
    if not names_match(other.policy.stack_name, _stack_name_of(stack)):
        return _Wants.NO
    project, has_same_source = _project_of(stack), _source_of(other) == _source_of(stack)
    if project and their_project not in (None, project) and not has_same_source:
        return _Wants.NO
    is_same_project = has_same_source or (project is not None and their_project == project)
    backends = {location_digest(s.policy.backend) for s in (other, stack) if s.policy.backend}
    if len(backends) <= 1:
        return _Wants.YES if is_same_project else _Wants.PERHAPS
    return _Wants.PERHAPS if is_same_project else _Wants.NO


def _source_of(stack: Stack) -> tuple[object, str]:
    """The namespace is left out, because a Stack that moves takes its source along."""
    place, folder = stack.origin
    if isinstance(place, GitRef):
        url = place.repository.url
        return (url.host, url.path.strip("/").removesuffix(".git")), folder
    if isinstance(place, InPod):  # The same folder in two pods may hold anything.
        return stack.uid, folder
    return (place.key.name if isinstance(place, SourceRef) else place), folder


def _came_with(other: Stack, stack: Stack) -> bool:
    """Tell whether the other Stack was created at about the time when this one was deleted."""
    created_before = (stack.deleted_at or 0) - other.created_at
    return -DELETED_TOGETHER_SECONDS <= created_before < START_SECONDS
