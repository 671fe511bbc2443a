"""What a destroy runs on: the source that was deployed, or else an empty project."""

from dataclasses import replace

from agent.redaction import MASK
from controllers.api.reasons import REASONS, Reason
from controllers.api.stack import FAILED, ProjectInfo, StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.kinds import kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.origin import InPod, Origin
from controllers.stack.model.requests import RunRequest, digest_that_counts
from controllers.stack.model.results import Failure
from controllers.stack.model.source import IN_POD, NotListed, Source, Unresolved
from controllers.stack.rules.ownership.identity import as_claim
from kube.conditions import STALLED
from kube.objects import Json

_MAX_CAUSE_LENGTH = 500
# Pulumi checks the configuration against the project file even for a destroy, and then says this.
_CONFIGURATION_REFUSED = "validating stack config"
# After a failure for any other reason, an empty project would fail in the same way.
_MAY_BE_THE_SOURCES_FAULT = (
    Reason.UPDATE_FAILED,
    Reason.WORKSPACE_FAILED,
    Reason.IDENTITY_CHANGED,
    Reason.SETTING_REFUSED,
    Reason.RUNTIME_MISSING,
)


def deployed_source(seen: Observation) -> Source | str:
    """Return the source of the last update, or why the next attempt has to do without it."""
    status, current = seen.stack.status, seen.source
    last, known = status.last_update, status.deployed_source
    revision = known.revision if known else last and last.last_successful_commit
    source = Source(known.url, known.digest, known.revision, known.kind) if known else None
    if isinstance(current, Source):
        has_changed = known and digest_that_counts(seen.stack, current) not in ("", known.digest)
        source = current if current.revision == revision and not has_changed else source
    elif not seen.has_warm_pod:
        source = None  # Only the pod of the last run could still have it.
    # A project in the pod is there only as long as the Stack's template says so.
    if source is None or (source == IN_POD) != (current == IN_POD):
        return "the source that was deployed is no longer available"
    return status.destroy_fallback or source


def recorded_project(status: StackStatus) -> ProjectInfo | None:
    if claim := as_claim(status.identity):
        return ProjectInfo(claim.project, claim.runtime)
    return status.project_info


def spec_for(seen: Observation, spec: StackSpec) -> StackSpec:
    """A destroy targets the Pulumi stack that was deployed, even if the spec has changed since.

    A change to the pod's manifest would cost the warm pod, which may have the last copy of the
    source and the Secrets. So that pod keeps its own way to find the backend.
    """
    is_warm = has_pod_of_update(seen)
    changes: Json = {}
    if claim := as_claim(seen.stack.status.identity):
        changes["stack"] = claim.stack
        # A masked URL cannot be used. The spec's is used instead, and must lead to the same place.
        if MASK not in claim.backend and (names_backend(spec) or not is_warm):
            changes["backend"] = claim.backend
    return spec.model_copy(update=changes)


def names_backend(spec: StackSpec) -> bool:
    """A URL with $(NAME) in it is known only in the pod."""
    return bool(spec.backend) and "$(" not in str(spec.backend)


def origin_for(seen: Observation) -> Origin:
    """An empty project needs no `dir`. But the warm pod's manifest has one, and must not change."""
    origin = seen.stack.origin
    return origin if has_pod_of_update(seen) or isinstance(origin.place, InPod) else Origin()


def has_pod_of_update(seen: Observation) -> bool:
    """Tell whether the warm pod dates from before the deletion."""
    pod, deleted_at = seen.pod, seen.stack.deleted_at
    return bool(seen.has_warm_pod and pod and deleted_at and pod.created_at < deleted_at)


def fall_back(seen: Observation, request: RunRequest, failure: Failure) -> Decision | None:
    """If the deployed source cannot be prepared, the same attempt goes on without it."""
    status = seen.stack.status
    is_optional = request.kind.tears_down and not request.spec.always_runs_program
    can_do_without = is_optional and isinstance(request.source, Source) and recorded_project(status)
    if not can_do_without or failure.reason not in _MAY_BE_THE_SOURCES_FAULT:
        return None
    why = f"the source that was deployed cannot be used: {failure.message[:_MAX_CAUSE_LENGTH]}"
    status = replace(status, destroy_fallback=why)
    return Decision(in_progress(why), status, recheck=0, pod_need=PodNeed.UNCHANGED)


def fallback_after_failed_destroy(status: StackStatus, failure: Failure) -> str | None:
    """The next attempt tries the source again, unless that may be what makes the destroy fail."""
    if status.destroy_fallback:
        return None
    if _CONFIGURATION_REFUSED in failure.message:
        cause = failure.message[:_MAX_CAUSE_LENGTH]
        return f"the Stack's configuration does not suit the source that was deployed: {cause}"
    updates = (past for past in status.history or () if kind_named(past.type).deploys)
    newest = next(updates, None)
    if newest and newest.state == FAILED:
        return "both the last update and the last destroy failed with the source"
    return None


def explain_need_of(source: Unresolved | NotListed) -> Unresolved | NotListed:
    if isinstance(source, NotListed) or REASONS[source.reason].condition != STALLED:
        return source
    return source._replace(
        message=f"this destroy runs the program and so needs its source, but {source.message}."
        " Restore the source, or turn off runProgram or destroyOnFinalize"
    )
