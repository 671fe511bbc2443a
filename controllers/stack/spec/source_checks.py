"""Finds what is wrong with the fields that say where a Stack's project comes from."""

from collections.abc import Iterator
from typing import Any

from agent.git.refs import is_ref_name
from agent.git.urls import parse_url
from controllers.api.references import ResourceRef
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import GitRef, Origin, SourceKind
from controllers.stack.spec.origin import TEMPLATE
from fileserver.errors import Diagnostic, KeyPath
from kube.objects import ObjectKey, is_namespace
from kube.schema import Model

MAX_PATTERNS = 100
MAX_PATTERN_LENGTH = 250

_SPEC = ("spec",)
_TEMPLATE = (*_SPEC, *TEMPLATE)
_NEED_A_REPOSITORY = ("branch", "commit", "repo_dir", "git_auth", "git_auth_secret")


def source_problems(spec: StackSpec, origin: Origin) -> Iterator[Diagnostic]:
    place = origin.place
    git = spec.workspace.git
    url = (git and git.url) or spec.project_repo
    if url and isinstance(problem := parse_url(url), str):
        keys: KeyPath = (*_TEMPLATE, "git", "url") if git and git.url else (*_SPEC, "projectRepo")
        yield Diagnostic.about(keys, problem)
    elif isinstance(place, GitRef):
        yield from _in_ref(spec, place)
        yield from _in_credentials(spec, place)
    elif name := next((name for name in _NEED_A_REPOSITORY if getattr(spec, name)), None):
        field = StackSpec.model_fields[name].alias or name
        yield Diagnostic.about((*_SPEC, field), "needs projectRepo")
    elif (flux := spec.workspace.flux) and bool(flux.url) != bool(flux.digest):
        yield Diagnostic.about((*_TEMPLATE, "flux"), "needs a digest and a url, or neither")
    elif place is None:
        yield Diagnostic.about(_SPEC, "needs a source: set projectRepo, fluxSource or programRef")
    namespace = spec.flux_source and spec.flux_source.source_ref.namespace
    if namespace and not is_namespace(namespace):
        keys = (*_SPEC, "fluxSource", "sourceRef", "namespace")
        yield Diagnostic.about(keys, "is not a valid namespace name")
    if origin.dir.partition("/")[0] == ".." or not origin.dir.isprintable():
        yield Diagnostic(_SPEC, f"the folder {origin.dir[:100]!r} lies outside the source")
    yield from _in_patterns("paths", spec.paths or [])
    yield from _in_patterns("unreadPaths", spec.unread_paths or [])


def _in_patterns(field: str, patterns: list[str]) -> Iterator[Diagnostic]:
    if len(patterns) > MAX_PATTERNS:
        yield Diagnostic.about((*_SPEC, field), f"has more than {MAX_PATTERNS} patterns")
    for index, pattern in enumerate(patterns[:MAX_PATTERNS]):
        keys = (*_SPEC, field, str(index))
        text = pattern.removeprefix("!")
        if not (text.strip() and text.isprintable() and len(text) <= MAX_PATTERN_LENGTH):
            yield Diagnostic.about(
                keys, f"must be one line of 1 to {MAX_PATTERN_LENGTH} characters"
            )
        elif {".", ".."} & set(text.split("/")):
            yield Diagnostic.about(
                keys, "must start at the top of the source, with no . or .. in it"
            )


def _in_ref(spec: StackSpec, git: GitRef) -> Iterator[Diagnostic]:
    in_template = spec.workspace.git and spec.workspace.git.ref
    if spec.project_repo and not in_template and bool(spec.branch) == bool(spec.commit):
        yield Diagnostic.about((*_SPEC, "projectRepo"), "needs exactly one of branch and commit")
    elif not is_ref_name(git.ref):
        keys: KeyPath = (*_SPEC, "commit" if spec.commit else "branch")
        keys = (*_TEMPLATE, "git", "ref") if in_template else keys
        yield Diagnostic.about(keys, "is not the name of a commit, a branch or a tag")


def _in_credentials(spec: StackSpec, git: GitRef) -> Iterator[Diagnostic]:
    if spec.git_auth_secret:
        if not git.repository.secrets[0].secret.is_valid():
            yield Diagnostic.about((*_SPEC, "gitAuthSecret"), "is not a valid name")
    elif spec.git_auth:
        literals = list(_literals_in((*_SPEC, "gitAuth"), spec.git_auth))
        advice = "must come from a Secret, because a literal would be visible in the pod's spec"
        yield from (Diagnostic.about(keys, advice) for keys in literals)
        if not (literals or git.repository.secrets):
            methods = "sshAuth, accessToken, githubApp and basicAuth"
            yield Diagnostic.about((*_SPEC, "gitAuth"), f"needs one of {methods}")


def _literals_in(keys: KeyPath, node: Any) -> Iterator[KeyPath]:
    if isinstance(node, ResourceRef):
        if node.literal:
            yield keys
    elif isinstance(node, Model):
        for name, field in type(node).model_fields.items():
            yield from _literals_in((*keys, field.alias or name), getattr(node, name))


def kind_problem(kind: SourceKind) -> str | None:
    """Return why no source can be of that kind, if none can.

    This also rules out the core group, so that no Stack can make the manager list Secrets.
    """
    if ObjectKey(kind.version, kind.group).is_valid():
        return None
    return "spec.fluxSource.sourceRef.apiVersion must be GROUP/VERSION"
