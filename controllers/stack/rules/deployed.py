"""Finds what a Stack has deployed, for work that must not depend on what its spec says now.

That work is a destroy, a read of the state, and a hold of a deleted Stack.
"""

from typing import NamedTuple

from agent.redaction import MASK
from controllers.api.stack import SUCCEEDED, StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.observation import Observation
from controllers.stack.model.origin import InPod, Origin
from controllers.stack.model.source import IN_POD, EmptyProject, Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs.current import digest_that_counts
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.status.ownership import as_claim


class NoSource(NamedTuple):
    why: str


def deployed_source(seen: Observation) -> Source | NoSource:
    """Return the source of the last update, or why the next attempt has to do without it."""
    source = _available_source(seen)
    # A project in the pod is there only as long as the Stack's template says so.
    if source is None or (source == IN_POD) != (seen.source == IN_POD):
        return NoSource("the source that was deployed is no longer available")
    fallback = seen.stack.status.destroy_fallback
    return NoSource(fallback) if fallback else source


def deployed_commit(status: StackStatus) -> str | None:
    """Return the revision of the last update that has succeeded. A preview's does not count."""
    for past in status.history or ():
        if past.state == SUCCEEDED and kind_named(past.type).deploys:
            return past.commit
    has_deployed = status.deployed_by or status.inherited
    return (
        status.last_update.last_successful_commit if status.last_update and has_deployed else None
    )


def has_last_update_succeeded(status: StackStatus) -> bool:
    """Tell whether all that the last update asked for is deployed. A failed plan changes none."""
    last = status.last_update
    if last is None:
        return False
    kind = kind_named(last.type)
    if not kind.plan_of:
        return last.state == SUCCEEDED and kind.deploys
    updates = (past for past in status.history or () if not kind_named(past.type).plan_of)
    newest = next(updates, None)
    return newest is not None and newest.state == SUCCEEDED and kind_named(newest.type).deploys


def empty_project_for(status: StackStatus) -> EmptyProject | None:
    """Return an empty project with the name and runtime of the one that was deployed."""
    if claim := as_claim(status.identity):
        return EmptyProject(claim.project, claim.runtime)
    return status.project_info


def aimed_at_deployed_stack(seen: Observation, spec: StackSpec) -> StackSpec:
    """Return the spec with the Pulumi stack that was deployed, even if it names another now.

    A change to the pod's manifest would cost the warm pod, which may have the last copy of the
    source and the Secrets. So that pod keeps its own way to find the backend.
    """
    claim = as_claim(seen.stack.status.identity)
    if claim is None:
        return spec
    changes = {"stack": claim.stack}
    # A masked URL cannot be used. The spec's is used instead, and must lead to the same place.
    if MASK not in claim.backend and (
        names_backend(spec) or not has_pod_from_before_deletion(seen)
    ):
        changes["backend"] = claim.backend
    return spec.model_copy(update=changes)


def names_backend(spec: StackSpec) -> bool:
    """Tell whether the spec gives the backend. A URL with $(NAME) is known only in the pod."""
    return bool(spec.backend) and "$(" not in str(spec.backend)


def origin_for(seen: Observation, source: Source | EmptyProject) -> Origin:
    """Return the origin to build the pod for.

    An empty project needs none. But the warm pod's manifest has one, and must not change.
    """
    origin = seen.stack.origin
    if (
        isinstance(source, Source)
        or has_pod_from_before_deletion(seen)
        or isinstance(origin.place, InPod)
    ):
        return origin
    return Origin()


def has_pod_from_before_deletion(seen: Observation) -> bool:
    """Tell whether the Stack is deleted, and its warm pod dates from before the deletion."""
    pod = seen.pod
    deleted_at = seen.stack.deleted_at
    return bool(seen.has_warm_pod and pod and deleted_at and pod.created_at < deleted_at)


def _available_source(seen: Observation) -> Source | None:
    current = seen.source
    if isinstance(current, Source) and _is_deployed(seen.stack, current):
        return current
    known = seen.stack.status.deployed_source
    # If the source has gone, only the pod of the last run can still have its files.
    if known and (isinstance(current, Source) or seen.has_warm_pod):
        return Source(known.url, known.digest, known.revision, known.kind)
    return None


def _is_deployed(stack: Stack, source: Source) -> bool:
    known = stack.status.deployed_source
    if known is None:  # Another operator's status has only the revision.
        last = stack.status.last_update
        return last is not None and source.revision == last.last_successful_commit
    has_same_files = digest_that_counts(stack, source) in (None, known.digest)
    return source.revision == known.revision and has_same_files
