"""Records a revision as seen, without running Pulumi, if it changes none of the Stack's paths.

The agent hashes the files when it loads the project. With no hash on either side, the run goes on.
"""

from controllers.api.reasons import EventReason
from controllers.api.stack import SUCCEEDED
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import PathsHashed, ProjectLoaded
from controllers.stack.model.source import Source
from controllers.stack.rules.schedule import why_due
from controllers.stack.rules.status import plan, runs
from controllers.stack.rules.status.source import with_deployed_source
from controllers.stack.rules.workspace import omissions, steps

_PATTERNS_NAMED = 5


def can_skip(seen: Observation, request: RunRequest) -> bool:
    """Tell whether only a new revision has made the run due, and its files are the same."""
    step = steps.last_for(seen, request)
    last = seen.stack.status.last_update
    if not (step and isinstance(loaded := step.result, ProjectLoaded) and last):
        return False
    if not request.kind.needs_program or omissions.refusal_for(loaded.omissions):
        return False
    if last.state != SUCCEEDED or not last.paths_digest or last.paths_digest != loaded.paths.digest:
        return False
    after_skip = runs.with_revision_seen(seen.stack.status, last, request.inputs)
    return why_due(seen.stack.with_status(after_skip), request.inputs, seen.now) is None


def skip(seen: Observation, request: RunRequest) -> Decision:
    status = seen.stack.status
    assert status.last_update  # Only a Stack that has run can skip a revision.
    status = runs.with_revision_seen(status, status.last_update, request.inputs)
    status = runs.with_pod_use(status, f"paths-{request.name_suffix}", seen.pod_uid, seen.now)
    status = plan.without_plan(status)
    if request.kind.planned_or_self.deploys and isinstance(request.source, Source):
        # Flux soon stops serving the artifact that was deployed.
        status = with_deployed_source(status, request.source)
    message = f"revision {request.inputs.commit} changes none of the Stack's paths"
    event = Notice("Normal", EventReason.REVISION_SKIPPED, message)
    return Decision(in_progress(message), status, (event,), pod_need=PodNeed.UNCHANGED)


def warnings_about(paths: PathsHashed) -> list[Notice]:
    patterns = ", ".join(map(repr, paths.unmatched[:_PATTERNS_NAMED]))
    message = f"every revision runs, because no file matches {patterns} in spec.paths"
    return [Notice("Warning", EventReason.SPEC_WARNING, message)] if patterns else []
