"""What a workspace pod's containers may do, and which of the manager's rights no pod may get."""

from collections.abc import Collection

from kube.codec import compact_json
from kube.objects import Json, ObjectKey
from kube.strategic_merge import merge

_FIXED_IDS = {"runAsUser": 1000, "runAsGroup": 1000, "fsGroup": 1000}
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def pod_context(*, restricted: bool, assigned_ids: bool) -> Json:
    """Return the pod's securityContext. `assigned_ids` says that the cluster picks the user."""
    context: Json = {"seccompProfile": {"type": "RuntimeDefault"}}
    if restricted:
        context["runAsNonRoot"] = True
        if not assigned_ids:
            context |= _FIXED_IDS
    return context


def confine(pod: Json, built_in: Collection[str]) -> None:
    """Make the containers meet the restricted Pod Security profile.

    A user's container that asks for root or for privileges cannot meet it, and is left alone.
    """
    for container in pod["initContainers"] + pod["containers"]:
        own = container.get("securityContext", {})
        context = pod.get("securityContext", {}) | own
        is_root = context.get("runAsUser") == 0 or context.get("runAsNonRoot") is False
        is_privileged = is_root or own.get("privileged") or own.get("allowPrivilegeEscalation")
        if container["name"] in built_in or not is_privileged:
            container["securityContext"] = merge(_CONFINED, own)


def misuse_of_manager(
    pod: Json, namespace: str, own_accounts: Collection[ObjectKey], own_secret: ObjectKey
) -> str | None:
    """Return why the pod may not exist, if it would get the manager's account or its key."""
    for key in ("serviceAccountName", "serviceAccount"):
        if ObjectKey(namespace, pod.get(key, "")) in own_accounts:
            return f"{pod[key]} is the manager's own service account, so a Stack may not use it"
    if not pod["serviceAccountName"]:
        return "the pod template's serviceAccountName is empty"
    if namespace == own_secret.namespace and compact_json(own_secret.name) in compact_json(pod):
        return f"the Secret {own_secret.name} is the manager's own, so a Stack may not use it"
    return None
