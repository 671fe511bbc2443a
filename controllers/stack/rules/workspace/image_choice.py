"""Records the toolchain that a project needs. The next pass replaces a pod of another image."""

from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, ProjectLoaded
from controllers.stack.model.source import Source
from controllers.stack.pod import images
from controllers.stack.spec.validation import parse_spec


def after_load(seen: Observation, request: RunRequest, loaded: ProjectLoaded) -> Decision | None:
    """Return None if the recorded toolchain is still the right one."""
    status, settings = seen.stack.status, seen.installation.pod_settings
    if not (settings and loaded.toolchain and isinstance(request.source, Source)):
        return None
    toolchain = images.toolchain_to_record(
        loaded.toolchain, loaded.lacks_programs, status.toolchain, settings.defaults.images
    )
    if toolchain == status.toolchain:
        return None
    progress = in_progress(f"choosing the image for a {loaded.toolchain} project")
    status = replace(status, toolchain=toolchain)
    return Decision(progress, status, recheck=0, pod_need=PodNeed.IN_USE)


def reconsidered(seen: Observation, failure: Failure) -> Failure:
    """A missing runtime needs no person, and so is no stall, if the next pod will have it."""
    if not failure.toolchain:
        return failure
    spec = parse_spec(seen.stack)
    names_image = isinstance(spec, StackSpec) and spec.workspace.image
    if names_image or seen.stack.status.discovered_toolchain:
        return replace(failure, toolchain="")
    message = (
        f"a component, a plugin or a policy pack needs {failure.toolchain}, which the pod's image"
        " lacks. The next attempt uses the image with every runtime"
    )
    return Failure(Reason.UPDATE_FAILED, message, failure.toolchain)


def after_failure(status: StackStatus, failure: Failure) -> StackStatus:
    """Pulumi may ask for a runtime that the project's files do not show."""
    if not failure.toolchain:
        return status
    return replace(status, discovered_toolchain=failure.toolchain[:100])
