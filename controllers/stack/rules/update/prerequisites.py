"""The order among Stacks: a prerequisite runs first, and is destroyed last."""

from collections.abc import Iterable, Mapping

from controllers.api.reasons import Reason
from controllers.api.stack import FINALIZER
from controllers.api.stack_spec import Requirement, StackSpec
from controllers.stack.model.actions import RequestPrerequisiteRun
from controllers.stack.model.decision import WAIT_FOR_LIST, Decision, Progress, ask_for, stall, wait
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import Inputs
from controllers.stack.model.results import Answer
from controllers.stack.model.source import NotListed, Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs.current import inputs_of
from kube.conditions import READY, RECONCILING, STALLED
from kube.durations import seconds
from kube.objects import ObjectKey, epoch_of

DELETED_TOGETHER_SECONDS = 3
"""One `kubectl delete` marks its objects one after another, so allow it this long."""

_CYCLE_RECHECK_SECONDS = 30


def wait_until_met(seen: Observation, spec: StackSpec) -> Decision | None:
    stack, stacks = seen.stack, seen.neighbours.stacks
    if not stack.prerequisites:
        return None
    if cycle := _path(stacks, stack.key, stack.key):
        message = f"the prerequisites form a cycle: {' -> '.join(key.name for key in cycle)}"
        return stall(Reason.PREREQUISITE_CYCLE, message, _CYCLE_RECHECK_SECONDS)
    wanted = [(each.name, each.requirement) for each in spec.prerequisites or ()]
    for name, requirement in (*wanted, *((key.name, None) for key in stack.producers)):
        if decision := _wait_for(seen, spec, name, requirement):
            return decision
    # A change may still be on its way to a prerequisite. Waiting for it saves a second run.
    for key in with_their_producers(stacks, stack.prerequisites)[len(stack.prerequisites) :]:
        if isinstance(source := seen.neighbours.prerequisite_sources[key], NotListed):
            return WAIT_FOR_LIST._replace(recheck=source.recheck)
        if not _is_up_to_date(seen, stacks[key]):
            message = f"{key.name} is not ready, and a prerequisite depends on its outputs"
            message += _root_cause(stacks, stacks[key])
            return Decision(Progress(Reason.PREREQUISITE_NOT_SATISFIED, message))
    return None


def with_their_producers(
    stacks: Mapping[ObjectKey, Stack], keys: Iterable[ObjectKey]
) -> list[ObjectKey]:
    """Return those of the Stacks that exist, and then all whose outputs reach one of them."""
    found = [key for key in keys if key in stacks]
    known = set(found)
    for key in found:
        for producer in stacks[key].producers:
            if producer in stacks and producer not in known:
                known.add(producer)
                found.append(producer)
    return found


def wait_for_dependents(seen: Observation) -> Decision | None:
    """Hold back a destroy while a Stack that depends on this one is being deleted too."""
    return _wait_for_deletion_of(seen, seen.neighbours.dependents)


def wait_for_readers(seen: Observation) -> Decision | None:
    """A Stack that is not destroyed stays until the destroys that need its outputs are done."""
    stacks = seen.neighbours.stacks
    readers = (key for key in seen.neighbours.dependents if seen.stack.key in stacks[key].producers)
    return _wait_for_deletion_of(seen, [k for k in readers if stacks[k].policy.destroy_on_finalize])


def _wait_for_deletion_of(seen: Observation, dependents: Iterable[ObjectKey]) -> Decision | None:
    stack, stacks = seen.stack, seen.neighbours.stacks
    for key in sorted(dependents):
        if _path(stacks, stack.key, key):  # In a cycle, each would wait for the other.
            continue
        if stacks[key].deleted_at and FINALIZER in stacks[key].finalizers:
            return wait(f"waiting for {key.name}, which depends on this Stack, to be deleted first")
        if (left := (stack.deleted_at or 0) + DELETED_TOGETHER_SECONDS - seen.now) > 0:
            return wait("waiting to see whether the Stacks that depend on it are deleted too", left)
    return None


def _wait_for(
    seen: Observation, spec: StackSpec, name: str, requirement: Requirement | None
) -> Decision | None:
    other = seen.neighbours.stacks.get(ObjectKey(seen.stack.key.namespace, name))
    if other is None or other.deleted_at:
        return _unmet(name, "is being deleted" if other else "does not exist")
    if isinstance(source := seen.neighbours.prerequisite_sources[other.key], NotListed):
        return WAIT_FOR_LIST._replace(recheck=source.recheck)
    last = other.status.last_update
    if last is None or not _is_up_to_date(seen, other):
        return _unmet(name, f"is not ready{_root_cause(seen.neighbours.stacks, other)}")
    if not kind_named(last.type).deploys and not spec.preview:
        return _unmet(name, "is only previewed")
    within = requirement and requirement.succeeded_within_duration
    if not within or epoch_of(last.last_resync_time) >= _oldest_success_allowed(seen, within):
        return None
    ask = RequestPrerequisiteRun(other, f"after-{last.name}")
    if seen.result_of(ask) is Answer.DONE:
        return _unmet(name, f"has not succeeded within {within}, and has been asked to run")
    return ask_for(seen, ask)


def _unmet(name: str, problem: str) -> Decision:
    message = f"the prerequisite {name} {problem}"
    return Decision(Progress(Reason.PREREQUISITE_NOT_SATISFIED, message))


def _root_cause(stacks: Mapping[ObjectKey, Stack], first: Stack) -> str:
    """Follow the Stacks that wait for others, and name the first one that needs a person."""
    chain, visited = [first], {first.key}
    for stack in chain:
        status, name = stack.status, stack.key.name
        cause = (
            status.condition(STALLED) or status.condition(RECONCILING) or status.condition(READY)
        )
        if cause is None:
            continue
        if cause.type == STALLED:
            return f", because {name} is stalled with {cause.reason}"
        if cause.reason == Reason.AWAITING_APPROVAL and status.plan:
            return f", because plan {status.plan.id} of {name} waits for approval"
        if cause.reason == Reason.SUSPENDED:
            return f", because {name} is suspended"
        if status.failure_is_current:
            return f", because the last attempt of {name} failed"
        if cause.reason == Reason.PREREQUISITE_NOT_SATISFIED:
            if absent := [key.name for key in stack.prerequisites if key not in stacks]:
                return f", because {name} waits for {absent[0]}, which does not exist"
            chain += [stacks[key] for key in stack.prerequisites if key not in visited]
            visited.update(stack.prerequisites)
    return ""


def _is_up_to_date(seen: Observation, other: Stack) -> bool:
    """Ready alone is not enough, since it stays true for a moment after an input has changed."""
    ready, source = other.status.condition(READY), seen.neighbours.prerequisite_sources[other.key]
    last = other.status.last_update
    if not (last and ready and ready.status == "True" and isinstance(source, Source)):
        return False
    revision = last.seen_commit or last.last_successful_commit or ""
    succeeded_with = Inputs.of_last(last)._replace(revision=revision)
    inputs = inputs_of(seen, other, source)
    is_equal_otherwise = succeeded_with._replace(digest=inputs.digest) == inputs
    return is_equal_otherwise and not inputs.has_other_files_than(succeeded_with)


def _oldest_success_allowed(seen: Observation, within: str) -> float:
    """A success since this Stack began to wait always counts, however slowly its pod starts."""
    oldest, ready = seen.now - seconds(within), seen.stack.status.condition(READY)
    if ready and ready.status == "False":
        return min(oldest, epoch_of(ready.last_transition_time))
    return oldest


def _path(
    stacks: Mapping[ObjectKey, Stack], start: ObjectKey, goal: ObjectKey
) -> list[ObjectKey] | None:
    """Find a chain of one or more prerequisites that leads from start to goal."""
    paths, visited = [[start]], set()
    for path in paths:
        stack = stacks.get(path[-1])
        for step in stack.prerequisites if stack else ():
            if step == goal:
                return [*path, step]
            if step not in visited:
                visited.add(step)
                paths.append([*path, step])
    return None
