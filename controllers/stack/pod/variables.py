"""The environment variables that a Stack's spec gives the pod's main container. This is pure."""

import re

from agent import lock_report
from controllers.api.references import ResourceRef
from controllers.api.stack_spec import StackSpec
from kube.objects import Json

REPORT_FILE = "/dev/termination-log"

_POD_FIELDS = {
    "POD_IP": "status.podIP",
    "POD_NAMESPACE": "metadata.namespace",
    "POD_SA_NAME": "spec.serviceAccountName",
}
_DOLLAR = re.compile(r"\$\$|\$\(([^()$]+)\)|\$")


def env_of(spec: StackSpec) -> list[Json]:
    """Return the container's field env."""
    env: list[Json] = [
        {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}
        for name, path in _POD_FIELDS.items()
    ]
    env.append({"name": lock_report.FILE_VARIABLE, "value": REPORT_FILE})
    if spec.access_token_secret:
        env.append(from_secret("PULUMI_ACCESS_TOKEN", spec.access_token_secret, "accessToken"))
    env += [_variable(name, reference) for name, reference in sorted((spec.env_refs or {}).items())]
    if spec.backend:
        env.append({"name": "PULUMI_BACKEND_URL", "value": _with_references(spec.backend)})
    return env


def env_sources_of(spec: StackSpec) -> list[Json]:
    """Return the container's field envFrom. The last source of a variable wins."""
    return [
        *(spec.workspace.env_from or ()),
        *({"configMapRef": {"name": name}} for name in spec.envs or ()),
        *({"secretRef": {"name": name}} for name in spec.env_secrets or ()),
    ]


def from_secret(name: str, secret: str, key: str, **options: bool) -> Json:
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key, **options}}}


def verbatim(text: str) -> str:
    """Escape the text, so that the kubelet does not expand $(NAME) in it."""
    return text.replace("$", "$$")


def in_order_of_use(env: list[Json]) -> list[Json]:
    """Move a variable ahead of those that name it, since the kubelet expands only earlier ones."""
    waiting = {variable["name"]: variable for variable in env}
    ordered = []

    def add(name: str) -> None:
        if variable := waiting.pop(name, None):
            for named in _DOLLAR.findall(variable.get("value") or ""):
                add(named)
            ordered.append(variable)

    for variable in env:
        add(variable["name"])
    return ordered


def _variable(name: str, reference: ResourceRef) -> Json:
    if reference.secret:
        return from_secret(name, reference.secret.name, reference.secret.key)
    text = reference.literal.value if reference.literal else ""
    return {"name": name, "value": _with_references(text)}


def _with_references(text: str) -> str:
    """Let the kubelet expand $(NAME), and keep all other text as it is, $$ too."""
    return _DOLLAR.sub(lambda found: found[0] if found[1] else verbatim(found[0]), text)
