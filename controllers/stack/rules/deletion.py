"""Whether a deleted Stack needs a destroy before its finalizer goes, and what that destroy uses."""

from agent.redaction import MASK
from controllers.api.reasons import REASONS, EventReason
from controllers.api.stack import SUCCEEDED, ProjectInfo, StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.record import Stack
from controllers.stack.rules.action_results import Answer
from controllers.stack.rules.actions import Notice, Release
from controllers.stack.rules.decision import Decision, PodNeed, ask_for, wait
from controllers.stack.rules.identity import as_claim, with_inheritance
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.observation import Crd, Observation
from controllers.stack.sources.source import NotListed, Unresolved
from kube.conditions import STALLED
from kube.objects import Json

DISCOVERY_LAG_SECONDS = 3
"""How long the API server's discovery may take to show that a CRD is being deleted."""

_SKIPPED_FOR_CRD = Notice(
    "Warning",
    EventReason.DESTROY_SKIPPED,
    "the Stack CRD is being deleted, so this Stack's resources are not destroyed",
)


def release_or_wait(seen: Observation) -> Decision | None:
    """Return None if the deleted Stack is to be destroyed."""
    stack = seen.stack
    if not _needs_destroy(stack):
        return _release(seen, Release())
    if seen.crd is Crd.BEING_DELETED:  # Uninstalling flumi must not destroy anything.
        return _release(seen, Release(_SKIPPED_FOR_CRD))
    if seen.crd is Crd.UNKNOWN:
        left = (stack.deleted_at or 0) + DISCOVERY_LAG_SECONDS - seen.now
        return wait("checking that the Stack CRD is not being deleted", left)
    return None


def needs_crd_check(stack: Stack) -> bool:
    """Tell whether `release_or_wait` may need to know if the CRD is being deleted."""
    return not stack.status.current_update and _needs_destroy(with_inheritance(stack))


def wait_for_collector(seen: Observation) -> Decision | None:
    """During a foreground deletion, the garbage collector would delete any pod that we start."""
    if "foregroundDeletion" in seen.stack.finalizers:
        return wait("waiting for the garbage collector to finish the foreground deletion")
    return None


def spec_for_destroy(spec: StackSpec, status: StackStatus) -> StackSpec:
    """A destroy targets the Pulumi stack that was deployed, even if the spec has changed since."""
    changes: Json = {}
    if claim := as_claim(status.identity):
        changes["stack"] = claim.stack
        # A masked URL cannot be used. The spec's is used instead, and must lead to the same place.
        if MASK not in claim.backend:
            changes["backend"] = claim.backend
    if not spec.destroy_runs_program:
        # The configuration is left out, since its Secrets may have been deleted with the Stack.
        changes |= dict.fromkeys(("config", "config_ref", "secrets", "secrets_ref"))
        changes["flux_source"] = None if recorded_project(status) else spec.flux_source
    return spec.model_copy(update=changes)


def recorded_project(status: StackStatus) -> ProjectInfo | None:
    if claim := as_claim(status.identity):
        return ProjectInfo(claim.project, claim.runtime)
    return status.project_info


def explain_need_of(source: Unresolved | NotListed) -> Unresolved | NotListed:
    if isinstance(source, NotListed) or REASONS[source.reason].condition != STALLED:
        return source
    return source._replace(
        message=f"this destroy runs the program and so needs its source, but {source.message}."
        " Restore the source, or turn off runProgram or destroyOnFinalize"
    )


def _needs_destroy(stack: Stack) -> bool:
    status, last = stack.status, stack.status.last_update
    if last and last.state == SUCCEEDED and kind_named(last.type).tears_down:
        return False
    return _destroy_is_asked_for(stack) and bool(as_claim(status.identity) or status.inherited)


def _destroy_is_asked_for(stack: Stack) -> bool:
    """A Stack whose spec is too deep to read stalls, and so keeps its finalizer."""
    return stack.policy.destroy_on_delete or not stack.spec_json


def _release(seen: Observation, release: Release) -> Decision:
    if seen.result_of(release) is Answer.DONE:  # The watch will soon report the Stack as gone.
        return Decision(pod_need=PodNeed.UNCHANGED)
    return ask_for(seen, release)
