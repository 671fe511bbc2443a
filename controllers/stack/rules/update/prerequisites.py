"""Lets a Stack run only after its prerequisites, and the Stacks whose outputs it uses."""

from collections.abc import Mapping
from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.stack.model.actions import RequestPrerequisiteRun
from controllers.stack.model.decision import Decision, Progress, ask_for, stall, wait_for_source
from controllers.stack.model.observation import Observation
from controllers.stack.model.results import Answer
from controllers.stack.model.source import NotListed, Source
from controllers.stack.model.spec import PrerequisiteUse
from controllers.stack.model.stack import Stack
from controllers.stack.rules.dependencies import chain_between, with_their_producers
from controllers.stack.rules.deployed import has_last_update_succeeded
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.kinds import kind_named
from kube.conditions import READY, RECONCILING, STALLED
from kube.durations import seconds
from kube.objects import ObjectKey, epoch_of

_CYCLE_RECHECK_SECONDS = 30


def wait_until_met(seen: Observation) -> Decision | None:
    """A gate: each Stack that this one needs has to be up to date."""
    stack = seen.stack
    if not stack.spec.stacks_needed:
        return None
    if cycle := chain_between(seen.neighbours.stacks, stack.key, stack.key):
        message = f"the prerequisites form a cycle: {' -> '.join(key.name for key in cycle)}"
        return stall(Reason.PREREQUISITE_CYCLE, message, _CYCLE_RECHECK_SECONDS)
    producers = [PrerequisiteUse(key.name) for key in stack.producers]
    for needed in (*stack.spec.prerequisites, *producers):
        if waiting := _wait_for(seen, needed):
            return waiting
    return _wait_for_changes_on_their_way(seen)


def _wait_for(seen: Observation, needed: PrerequisiteUse) -> Decision | None:
    name = needed.stack
    other = seen.neighbours.stacks.get(seen.stack.key._replace(name=name))
    if other is None or other.deleted_at:
        return _unmet(name, "is being deleted" if other else "does not exist")
    if isinstance(source := seen.neighbours.prerequisite_sources[other.key], NotListed):
        return wait_for_source(source)
    if _stays_as_deployed(seen, other):
        return None
    last = other.status.last_update
    if last is None or not _is_up_to_date(seen, other):
        return _unmet(name, f"is not ready{_root_cause(seen.neighbours.stacks, other)}")
    if not kind_named(last.type).deploys and not seen.stack.spec.preview:
        return _unmet(name, "is only previewed")
    within = needed.succeeded_within
    if not within:
        return None
    if epoch_of(last.last_resync_time) >= _oldest_success_allowed(seen, within):
        return None
    ask = RequestPrerequisiteRun(other, f"after-{last.name}")
    if seen.result_of(ask) is Answer.DONE:
        return _unmet(name, f"has not succeeded within {within}, and has been asked to run")
    return ask_for(seen, ask)


def _wait_for_changes_on_their_way(seen: Observation) -> Decision | None:
    """Wait for the Stacks whose outputs reach a prerequisite. That saves a second run."""
    stacks = seen.neighbours.stacks
    needed = seen.stack.spec.stacks_needed
    for key in with_their_producers(stacks, needed)[len(needed) :]:
        if isinstance(source := seen.neighbours.prerequisite_sources[key], NotListed):
            return wait_for_source(source)
        if not _is_up_to_date(seen, stacks[key]):
            message = f"{key.name} is not ready, and a prerequisite depends on its outputs"
            message += _root_cause(stacks, stacks[key])
            return Decision(Progress(Reason.PREREQUISITE_NOT_SATISFIED, message))
    return None


def _unmet(name: str, problem: str) -> Decision:
    message = f"the prerequisite {name} {problem}"
    return Decision(Progress(Reason.PREREQUISITE_NOT_SATISFIED, message))


def _root_cause(stacks: Mapping[ObjectKey, Stack], first: Stack) -> str:
    """Follow the Stacks that wait for others, and name the first one that needs a person."""
    chain = [first]
    visited = {first.key}
    for stack in chain:
        status = stack.status
        name = stack.key.name
        cause = (
            status.condition(STALLED) or status.condition(RECONCILING) or status.condition(READY)
        )
        if cause is None:
            continue
        if cause.type == STALLED:
            return f", because {name} is stalled with {cause.reason}"
        if cause.reason == Reason.AWAITING_APPROVAL and status.plan:
            return f", because plan {status.plan.id} of {name} waits for approval"
        if cause.reason == Reason.AWAITING_WINDOW and status.closed_window:
            return f", because {name} waits for a window ({status.closed_window.name})"
        if cause.reason == Reason.REJECTED:
            return (
                f", because the plan of {name} is rejected, and its last update has not succeeded"
            )
        if cause.reason == Reason.SUSPENDED:
            return f", because {name} is suspended"
        if status.failure_is_current:
            return f", because the last attempt of {name} failed"
        if cause.reason == Reason.PREREQUISITE_NOT_SATISFIED:
            needed = stack.spec.stacks_needed
            if absent := [key.name for key in needed if key not in stacks]:
                return f", because {name} waits for {absent[0]}, which does not exist"
            chain += [stacks[key] for key in needed if key not in visited]
            visited.update(needed)
    return ""


def _is_up_to_date(seen: Observation, other: Stack) -> bool:
    """Tell whether the other Stack is ready, and its last success has had its present inputs.

    Ready alone is not enough, since it stays true for a moment after an input has changed.
    """
    if _stays_as_deployed(seen, other):
        return True
    ready = other.status.condition(READY)
    source = seen.neighbours.prerequisite_sources[other.key]
    last = other.status.last_update
    if not (last and ready and ready.status == "True" and isinstance(source, Source)):
        return False
    revision = last.seen_commit or last.last_successful_commit
    succeeded_with = replace(last.covered_inputs, commit=revision)
    return inputs_of(seen, other, source).difference(succeeded_with) is None


def _stays_as_deployed(seen: Observation, other: Stack) -> bool:
    """Tell whether the other Stack's last success stands, although it is not ready.

    It does if its plan is rejected, or waits for a window and changes nothing.
    """
    status = other.status
    source = seen.neighbours.prerequisite_sources[other.key]
    if not (isinstance(source, Source) and has_last_update_succeeded(status)):
        return False
    if status.condition(STALLED):  # It needs a person first.
        return False
    plans = [status.rejection.plan] if status.rejection else []
    if status.closed_window and status.plan and not status.plan.counts:
        plans.append(status.plan)
    return any(inputs_of(seen, other, source).difference(plan) is None for plan in plans)


def _oldest_success_allowed(seen: Observation, within: str) -> float:
    """Return the time of the oldest success that counts.

    A success since this Stack began to wait always does, however slowly its pod starts.
    """
    oldest = seen.now - seconds(within)
    ready = seen.stack.status.condition(READY)
    if ready and ready.status == "False":
        return min(oldest, epoch_of(ready.last_transition_time))
    return oldest
