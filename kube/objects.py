"""Names for kinds and objects. Objects themselves stay raw JSON."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

Json = dict[str, Any]

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_NAMESPACE = re.compile(_LABEL)
_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
MAX_NAME_LENGTH = 253


def is_namespace(text: str) -> bool:
    return len(text) <= 63 and _NAMESPACE.fullmatch(text) is not None


class ObjectKey(NamedTuple):
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Json) -> "ObjectKey":
        metadata = obj["metadata"]
        return cls(metadata.get("namespace", ""), metadata["name"])

    def is_valid(self) -> bool:
        """Tell whether an object could have this key. Such a key is also safe in a URL."""
        return (
            is_namespace(self.namespace)
            and len(self.name) <= MAX_NAME_LENGTH
            and _NAME.fullmatch(self.name) is not None
        )

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    plural: str
    kind: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        root = "apis" if self.group else "api"
        scope = f"namespaces/{namespace}" if namespace else ""
        parts = (root, self.api_version, scope, self.plural, name, subresource)
        return "/" + "/".join(part for part in parts if part)

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


PODS = Resource("", "v1", "pods", "Pod")
SECRETS = Resource("", "v1", "secrets", "Secret")
CONFIG_MAPS = Resource("", "v1", "configmaps", "ConfigMap")


def timestamp(epoch: float | None = None) -> str:
    moment = datetime.now(UTC) if epoch is None else datetime.fromtimestamp(epoch, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def epoch_of(text: str | None) -> float:
    """Return a timestamp in seconds since 1970. A missing timestamp gives 0."""
    return datetime.fromisoformat(text).timestamp() if text else 0.0


def owner_reference(resource: Resource, name: str, uid: str) -> Json:
    reference = {"apiVersion": resource.api_version, "kind": resource.kind, "name": name}
    return reference | {"uid": uid, "controller": True}
