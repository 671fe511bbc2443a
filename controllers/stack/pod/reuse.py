"""What limits a pod's use for a later run, and the mounts that let the agent check its values."""

from enum import StrEnum

from agent.mounted_values import FROZEN_VARIABLE
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import BOOTSTRAP, MAIN, container_in, short_hash
from controllers.stack.model.origin import InPod, Origin
from controllers.stack.pod import project_source, references
from controllers.stack.pod.project_source import SHARE
from controllers.stack.pod.references import Reference
from kube.objects import Json

REUSE = "pulumi.com/workspace-reuse"


class Reuse(StrEnum):
    """What limits a pod's use for a later run. The annotation REUSE lists those that apply."""

    AFTER_CHECK = "after-check"
    """The pod uses Secrets or ConfigMaps, which may have changed."""
    SAME_ARTIFACT = "same-artifact"
    """An init container, which runs only once, may edit the project or has the only credentials."""
    NEVER = "never"
    """The agent cannot reset the project, or check a value of another container or a CSI driver."""


def limits_on_reuse(manifest: Json) -> list[str]:
    return str(manifest["metadata"]["annotations"][REUSE]).split(",")


def mount_values(pod: Json, spec: StackSpec) -> None:
    """Mount the values that the main container uses, so that the agent can see them change."""
    main = container_in(pod, MAIN)
    bootstrap = container_in(pod, BOOTSTRAP)
    frozen = _values_used_by(main, pod)
    wanted = frozen | references.in_configuration(spec)
    for whole in sorted({reference.whole for reference in wanted}):
        volume = f"{whole.kind.lower()}-{short_hash(whole.name.encode())}"
        pod["volumes"].append({"name": volume, **references.projection(whole, wanted)})
        mount = {"name": volume, "mountPath": f"{SHARE}/{whole.path}", "readOnly": True}
        main["volumeMounts"].append(mount)
        bootstrap["volumeMounts"].append(mount)
    if frozen:
        paths = " ".join(sorted(reference.path for reference in frozen))
        bootstrap["env"].append({"name": FROZEN_VARIABLE, "value": paths})
        bootstrap["workingDir"] = SHARE


def find_limits(
    pod: Json, spec: StackSpec, origin: Origin, built_in: tuple[str, ...]
) -> list[Reuse]:
    """Return what limits the pod's use for a later run."""
    frozen = _values_used_by(container_in(pod, MAIN), pod)
    has_unseen = any(
        used not in frozen and used.whole not in frozen
        for container in pod["initContainers"] + pod["containers"]
        for used in _values_used_by(container, pod)
    )
    has_driver = any("csi" in volume for volume in pod["volumes"])
    may_be_edited = any(
        mount["name"] == "share"
        for container in pod["initContainers"]
        if container["name"] not in built_in
        for mount in container.get("volumeMounts", ())
    )
    applies = {
        Reuse.AFTER_CHECK: bool(frozen | references.in_configuration(spec)),
        Reuse.SAME_ARTIFACT: may_be_edited or project_source.only_pod_can_fetch(origin),
        Reuse.NEVER: has_unseen or has_driver or isinstance(origin.place, InPod),
    }
    return [limit for limit, does_apply in applies.items() if does_apply]


def _values_used_by(container: Json, pod: Json) -> set[Reference]:
    return {*references.in_environment(container), *references.in_mounts(container, pod["volumes"])}
