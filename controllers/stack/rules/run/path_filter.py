"""Records a revision as seen, without running Pulumi, if it changes none of the Stack's paths.

Files that a person has rejected or rolled back count as seen too. So a commit to another part of
the repository does not bring them back.

The agent hashes the files when it loads the project. A git commit needs no pod for that, if a poll
has found that it has the same selected files as one whose hash is known. With no hash on either
side, the run goes on.
"""

from controllers.api.reasons import EventReason
from controllers.api.stack import SUCCEEDED, SelectedFiles, StackStatus
from controllers.stack.model.actions import SelectStack
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import PathsHashed, ProjectLoaded
from controllers.stack.model.source import GIT, Comparison, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.project_source import template_uses_source
from controllers.stack.rules.last_attempt import RECORDING
from controllers.stack.rules.schedule import why_due
from controllers.stack.rules.status import plan, project, rejection, rollback, runs
from controllers.stack.rules.status.source import with_deployed_source
from controllers.stack.rules.workspace import omissions, steps

_PATTERNS_NAMED = 5


def skip_if_files_are_known(seen: Observation, request: RunRequest) -> Decision | None:
    """Skip the run if only a new revision has made it due, and that has no new files."""
    loaded = _loaded_for(seen, request)
    paths = loaded.paths if loaded else _paths_known_from_poll(seen, request)
    if not (paths.digest and request.kind.needs_program):
        return None
    if loaded and omissions.refusal_for(loaded.omissions):
        return None
    status = (
        _if_rolled_back(seen, request, paths.digest)
        or _if_deployed(seen, request, paths.digest)
        or _if_rejected(seen, request, paths.digest)
    )
    if status is None:
        return None
    status = with_paths_recorded(status, request, paths)
    if loaded:
        status = runs.with_pod_use(status, f"paths-{request.name_suffix}", seen.pod_uid, seen.now)
    message = f"revision {request.inputs.commit} changes none of the Stack's paths"
    event = Notice("Normal", EventReason.REVISION_SKIPPED, message)
    return Decision(RECORDING, status, (event,), pod_need=PodNeed.UNCHANGED)


def with_paths_recorded(
    status: StackStatus, request: RunRequest, paths: PathsHashed
) -> StackStatus:
    """Record what the path filter selects, so that a poll can compare the next commit with it."""
    source = request.source
    selected = None
    is_commit = isinstance(source, Source) and source.kind == GIT
    # A user's container may copy any file over a selected one, which git's listings do not show.
    if is_commit and paths.digest and paths.own_paths and not template_uses_source(request.spec):
        selected = SelectedFiles(
            generation=request.inputs.generation or 0,
            commit=request.inputs.commit or "",
            digest=paths.digest,
        )
    return project.with_paths(status, paths.own_paths, selected)


def comparison_for(stack: Stack, commit: str) -> Comparison | None:
    """Return the question whose answer may spare the Stack a pod for that commit."""
    known = stack.status.selected_files
    path_filter = stack.path_filter
    if not (known and path_filter) or known.generation != stack.spec_version.generation:
        return None
    return None if known.commit == commit else Comparison((known.commit, commit), path_filter)


def _paths_known_from_poll(seen: Observation, request: RunRequest) -> PathsHashed:
    status = seen.stack.status
    comparison = comparison_for(seen.stack, request.inputs.commit or "")
    if not (status.selected_files and comparison and seen.has_same_files.get(comparison)):
        return PathsHashed()
    return PathsHashed(status.selected_files.digest, own_paths=status.own_paths or ())


def _loaded_for(seen: Observation, request: RunRequest) -> ProjectLoaded | SelectStack | None:
    """Return what the load has found. A rejection may still arrive during the step after it."""
    match steps.last_for(seen, request):
        case (_, ProjectLoaded() as loaded) | (SelectStack() as loaded, _):
            return loaded
    return None


def _if_deployed(seen: Observation, request: RunRequest, files: str) -> StackStatus | None:
    last = seen.stack.status.last_update
    if last is None or last.state != SUCCEEDED or last.paths_digest != files:
        return None
    status = runs.with_revision_seen(seen.stack.status, last, request.inputs)
    if why_due(seen.stack.with_status(status), request.inputs, seen.now):
        return None
    if request.kind.planned_or_self.deploys and isinstance(request.source, Source):
        # Flux soon stops serving the artifact that was deployed.
        status = with_deployed_source(status, request.source)
    return plan.without_plan(status)


def _if_rolled_back(seen: Observation, request: RunRequest, files: str) -> StackStatus | None:
    status = seen.stack.status
    inputs = request.inputs
    if inputs.rollback or all(each.paths_digest != files for each in status.rollbacks):
        return None
    return rollback.with_commit_passed_over(status, inputs.commit or "", files)


def _if_rejected(seen: Observation, request: RunRequest, files: str) -> StackStatus | None:
    rejected = seen.stack.status.rejection
    if rejected is None or rejected.plan.paths_digest != files:
        return None
    status = rejection.with_revision_seen(seen.stack.status, rejected, request.inputs)
    kind = request.kind.planned_or_self
    return status if rejection.rejection_of(status, kind, request.inputs) else None


def warnings_about(paths: PathsHashed) -> list[Notice]:
    patterns = ", ".join(map(repr, paths.unmatched[:_PATTERNS_NAMED]))
    message = f"every revision runs, because no file matches {patterns} in spec.paths"
    return [Notice("Warning", EventReason.SPEC_WARNING, message)] if patterns else []
