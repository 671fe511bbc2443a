"""Leaves a pod's first download to its agent, which saves an init container. This is pure."""

from agent.fetch.link import LINK_DIR_VARIABLE, LINK_VARIABLE
from agent.fetch.placeholder import PLACEHOLDER_VARIABLE
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import BOOTSTRAP, MAIN, container_in
from controllers.stack.model.origin import Origin
from controllers.stack.pod.project_source import FETCH, only_pod_can_fetch, template_uses_source
from kube.objects import Json

_PLACES = (PLACEHOLDER_VARIABLE, LINK_VARIABLE, LINK_DIR_VARIABLE)


def needs_own_container(pod: Json, spec: StackSpec, origin: Origin) -> bool:
    """Tell whether the files are needed before the agent starts, or the agent may not get them."""
    return template_uses_source(spec) or only_pod_can_fetch(origin) or _may_have_proxy(pod, spec)


def leave_to_agent(pod: Json, root: str) -> None:
    """Remove `fetch` in place. `bootstrap` prepares the paths, as `fetch` does after a failure."""
    fetch = container_in(pod, FETCH)
    pod["initContainers"].remove(fetch)
    bootstrap = container_in(pod, BOOTSTRAP)
    bootstrap["args"] += ["--target-dir", root]
    bootstrap["env"] += [variable for variable in fetch["env"] if variable["name"] in _PLACES]


def _may_have_proxy(pod: Json, spec: StackSpec) -> bool:
    """Tell whether the Stack may give Pulumi its own proxy, which may not reach the source."""
    template = spec.workspace.pod_template
    own = ((template and template.spec) or {}).get("containers") or ()
    has_image = spec.workspace.image or any(c["name"] == MAIN and "image" in c for c in own)
    main = container_in(pod, MAIN)
    has_variable = _proxies(main) != _proxies(container_in(pod, FETCH))
    return bool(has_image or has_variable or main.get("envFrom"))


def _proxies(container: Json) -> dict[str, Json]:
    return {v["name"]: v for v in container["env"] if v["name"].lower().endswith("_proxy")}
