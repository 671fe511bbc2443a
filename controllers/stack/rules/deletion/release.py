"""Whether a deleted Stack needs a destroy before its finalizer goes."""

from dataclasses import replace

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import SUCCEEDED
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import Notice, Release, Severity
from controllers.stack.model.decision import Decision, PodNeed, ask_for, wait
from controllers.stack.model.kinds import DESTROY, kind_named
from controllers.stack.model.observation import Cascade, Crd, Observation
from controllers.stack.model.results import Answer
from controllers.stack.model.stack import Stack
from controllers.stack.rules.deletion import successors
from controllers.stack.rules.ownership.claims import block_destroy
from controllers.stack.rules.ownership.identity import as_claim, describe, with_inheritance
from kube.conditions import STALLED

DISCOVERY_LAG_SECONDS = 3
"""How long the API server's discovery may take to show that a CRD is being deleted."""


def with_cascade_recorded(seen: Observation) -> Stack:
    """Record that the deletion had --cascade=orphan, or at its first sight that it may have had.

    The evidence does not last. A pod may go, and new pods and records always have an owner.
    """
    stack = seen.stack
    if not (stack.deleted_at and may_be_destroyed(stack)) or seen.cascade is Cascade.DELETE:
        return stack
    stalled = stack.status.condition(STALLED)
    could_not_record = stalled is not None and stalled.reason == Reason.CRD_OUTDATED
    is_first_sight = stack.status.observed_generation != stack.generation or could_not_record
    if seen.cascade is Cascade.UNKNOWN and (stack.status.cascade or not is_first_sight):
        return stack
    return replace(stack, status=replace(stack.status, cascade=seen.cascade.value))


def release_or_wait(seen: Observation) -> Decision | None:
    """Return None if the deleted Stack is to be destroyed."""
    stack = seen.stack
    if _is_destroyed(stack) or not (_destroy_is_asked_for(stack) or _has_deployed(stack)):
        return _release(seen, Release())
    if _is_removed(stack):
        message = (
            "The Pulumi stack is gone from its backend. An interrupted destroy has probably"
            " destroyed its resources and removed it, but did not report that"
        )
        return _release(seen, Release(Notice("Warning", EventReason.DESTROY_SKIPPED, message)))
    if why := _why_not_destroyed(seen):
        claim = as_claim(stack.status.identity)
        stays = f"The resources of {describe(claim)} stay" if claim else "Nothing is destroyed"
        message = f"{stays}, because {why}"
        severity: Severity = "Warning" if _destroy_is_asked_for(stack) else "Normal"
        return _release(seen, Release(Notice(severity, EventReason.DESTROY_SKIPPED, message)))
    if stack.status.cascade == Cascade.UNKNOWN and not stack.annotations.destroy_anyway:
        doubt = "no manager saw the deletion, and nothing shows whether it had --cascade=orphan"
        return block_destroy(stack, doubt)
    if seen.crd is Crd.UNKNOWN:
        left = (stack.deleted_at or 0) + DISCOVERY_LAG_SECONDS - seen.now
        return wait("checking that the Stack CRD is not being deleted", left)
    return None if stack.annotations.destroy_anyway else successors.hold_destroy(seen)


def may_be_destroyed(stack: Stack) -> bool:
    """Tell whether `release_or_wait` needs to know about the CRD and the Stack's records."""
    may_destroy = _destroy_is_asked_for(stack) and _has_deployed(with_inheritance(stack))
    return may_destroy and not _is_destroyed(stack)


def stop_at_targets(stack: Stack, spec: StackSpec) -> Decision | None:
    """pulumi-kubernetes-operator destroys only these targets, and their Stack then goes."""
    if not spec.run_options.target or stack.annotations.destroy_anyway:
        return None
    doubt = "updateTemplate.spec.target limits this Stack to a part of its Pulumi stack"
    return block_destroy(stack, doubt)


def wait_for_collector(seen: Observation) -> Decision | None:
    """During a foreground deletion, the garbage collector would delete any pod that we start."""
    if "foregroundDeletion" in seen.stack.finalizers:
        return wait("waiting for the garbage collector to finish the foreground deletion")
    return None


def _why_not_destroyed(seen: Observation) -> str | None:
    stack, status = seen.stack, seen.stack.status
    if not _destroy_is_asked_for(stack):
        return "destroyOnFinalize is off"
    if stack.policy.preview:
        return "this Stack only previews"
    if status.conflict and not as_claim(status.identity) and not _has_tried_to_destroy(stack):
        return f"Stack {status.conflict.stack} owns {describe(status.conflict.identity)}"
    if not _has_deployed(stack):
        return (
            "this Stack's status records no update. If it was restored without its status, its"
            " resources still exist: create it again, and delete it once it has run"
        )
    if Cascade.ORPHAN in (seen.cascade, status.cascade):
        return "the Stack was deleted with --cascade=orphan"
    if seen.crd is Crd.BEING_DELETED:  # Uninstalling flumi must not destroy anything.
        return "the Stack CRD is being deleted"
    if not stack.annotations.destroy_anyway and (successor := successors.appointed(seen)):
        return f"Stack {successor.key} takes them over"
    return None


def _is_destroyed(stack: Stack) -> bool:
    last = stack.status.last_update
    return last is not None and last.state == SUCCEEDED and kind_named(last.type) is DESTROY


def _is_removed(stack: Stack) -> bool:
    """Pulumi removes a stack only after it has destroyed all of its resources."""
    last = stack.status.last_update
    return bool(stack.status.removal_started and last and last.reason == Reason.STACK_NOT_FOUND)


def _has_tried_to_destroy(stack: Stack) -> bool:
    last = stack.status.last_update
    return last is not None and kind_named(last.type).tears_down


def _has_deployed(stack: Stack) -> bool:
    return bool(as_claim(stack.status.identity) or stack.status.inherited)


def _destroy_is_asked_for(stack: Stack) -> bool:
    """A Stack whose spec is too deep to read stalls, and so keeps its finalizer."""
    return stack.policy.destroy_on_finalize or not stack.spec_json


def _release(seen: Observation, release: Release) -> Decision:
    if seen.result_of(release) is Answer.DONE:  # The watch will soon report the Stack as gone.
        return Decision(pod_need=PodNeed.UNCHANGED)
    return ask_for(seen, release)
