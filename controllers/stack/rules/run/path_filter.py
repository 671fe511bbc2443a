"""Records a revision as seen, without running Pulumi, if it changes none of the Stack's paths.

The agent hashes the files when it loads the project. With no hash on either side, the run goes on.
"""

from dataclasses import replace

from controllers.api.reasons import EventReason
from controllers.api.stack import SUCCEEDED, PodUse
from controllers.stack.model.actions import Notice
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.kinds import PREVIEW, UP
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import PathsHashed, ProjectLoaded
from controllers.stack.model.source import Source
from controllers.stack.rules.schedule import why_due
from kube.objects import timestamp


def skip(seen: Observation, request: RunRequest, loaded: ProjectLoaded) -> Decision | None:
    """Return None if the run is needed."""
    status, last, source = seen.stack.status, seen.stack.status.last_update, request.source
    if not (last and isinstance(source, Source) and request.kind.intent in (UP, PREVIEW)):
        return None
    if last.state != SUCCEEDED or not last.paths_digest or last.paths_digest != loaded.paths.digest:
        return None
    inputs, name = request.inputs, f"paths-{request.name.rpartition('-')[2]}"
    pod_uid, ended = seen.pod.uid if seen.pod else None, timestamp(seen.now)
    status = replace(
        status,
        last_update=replace(last, seen_commit=inputs.revision, seen_digest=inputs.digest or None),
        last_check=PodUse(name=name, state=SUCCEEDED, pod_uid=pod_uid, end_time=ended),
        plan=None,
    )
    if why_due(replace(seen.stack, status=status), request.spec, inputs, seen.now):
        return None
    if request.kind.intent.deploys:  # Flux soon stops serving the artifact that was deployed.
        status = replace(status, deployed_source=source.as_deployed())
    message = f"revision {inputs.revision} changes none of the Stack's paths"
    event = Notice("Normal", EventReason.REVISION_SKIPPED, message)
    return Decision(in_progress(message), status, (event,), pod_need=PodNeed.UNCHANGED)


def warnings_about(paths: PathsHashed) -> list[Notice]:
    patterns = ", ".join(map(repr, paths.unmatched[:5]))
    message = f"every revision runs, because no file matches {patterns} in spec.paths"
    return [Notice("Warning", EventReason.SPEC_WARNING, message)] if patterns else []
