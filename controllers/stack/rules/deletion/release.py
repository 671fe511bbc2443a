"""When a deleted Stack may go without a destroy, or after one. Its finalizer is then removed."""

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import SUCCEEDED, StackStatus
from controllers.stack.model.actions import Release
from controllers.stack.model.decision import Decision, PodNeed, ask_for
from controllers.stack.model.events import Notice, Severity
from controllers.stack.model.observation import Cascade, Crd, Observation
from controllers.stack.model.results import Answer
from controllers.stack.model.stack import Stack
from controllers.stack.rules.deletion import order, successors
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.ownership.identity import describe
from controllers.stack.rules.status.ownership import as_claim, with_inheritance


def release_if_no_destroy_is_needed(seen: Observation) -> Release | None:
    """Return the action that lets the deleted Stack go, or None if it needs a destroy first."""
    stack = seen.stack
    is_asked_for = _destroy_is_asked_for(stack)
    if _is_destroyed(stack.status) or not (is_asked_for or _has_deployed(stack.status)):
        return Release()
    if _is_removed(stack.status):
        message = (
            "The Pulumi stack is gone from its backend. An interrupted destroy has probably"
            " destroyed its resources and removed it, but did not report that"
        )
        return Release(Notice("Warning", EventReason.DESTROY_SKIPPED, message))
    if why := _why_not_destroyed(seen):
        claim = as_claim(stack.status.identity)
        stays = f"The resources of {describe(claim)} stay" if claim else "Nothing is destroyed"
        severity: Severity = "Warning" if is_asked_for else "Normal"
        return Release(Notice(severity, EventReason.DESTROY_SKIPPED, f"{stays}, because {why}"))
    return None


def ask_for_release(seen: Observation, release: Release) -> Decision:
    """Ask for the release, once no other Stack's destroy needs this Stack's outputs."""
    result = seen.result_of(release)
    if result is Answer.DONE:  # The watch will soon report the Stack as gone.
        return Decision(pod_need=PodNeed.UNCHANGED)
    if result is None and seen.stack.status.outputs and (waiting := order.wait_for_readers(seen)):
        return waiting
    return ask_for(seen, release)


def may_be_destroyed(stack: Stack) -> bool:
    """Tell whether the Stack is deleted, has deployed something, and still asks for a destroy."""
    if not (stack.deleted_at and _destroy_is_asked_for(stack)):
        return False
    return _has_deployed(with_inheritance(stack.status)) and not _is_destroyed(stack.status)


def _why_not_destroyed(seen: Observation) -> str | None:
    stack = seen.stack
    status = stack.status
    if not _destroy_is_asked_for(stack):
        return "destroyOnFinalize is off"
    if stack.spec.preview:
        return "this Stack only previews"
    if status.conflict and not as_claim(status.identity) and not _has_tried_to_destroy(status):
        return f"Stack {status.conflict.stack} owns {describe(status.conflict.identity)}"
    if not _has_deployed(status):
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


def _is_destroyed(status: StackStatus) -> bool:
    last = status.last_update
    # A plan that succeeds never becomes the last update, so this is a real destroy.
    return last is not None and last.state == SUCCEEDED and kind_named(last.type).tears_down


def _is_removed(status: StackStatus) -> bool:
    """Tell whether a destroy has removed the Pulumi stack, which it does after all resources."""
    last = status.last_update
    return bool(status.removal_started and last and last.reason == Reason.STACK_NOT_FOUND)


def _has_tried_to_destroy(status: StackStatus) -> bool:
    last = status.last_update
    return last is not None and kind_named(last.type).tears_down


def _has_deployed(status: StackStatus) -> bool:
    return bool(as_claim(status.identity) or status.inherited)


def _destroy_is_asked_for(stack: Stack) -> bool:
    # A Stack whose spec is too deep to read stalls, and so keeps its finalizer.
    return stack.spec.destroy_on_finalize or not stack.spec.json
