"""Finds the Secrets and ConfigMaps that a pod uses, and builds the volumes that show their values.

agent/mounted_values.py explains how these volumes keep a warm pod from using a stale value.
"""

import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agent.mounted_values import STAMP_FILE
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import STAMP
from kube.objects import Json

_KINDS = ("secret", "configMap")


class Reference(NamedTuple):
    kind: str
    name: str
    key: str = ""
    """An empty key means every key."""

    @property
    def whole(self) -> "Reference":
        return self._replace(key="")

    @property
    def path(self) -> str:
        """Where the value is mounted, relative to the agent's working directory."""
        return posixpath.join(f"{self.kind}s", self.name, self.key).rstrip("/")


def in_configuration(spec: StackSpec) -> set[Reference]:
    """Return what the Stack's configuration refers to. The agent reads it again for every run."""
    found = {Reference("configMap", value.name) for value in (spec.config_ref or {}).values()}
    for key, value in (spec.secrets_ref or {}).items():
        if secret := value.secret:
            # The pod gets one output of another Stack, and not that Stack's whole outputs Secret.
            only = secret.key if key in (spec.config_from or ()) else ""
            found.add(Reference("secret", secret.name, only))
    return found


def in_environment(container: Json) -> Iterator[Reference]:
    for kind in _KINDS:
        for source in container.get("envFrom", ()):
            if named := source.get(f"{kind}Ref"):
                yield Reference(kind, named["name"])
        for variable in container.get("env", ()):
            if named := variable.get("valueFrom", {}).get(f"{kind}KeyRef"):
                yield Reference(kind, named["name"], named["key"])


def in_mounts(container: Json, volumes: list[Json]) -> Iterator[Reference]:
    by_name = {volume["name"]: volume for volume in volumes}
    for mount in container.get("volumeMounts", ()):
        volume = by_name.get(mount["name"], {})
        sub_path = mount.get("subPath", "")
        for source in (volume, *volume.get("projected", {}).get("sources", ())):
            for kind in filter(source.get, _KINDS):
                name = source[kind].get("secretName") or source[kind]["name"]
                for key in _keys_shown(source[kind].get("items"), sub_path):
                    yield Reference(kind, name, key)


def _keys_shown(items: list[Json] | None, sub_path: str) -> list[str]:
    if not items:
        return [sub_path]
    folder = f"{sub_path}/" if sub_path else ""
    return [item["key"] for item in items if f"{item['path']}/".startswith(folder)]


def projection(whole: Reference, wanted: Collection[Reference]) -> Json:
    """Return a volume source with the stamp, and with no more of the object's keys than are wanted.

    The object is optional, because a kubelet waits for a missing volume without saying so in the
    pod's status. The agent reports the value that it cannot read instead.
    """
    source: Json = {"name": whole.name, "optional": True}
    if whole not in wanted:
        keys = sorted(reference.key for reference in wanted if reference.whole == whole)
        source["items"] = [{"key": key, "path": key} for key in keys]
    stamp = {"path": STAMP_FILE, "fieldRef": {"fieldPath": f"metadata.annotations['{STAMP}']"}}
    return {"projected": {"sources": [{whole.kind: source}, {"downwardAPI": {"items": [stamp]}}]}}
