"""The Secrets, ConfigMaps and outputs that a Stack uses, read from a spec that may be invalid."""

from collections.abc import Iterator
from typing import Any

from controllers.stack.model.spec import CONFIG_MAP, SECRET, Config, OutputUse
from controllers.stack.spec.origin import TEMPLATE, value_at
from kube.objects import Json

_KIND_UNDER = {
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), SECRET),
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), CONFIG_MAP),
}


def outputs_used(spec: Json) -> tuple[OutputUse, ...]:
    return tuple(
        OutputUse(key, value_at(entry, "", "stack"), value_at(entry, "", "output"))
        for key, entry in sorted(value_at(spec, {}, "configFrom").items())
    )


def stacks_needed(spec: Json) -> list[str]:
    """Name the prerequisites, and the Stacks whose outputs the spec uses."""
    listed = [value_at(each, "", "name") for each in value_at(spec, [], "prerequisites")]
    return list(dict.fromkeys((*listed, *(use.stack for use in outputs_used(spec)))))


def configs_used(spec: Json) -> tuple[Config, ...]:
    """Git credentials are left out, because they do not change what is deployed."""
    secrets = [spec.get("accessTokenSecret"), *value_at(spec, [], "envSecrets")]
    maps = [value_at(entry, "", "name") for entry in value_at(spec, {}, "configRef").values()]
    named = [(SECRET, name) for name in secrets]
    named += [(CONFIG_MAP, name) for name in (*maps, *value_at(spec, [], "envs"))]
    found = {Config(kind, name) for kind, name in named if name and isinstance(name, str)}
    template = value_at(spec, {}, *TEMPLATE)
    parts = [spec.get("envRefs"), spec.get("secretsRef")]
    parts += map(template.get, ("env", "envFrom", "podTemplate"))
    return tuple(sorted(found.union(configs_in(parts))))


def configs_in(parts: list[Any]) -> Iterator[Config]:
    """Find the references at any depth in parts of a Stack's or a pod's spec."""
    waiting = list(parts)
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict):
            waiting += node.values()
            for key in node.keys() & _KIND_UNDER:
                if name := value_at(node, "", key, "secretName") or value_at(node, "", key, "name"):
                    yield Config(_KIND_UNDER[key], name)
