"""Finds the step that a Stack has last asked its agent for, and how that step stands."""

from typing import NamedTuple

from controllers.stack.model.actions import KeepWaiting, Preparation, SelectStack
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Failure, Result
from controllers.stack.rules.status.ownership import as_claim


class PreparationStep(NamedTuple):
    action: Preparation
    result: Result | None
    """This is None while the step is under way."""


def under_way_or_failed(seen: Observation) -> PreparationStep | None:
    """Return the step that has to be waited for, or whose failure has to be recorded.

    Only an edit, a suspension or a deletion of the Stack cancels a step. A new revision does not,
    because a slow install would never finish if revisions came faster than it takes.
    """
    step = _last(seen)
    if step is None or not (step.result is None or isinstance(step.result, Failure)):
        return None
    request = step.action.request
    is_edited = request.inputs.generation != seen.stack.spec_version.generation
    is_suspended = seen.stack.spec.suspend and request.needs.stops_when_suspended
    return None if is_edited or is_suspended else step


def last_for(seen: Observation, request: WorkspaceRequest) -> PreparationStep | None:
    """Return the last step, if it was for an equal request and its pod is still in service."""
    step = _last(seen)
    pod = seen.pod
    if step is None or step.action.request != request:
        return None
    return step if pod and pod.is_in_service and pod.agent == step.action.agent else None


def keep_waiting(action: Preparation) -> Decision:
    claim = as_claim(action.identity) if isinstance(action, SelectStack) else None
    return Decision(action=KeepWaiting(), pod_need=PodNeed.IN_USE, claim=claim)


def _last(seen: Observation) -> PreparationStep | None:
    last_action = seen.last_action
    if last_action is None or not isinstance(last_action.action, Preparation):
        return None
    # The step's attempt has ended, but the reply to the write that recorded the end was lost.
    use = seen.stack.status.last_pod_use
    if seen.stack.status.hold or (use and use.name == last_action.action.request.name):
        return None
    return PreparationStep(last_action.action, last_action.result)
