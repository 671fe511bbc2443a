"""Reads from a spec where the project comes from.

The order is pulumi-kubernetes-operator's: git, then fluxSource, then programRef. The workspace
template overrides single fields of those, or supplies the project itself.
"""

import posixpath

from agent.git.urls import RepositoryUrl, parse_url
from controllers.api.sources import FluxSource, WorkspaceFlux, WorkspaceGit
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import (
    PROGRAM_KIND,
    FixedArtifact,
    GitRef,
    InPod,
    Origin,
    Repository,
    SourceKind,
    SourceRef,
)
from controllers.stack.spec.git_credentials import credentials_in
from controllers.stack.spec.pod_template import may_supply_project, pod_spec_in
from kube.objects import ObjectKey

TEMPLATE = ("workspaceTemplate", "spec")

_SHORTEST_PERIOD_SECONDS = 60


def origin_in(spec: StackSpec, namespace: str) -> Origin:
    workspace = spec.workspace
    git = workspace.git or WorkspaceGit()
    if url := git.url or spec.project_repo:
        return Origin(_git_ref(url, spec, git, namespace), _normalized(git.dir or spec.repo_dir))

    flux = workspace.flux or WorkspaceFlux()
    folder = _normalized(flux.dir or (spec.flux_source.dir if spec.flux_source else None))
    if flux.url:
        return Origin(FixedArtifact(flux.url, flux.digest or ""), folder)
    if spec.flux_source:
        return Origin(_source_ref(spec.flux_source, namespace), folder)
    if spec.program_ref and spec.program_ref.name:
        return Origin(SourceRef(PROGRAM_KIND, ObjectKey(namespace, spec.program_ref.name)), folder)

    if workspace.local and workspace.local.dir:
        return Origin(InPod(workspace.local.dir))
    return Origin(InPod("")) if may_supply_project(pod_spec_in(spec)) else Origin()


def period_of(spec: StackSpec) -> int:
    """Return the seconds between two polls, and between two runs that only resync."""
    return max(_SHORTEST_PERIOD_SECONDS, spec.resync_frequency_seconds or 0)


def _normalized(folder: str | None) -> str:
    """Return the folder's path from the top of the source. A leading slash means that top."""
    clean = posixpath.normpath((folder or "").lstrip("/"))
    return "" if clean == "." else clean


def _source_ref(source: FluxSource, namespace: str) -> SourceRef:
    reference = source.source_ref
    group, _, version = reference.api_version.rpartition("/")
    key = ObjectKey(reference.namespace or namespace, reference.name)
    return SourceRef(SourceKind(group, version, reference.kind), key)


def _git_ref(url_text: str, spec: StackSpec, git: WorkspaceGit, namespace: str) -> GitRef | None:
    url = parse_url(url_text)
    if not isinstance(url, RepositoryUrl):
        return None
    login_owner = namespace if url.has_login else ""
    ref = (git.ref or spec.commit or spec.branch or "").strip()
    if not ref and not spec.project_repo:
        ref = "HEAD"
    return GitRef(
        repository=Repository(url, credentials_in(spec, namespace), login_owner),
        ref=ref,
        shallow=bool(spec.shallow if git.shallow is None else git.shallow),
        period=period_of(spec),
    )
