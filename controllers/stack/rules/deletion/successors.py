"""Whether a live Stack wants the Pulumi stack that a deleted Stack would destroy.

That is how a rename looks. The new Stack may not have loaded its project yet, so then its spec is
all that there is to go by.
"""

from enum import Enum, auto
from typing import NamedTuple

from agent.project.backends import location_digest
from controllers.api.stack import StackStatus
from controllers.stack.model.observation import Observation
from controllers.stack.model.origin import GitRef, InPod, SourceRef
from controllers.stack.model.stack import Stack
from controllers.stack.rules.deletion.order import DELETED_TOGETHER_SECONDS
from controllers.stack.rules.ownership.claims import may_take_from
from controllers.stack.rules.ownership.identity import is_same, names_match
from controllers.stack.rules.status.deletion import with_rivals
from controllers.stack.rules.status.ownership import as_claim
from controllers.stack.rules.workspace.pod_waits import START_SECONDS
from kube.objects import ObjectKey

_RIVALS_KEPT = 20


class Rival(NamedTuple):
    """A live Stack that wants the deleted Stack's Pulumi stack, or may want it."""

    stack: Stack
    is_certain: bool


class _Wants(Enum):
    NO = auto()
    PERHAPS = auto()
    YES = auto()


def appointed(seen: Observation) -> Stack | None:
    """Return the live Stack that a person has told to take over from this one."""
    name = _stack_name_of(seen.stack)
    return next((each for each in _takers(seen) if names_match(each.spec.stack_name, name)), None)


def rivals_of(seen: Observation) -> list[Rival]:
    rivals = []
    for other in seen.neighbours.namesakes:
        wants = _wants(other, seen)
        if wants is _Wants.YES:
            rivals.append(Rival(other, is_certain=True))
        elif wants is _Wants.PERHAPS and _was_created_near_deletion(other, seen.stack):
            rivals.append(Rival(other, is_certain=False))
    return rivals


def with_rivals_recorded(seen: Observation) -> StackStatus:
    """Record in a deleted Stack's status which Stacks want its Pulumi stack, or may want it.

    A record outlasts its Stack, because reverting a rename deletes that Stack. The record goes only
    when its Stack turns out to manage another Pulumi stack.
    """
    stack = seen.stack
    if not (stack.deleted_at and stack.spec.destroy_on_finalize):
        return stack.status
    rivals = rivals_of(seen)
    earlier = stack.status.destroy_blocked_by or ()
    surest_first = [
        *(str(other.key) for other in _takers(seen)),
        *(str(rival.stack.key) for rival in rivals if rival.is_certain),
        *(name for name in earlier if not _manages_another(seen, name)),
        *(str(rival.stack.key) for rival in rivals),
    ]
    return with_rivals(stack.status, tuple(dict.fromkeys(surest_first))[:_RIVALS_KEPT])


def _takers(seen: Observation) -> list[Stack]:
    live = (other for other in seen.neighbours.takers if not other.deleted_at)
    return [other for other in live if may_take_from(other, str(seen.stack.key))]


def _manages_another(seen: Observation, name: str) -> bool:
    """Tell whether the Stack of that name has turned out to manage another Pulumi stack."""
    namespace, _, stack_name = name.partition("/")
    other = seen.neighbours.stacks.get(ObjectKey(namespace, stack_name))
    # A Stack that was told to take over, and yet manages another stack, may have a typing slip.
    if other is None or str(seen.stack.key) in other.annotations.take_over_from:
        return False
    own = as_claim(seen.stack.status.identity)
    conflict = other.status.conflict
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
    return own.stack if own else stack.spec.stack_name


def _wants(other: Stack, seen: Observation) -> _Wants:
    if other.deleted_at or other.spec.preview:
        return _Wants.NO
    stack = seen.stack
    own = as_claim(stack.status.identity)
    theirs = as_claim(other.status.identity)
    conflict = other.status.conflict
    last = other.status.last_update
    if conflict and last and last.generation == other.spec_version.generation:
        is_ours = conflict.stack == str(stack.key) or (own and is_same(own, conflict.identity))
        return _Wants.YES if is_ours else _Wants.NO
    if own and theirs:
        return _Wants.YES if is_same(own, theirs) else _Wants.NO
    return _guess_from_spec(other, seen.neighbours.projects.get(other.key), stack)


def _guess_from_spec(other: Stack, their_project: str | None, stack: Stack) -> _Wants:
    if not names_match(other.spec.stack_name, _stack_name_of(stack)):
        return _Wants.NO
    project = _project_of(stack)
    has_same_source = _source_of(other) == _source_of(stack)
    if project and their_project not in (None, project) and not has_same_source:
        return _Wants.NO
    is_same_project = has_same_source or (project is not None and their_project == project)
    backends = {location_digest(s.spec.backend) for s in (other, stack) if s.spec.backend}
    if len(backends) <= 1:
        return _Wants.YES if is_same_project else _Wants.PERHAPS
    return _Wants.PERHAPS if is_same_project else _Wants.NO


def _source_of(stack: Stack) -> tuple[object, str]:
    """Return the source without its namespace, because a Stack that moves takes it along."""
    place, folder = stack.origin
    if isinstance(place, GitRef):
        url = place.repository.url
        return (url.host, url.path.strip("/").removesuffix(".git")), folder
    if isinstance(place, InPod):  # The same folder in two pods may hold anything.
        return stack.uid, folder
    return (place.key.name if isinstance(place, SourceRef) else place), folder


def _was_created_near_deletion(other: Stack, deleted: Stack) -> bool:
    created_before = (deleted.deleted_at or 0) - other.created_at
    return -DELETED_TOGETHER_SECONDS <= created_before < START_SECONDS
