"""Takes a run from its request to its start, through a workspace that is ready."""

import hashlib
import hmac
from collections.abc import Iterator
from dataclasses import replace

from controllers.api.reasons import EventReason
from controllers.api.stack import CurrentUpdate, StackStatus
from controllers.stack.model.actions import SelectStack, StartRun
from controllers.stack.model.decision import Decision, Goal, PodNeed, in_progress
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest, random_name
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.ownership.claims import is_newcomer
from controllers.stack.rules.run import path_filter
from controllers.stack.rules.run.ending import record_failure_before_start
from controllers.stack.rules.run.following import progress_of
from controllers.stack.rules.status import (
    deletion,
    locks,
    ownership,
    plan,
    project,
    rejection,
    rollback,
    runs,
)
from controllers.stack.rules.status.source import with_deployed_source
from controllers.stack.rules.workspace import omissions, preparation
from controllers.stack.rules.workspace.readiness import FailedWorkspace, ReadyWorkspace
from controllers.stack.spec.warnings import warnings_for

_SPEC_WARNINGS_PER_RUN = 5


def request_for(seen: Observation, goal: Goal, why: str) -> RunRequest:
    spec = config_from.spec_with_outputs(seen.stack, seen.neighbours.stacks)
    if seen.stack.deleted_at:
        spec = deployed.aimed_at_deployed_stack(seen, spec)
    return RunRequest(
        kind=goal.kind,
        inputs=goal.inputs,
        source=goal.source,
        origin=deployed.origin_for(seen, goal.source),
        spec=spec,
        name=random_name(goal.kind.name, seen.random),
        why=why,
        why_without_source=goal.why_without_source,
    )


def advance(seen: Observation, request: RunRequest) -> Decision:
    """Return the next step towards the start of the run."""
    if skipped := path_filter.skip_if_files_are_known(seen, request):
        return skipped
    match preparation.prepare(seen, request):
        case ReadyWorkspace() as ready:
            return _start_or_refuse(seen, ready)
        case FailedWorkspace() as failed:
            return record_failure_before_start(seen, failed)
        case next_step:
            return next_step


def _start_or_refuse(seen: Observation, ready: ReadyWorkspace[RunRequest]) -> Decision:
    seen = seen.with_status(ready.status)
    refusal = preparation.refusal_to_deploy(seen.stack, ready)
    if refusal and ready.request.kind.planned_or_self.deploys:
        failed = FailedWorkspace(ready.request, refusal, ready.selection.started_at)
        return record_failure_before_start(seen, failed)
    if _begins_adoption(seen.stack, ready):
        progress = in_progress("the Pulumi stack has resources already, so the update is planned")
        status = plan.with_adoption(seen.stack.status, is_under_way=True)
        return Decision(progress, status, recheck=0, pod_need=PodNeed.IN_USE)
    return _start(seen, ready)


def _begins_adoption(stack: Stack, ready: ReadyWorkspace[RunRequest]) -> bool:
    """Tell whether this is the Stack's first update, of resources that flumi has not deployed."""
    is_first = not (ownership.as_claim(stack.status.identity) or stack.status.adopting)
    is_update = ready.request.kind.planned_or_self.deploys
    return is_first and is_update and bool(ready.resource_count) and not ready.has_owner


def _start(seen: Observation, ready: ReadyWorkspace[RunRequest]) -> Decision:
    """Return the decision that records the run and its identity, and then asks for its start.

    In this order, any later leader can find the run.
    """
    request = ready.request
    selection = ready.selection
    run = replace(
        request.as_attempt(selection.agent.pod_uid, seen.now),
        empty=(selection.program_is_empty and request.kind.planned_or_self.deploys) or None,
        paths_digest=selection.paths.digest or None,
        plans_rejected=seen.stack.status.plans_rejected,
        guard=plan.guard_for(seen.stack, request.kind.planned_or_self, request.inputs),
        deployed_commit=deployed.deployed_commit(seen.stack.status) or None,
    )
    settings = seen.installation.pod_settings
    assert settings  # No pod is made without them.
    status = runs.with_current(_status_at_start(seen, ready), run)
    start = StartRun(
        agent=selection.agent,
        run_name=request.name,
        request=request,
        dead_lock_holders=locks.holders_to_clear(status, seen.stack.annotations.dead_locks),
        owner=selection.owner,
        plan_salt=plan_salt(seen.stack, request, selection, settings.plan_key),
        approved_plan=next(iter(seen.stack.approvals), ""),
        policy_packs=(*settings.policy_packs, *(request.spec.policy_packs or ())),
        deployed_commit=run.deployed_commit or "",
        secret_places=status.secret_places or (),
    )
    return Decision(
        progress_of(run),
        status,
        events=()
        if request.kind.is_background
        else tuple(_events_at_start(seen.stack, ready, run)),
        action=start,
        pod_need=PodNeed.IN_USE,
        claim=ownership.as_claim(status.identity),
    )


def _status_at_start(seen: Observation, ready: ReadyWorkspace[RunRequest]) -> StackStatus:
    stack = seen.stack
    status = stack.status
    request = ready.request
    if is_newcomer(stack):  # It may meet the lock of the Stack that it replaces.
        status = locks.with_dead_holders(status, *seen.neighbours.dead_lock_holders)
    if request.plan and request.is_approved:
        status = plan.with_approval_used(status, request.plan.id)
    status = rollback.with_run_started(status, request)
    if request.kind.needs_program:
        status = path_filter.with_paths_recorded(status, request, ready.selection.paths)
    if not request.kind.changes_state:
        return ownership.with_previewed(status, ready.identity)

    status = rejection.without_replaced_rejection(status, request.kind.name, request.inputs)
    status = ownership.with_claim(plan.without_plan(status), ready.identity)
    if request.kind.deploys and isinstance(request.source, Source):
        status = with_deployed_source(status, request.source)
        if not ready.selection.program_is_empty:  # Even an update that fails may create resources.
            status = project.with_empty(status, is_empty=False)
    if request.kind.tears_down and stack.spec.removes_stack:
        status = deletion.with_removal(status, has_started=True)
    return status


def plan_salt(stack: Stack, request: RunRequest, selection: SelectStack, key: bytes) -> str:
    """Bind a plan's id to its Stack, spec, files and outputs, and let no decided plan come again.

    The commit, a request to reconcile and the watched objects are left out. So none of them voids
    an approval, unless a step or a value changes.
    """
    if not (request.binding_plan_id or request.kind.plan_of):
        return ""
    inputs = request.inputs
    files = selection.paths.digest or selection.git_tree or inputs.digest
    parts = (
        stack.uid,
        inputs.generation,
        # A destroy usually has no source among its inputs.
        inputs.commit and (files or inputs.commit),
        inputs.outputs_digest or "",
        (stack.status.approvals_used or 0) + (stack.status.plans_rejected or 0),
    )
    return hmac.new(key, repr(parts).encode(), hashlib.sha256).hexdigest()


def _events_at_start(
    stack: Stack, ready: ReadyWorkspace[RunRequest], run: CurrentUpdate
) -> Iterator[Notice]:
    request = ready.request
    yield Notice(
        "Normal", EventReason.UPDATE_DETECTED, f"{run.name}{runs.who_decided(run)}: {request.why}"
    )
    if not (request.kind.tears_down or _has_succeeded_since_edit(stack)):
        for warning in warnings_for(request.spec, stack.origin)[:_SPEC_WARNINGS_PER_RUN]:
            yield Notice("Warning", EventReason.SPEC_WARNING, warning.text)
    yield from path_filter.warnings_about(ready.selection.paths)
    yield from omissions.warnings_about(ready.selection.omissions)
    if request.why_without_source:
        message = f"{request.name} uses an empty project, because {request.why_without_source}"
        yield Notice("Warning", EventReason.DESTROY_WITHOUT_SOURCE, message)


def _has_succeeded_since_edit(stack: Stack) -> bool:
    last = stack.status.last_update
    return bool(last and last.generation == stack.spec_version.generation and not last.failures)
