"""Records the toolchain that a project needs. The next pass replaces a pod of another image."""

from controllers.api.reasons import Reason
from controllers.api.stack import StackStatus
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Failure, ProjectLoaded
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod import images
from controllers.stack.rules.status import project


def toolchain_for(
    status: StackStatus, request: WorkspaceRequest, loaded: ProjectLoaded, settings: PodSettings
) -> str | None:
    """Return the toolchain that the status should name. An empty project says nothing about it."""
    if not (loaded.toolchain and isinstance(request.source, Source)):
        return status.toolchain
    return images.toolchain_to_record(
        loaded.toolchain, loaded.lacks_programs, status.toolchain, settings.defaults.images
    )


def record(status: StackStatus, toolchain: str | None, loaded: ProjectLoaded) -> Decision:
    progress = in_progress(f"choosing the image for a {loaded.toolchain} project")
    status = project.with_toolchain(status, toolchain)
    return Decision(progress, status, recheck=0, pod_need=PodNeed.IN_USE)


def has_larger_image(stack: Stack) -> bool:
    """Tell whether the next pod could have more runtimes than the last one."""
    return not (stack.spec.names_image or stack.status.discovered_toolchain)


def retry_in_larger_image(toolchain: str) -> Failure:
    """Return the failure for a missing runtime that needs no person, and so is no stall."""
    message = (
        f"a component, a plugin or a policy pack needs {toolchain}, which the pod's image"
        " lacks. The next attempt uses the image with every runtime"
    )
    return Failure(Reason.UPDATE_FAILED, message, toolchain)
