"""Looks into the parts of a spec that have a pod's own format. No schema checks their types."""

from collections.abc import Iterator
from typing import Any

from controllers.api.stack_spec import StackSpec
from controllers.stack.model.spec import CONFIG_MAP, SECRET, Config
from kube.objects import Json

_KIND_UNDER = {
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), SECRET),
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), CONFIG_MAP),
}


def pod_spec_in(spec: StackSpec) -> Json:
    template = spec.workspace.pod_template
    return (template and template.spec) or {}


def entries_in(node: Json, field: str) -> list[Json]:
    """Return the objects in that list. Building the pod reports anything of another type."""
    entries = node.get(field)
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def may_supply_project(pod: Json) -> bool:
    """Tell whether the template has a way to put a project into /share/workspace."""
    paths = [
        mount.get("mountPath")
        for container in entries_in(pod, "containers")
        for mount in entries_in(container, "volumeMounts")
    ]
    is_mounted = any(
        isinstance(path, str) and path.startswith("/share/workspace") for path in paths
    )
    has_own_share = any(volume.get("name") == "share" for volume in entries_in(pod, "volumes"))
    return is_mounted or has_own_share or bool(pod.get("initContainers"))


def configs_in(parts: list[Any]) -> Iterator[Config]:
    """Yield the Secrets and ConfigMaps that those parts of a pod name, at any depth."""
    waiting = list(parts)
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict):
            waiting += node.values()
            for key in node.keys() & _KIND_UNDER:
                if name := _name_in(node[key]):
                    yield Config(_KIND_UNDER[key], name)


def _name_in(reference: object) -> str:
    if not isinstance(reference, dict):
        return ""
    name = reference.get("secretName") or reference.get("name")
    return name if isinstance(name, str) else ""
