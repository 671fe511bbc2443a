"""How a project gets into its pod, and where it lies there. This is pure."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from agent.fetch.link import LINK_DIR_VARIABLE, LINK_VARIABLE
from agent.git.access import SHARED_TRUST
from agent.nesting import texts_in
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import GitRef, InPod, Origin, Repository
from controllers.stack.model.source import GIT, IN_POD, EmptyProject, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.variables import from_secret, verbatim
from kube.objects import Json

SHARE = "/share"
FETCH = "fetch"
EMPTY_PROJECT = "empty-project"

_SOURCE = f"{SHARE}/source"
_WORKSPACE = f"{SHARE}/workspace"
_INIT = ("flumi", "agent", "init")
_GIT_TIMEOUT = "5m"
_USE_OF_SOURCE = re.compile(rf"^(share|{FETCH})$|(?<![\w.-]){SHARE}\b")


class Layout(NamedTuple):
    root: str
    """The folder that the agent works in. The project is in its subfolder `dir`."""
    dir: str
    commands: Mapping[str, list[str]]
    """The init containers that prepare it, by name."""
    filler: str | None
    """The one of them that writes the source into the root, if any does."""
    variables: tuple[Json, ...] = ()
    """With these, that container links the second path."""


def layout_for(stack: Stack, spec: StackSpec, source: Source | EmptyProject) -> Layout:
    """Return where the project lies in the pod, and the init containers that put it there.

    /share/source is the top of the source, and /share/workspace is the project's folder.
    """
    origin = stack.origin
    if isinstance(origin.place, InPod):
        return _layout_in_pod(origin.place, source)
    root = _real_root(stack, spec)
    if root == _SOURCE:
        link = {LINK_VARIABLE: _WORKSPACE, LINK_DIR_VARIABLE: origin.dir or "."}
    else:
        link = {LINK_VARIABLE: _SOURCE, LINK_DIR_VARIABLE: "."}
    return Layout(
        root=root,
        dir=origin.dir,
        commands={FETCH: [*_INIT, "--target-dir", root]},
        filler=FETCH,
        variables=tuple({"name": name, "value": verbatim(value)} for name, value in link.items()),
    )


def template_uses_source(spec: StackSpec) -> bool:
    """Tell whether the podTemplate names the volume `share`, a path in it, or `fetch`."""
    template = spec.workspace.pod_template
    return any(map(_USE_OF_SOURCE.search, texts_in(template.spec if template else None)))


def _layout_in_pod(place: InPod, source: Source | EmptyProject) -> Layout:
    """Return the layout of a project that the pod brings itself, or of an empty one beside it."""
    commands = {}
    if place.folder:
        commands[FETCH] = ["ln", "-s", "--", verbatim(place.folder), _WORKSPACE]
    if source == IN_POD:
        return Layout(root=_WORKSPACE, dir="", commands=commands, filler=None)
    root = f"{SHARE}/{EMPTY_PROJECT}"
    commands[EMPTY_PROJECT] = [*_INIT, "--target-dir", root]
    return Layout(root=root, dir="", commands=commands, filler=EMPTY_PROJECT)


def _real_root(stack: Stack, spec: StackSpec) -> str:
    """Choose which of the two paths holds the source. The other becomes a link.

    Programs store real paths in their state, so a change of this choice can replace resources.
    """
    origin = stack.origin
    if isinstance(origin.place, GitRef):
        return _SOURCE
    mount_points = _mount_points(spec)
    if _WORKSPACE in mount_points:  # A mount point cannot become a link.
        return _WORKSPACE
    # A volume in the source may hold a backend, whose real path is a part of the stack's identity.
    has_volume_in_source = any(f"{path}/".startswith(f"{_SOURCE}/") for path in mount_points)
    is_in_source = origin.dir or has_volume_in_source or stack.status.keeps_source_folder
    return _SOURCE if is_in_source else _WORKSPACE


def _mount_points(spec: StackSpec) -> set[str]:
    """Return the paths at which the Stack's podTemplate mounts a volume, in any container."""
    template = spec.workspace.pod_template
    pod = (template and template.spec) or {}
    containers = [*(pod.get("initContainers") or ()), *(pod.get("containers") or ())]
    return {
        posixpath.normpath(mount.get("mountPath") or "")
        for container in containers
        for mount in container.get("volumeMounts") or ()
    }


def fetch_inputs(origin: Origin, source: Source | EmptyProject) -> tuple[list[str], list[Json]]:
    """Return the arguments and the variables with which `flumi agent init` fetches the source."""
    if not isinstance(source, Source):
        return [f"--project-name={source.name}", f"--project-runtime={source.runtime}"], []
    if source.kind != GIT:
        return [f"--flux-url={source.url}", f"--flux-digest={source.digest}"], []
    repository = _repository_of(origin, source)
    # The pod starts even if a Secret is gone, so that a destroy does not wait for it.
    env = [
        from_secret(variable, secret.name, key, optional=True)
        for variable, secret, key, _ in (repository.secrets if repository else ())
    ]
    if isinstance(origin.place, GitRef) and origin.place.shallow:
        env.append({"name": "GIT_SHALLOW", "value": "true"})
    arguments = [f"--git-url={source.url}", f"--git-revision={source.revision}"]
    if source.merge_into:
        arguments.append(f"--git-merge-into={source.merge_into}")
    return [*arguments, f"--timeout={_GIT_TIMEOUT}"], env


def trust_variables(origin: Origin, trust: Mapping[str, str]) -> list[Json]:
    """Return the variables with the installation's SSH hosts and CAs, for a pod that uses git."""
    if not isinstance(origin.place, GitRef):
        return []
    names = (name for name in SHARED_TRUST if trust.get(name))
    return [{"name": name, "value": verbatim(trust[name])} for name in names]


def has_git_secrets(origin: Origin) -> bool:
    return isinstance(origin.place, GitRef) and bool(origin.place.repository.secrets)


def only_pod_can_fetch(origin: Origin) -> bool:
    """Return True if only the `fetch` container has the repository's credentials.

    A fixed commit needs no poll, so the manager never reads its Secret.
    """
    git = origin.place
    return isinstance(git, GitRef) and git.is_pinned and has_git_secrets(origin)


def only_agent_can_fetch(origin: Origin) -> bool:
    """Return True if the `fetch` container cannot have the repository's credentials.

    A login in the URL must stay out of the pod's spec, so the manager sends it to the agent.
    """
    git = origin.place
    return isinstance(git, GitRef) and git.repository.url.has_login and not git.repository.secrets


def repository_for_manager(origin: Origin, source: Source | EmptyProject) -> Repository | None:
    """Return the repository whose credentials the manager sends to the agent, if there is one."""
    return None if only_pod_can_fetch(origin) else _repository_of(origin, source)


def _repository_of(origin: Origin, source: Source | EmptyProject) -> Repository | None:
    """Return the spec's repository, if the source comes from it.

    A destroy may fetch from a URL that the spec no longer names. That gets no credentials.
    """
    git = origin.place
    if isinstance(git, GitRef) and isinstance(source, Source) and source.kind == GIT:
        return git.repository if str(git.repository.url) == source.url else None
    return None
