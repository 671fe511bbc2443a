"""The part of Kubernetes' strategic merge that pod templates need."""

from typing import Any

_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "volumes", "env", "imagePullSecrets"), "name"),
    "volumeMounts": "mountPath",
    "ports": "containerPort",
}


def merge(base: Any, patch: Any, field: str = "") -> Any:
    """Return `base` with `patch` merged over it. `field` is the key that holds them both."""
    if isinstance(base, dict) and isinstance(patch, dict):
        if field == "env":  # A variable has a value or a source, never both.
            return patch
        merged = base | {key: merge(base.get(key), value, key) for key, value in patch.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(base, list) and isinstance(patch, list) and field in _MERGE_KEYS:
        entries: dict[Any, Any] = {}
        for entry in base + patch:
            name = entry[_MERGE_KEYS[field]]
            entries[name] = merge(entries.get(name), entry, field)
        return list(entries.values())
    if field == "envFrom" and base and patch:
        return base + patch
    return patch
