"""What a preview's result depends on, and whether its Stack lets it run now."""

import hashlib
from collections.abc import Mapping

from controllers.api.plans import Plan
from controllers.api.reasons import Reason
from controllers.api.stack import LastUpdate
from controllers.api.stack_preview import StackPreview
from controllers.api.summary import StackState
from controllers.stack.model.origin import PROGRAM_KIND, GitRef
from controllers.stack.model.results import Failure
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.previews.planning import approval_rule_for
from kube.objects import ObjectKey


def basis_of(stack: Stack, stacks: Mapping[ObjectKey, Stack]) -> str:
    """Return a hash of all that may give a preview of the Stack another plan or id.

    A commit that changes none of the Stack's files, or a run that changes nothing, keeps it.
    """
    status = stack.status
    newest = _newest_attempt(stack)
    parts = (
        stack.spec_version,
        stack.spec.previews,
        approval_rule_for(stack),
        newest.paths_digest or newest.commit,
        newest.watched,
        config_from.digest_for(stack, stacks),
        status.state_changes,
        status.approvals_used,
        status.plans_rejected,
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def is_busy(stack: Stack) -> bool:
    """Tell whether the Stack is at work of its own, which may change the basis."""
    summary = stack.summary
    is_working = summary.state in (StackState.PENDING, StackState.RUNNING)
    return is_working or summary.reason == Reason.STACK_PROCESSING or bool(stack.status.hold)


def refusal_of(
    preview: StackPreview, stack: Stack | None, stacks: Mapping[ObjectKey, Stack]
) -> Failure | None:
    """Return why the preview cannot be planned at all."""
    if stack is None or stack.deleted_at:
        message = f"the Stack {preview.stack.name} does not exist, or is being deleted"
        return Failure(Reason.SPEC_INVALID, message)
    if problem := _problem_in(preview, stack):
        return Failure(Reason.SPEC_INVALID, problem)
    if problem := config_from.problem_among(stack, stacks):
        return Failure(Reason.OUTPUT_UNAVAILABLE, problem)
    return None


def _problem_in(preview: StackPreview, stack: Stack) -> str | None:
    if stack.spec.problem:
        return f"the Stack's spec is invalid: {stack.spec.problem}"
    if stack.spec.previews is None:
        return (
            "a preview runs code that nobody has reviewed, so the Stack has to allow it. Set"
            " spec.pullRequests.serviceAccountName, or spec.pullRequests.sameCredentials"
        )
    fields = {
        "revision": preview.revision,
        "source": preview.source,
        "program": preview.program_json,
    }
    given = [name for name, value in fields.items() if value]
    if isinstance(stack.origin.place, GitRef):
        deploys, needed = "from git", "revision"
    elif stack.source and stack.source.kind == PROGRAM_KIND:
        deploys, needed = "a Program", "program"
    elif stack.source:
        deploys, needed = f"a {stack.source.kind.kind}", "source"
    else:
        return "only a Stack with projectRepo, fluxSource or programRef can be previewed"
    if given != [needed]:
        return f"the Stack deploys {deploys}, so its preview needs spec.{needed}, and only that"
    return None


def _newest_attempt(stack: Stack) -> Plan | LastUpdate:
    status = stack.status
    rejected = status.rejection and status.rejection.plan
    return status.plan or rejected or status.last_update or LastUpdate()
