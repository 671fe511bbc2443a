"""Where a Stack's project comes from, read from a spec that may be invalid. This is pure.

The order is pulumi-kubernetes-operator's: git, then fluxSource, then programRef. The workspace
template overrides single fields of those, or supplies the project itself.
"""

import posixpath
from collections.abc import Iterator
from typing import Any

from agent.git import access
from agent.git.urls import parse_url
from controllers.stack.model.origin import (
    PROGRAM_KIND,
    FixedArtifact,
    GitRef,
    InPod,
    Origin,
    Repository,
    SecretVariable,
    SourceKind,
    SourceRef,
)
from kube.objects import Json, ObjectKey

_Places = dict[str, tuple[str, ...]]
"""The keys under which the spec names the Secret for each variable."""

SHORTEST_PERIOD_SECONDS = 60
TEMPLATE = ("workspaceTemplate", "spec")

_KEYS_OF_ONE_SECRET = {
    access.SSH_KEY: "sshPrivateKey",
    access.TOKEN: "accessToken",
    access.USERNAME: "username",
    access.PASSWORD: "password",
}
_TRUST_KEYS = {access.KNOWN_HOSTS: "known_hosts", access.CA_BUNDLE: "ca.crt"}
_APP: _Places = {
    access.APP_KEY: ("githubApp", "privateKey"),
    access.APP_ID: ("githubApp", "appID"),
    access.APP_INSTALLATION: ("githubApp", "installationID"),
}
_METHODS: tuple[_Places, ...] = (
    {access.SSH_KEY: ("sshAuth", "sshPrivateKey"), access.PASSWORD: ("sshAuth", "password")},
    {access.TOKEN: ("accessToken",)},
    _APP,
    {access.PASSWORD: ("basicAuth", "password"), access.USERNAME: ("basicAuth", "userName")},
)
_IN_TEMPLATE = {
    access.SSH_KEY: ("sshPrivateKey",),
    access.TOKEN: ("token",),
    **_APP,
    access.PASSWORD: ("password",),
    access.USERNAME: ("username",),
}


def origin_in(spec: Json, key: ObjectKey) -> Origin:
    git, flux = (value_at(spec, {}, *TEMPLATE, name) for name in ("git", "flux"))
    if url := value_at(git, "", "url") or value_at(spec, "", "projectRepo"):
        folder = value_at(git, "", "dir") or value_at(spec, "", "repoDir")
        return Origin(_git_ref(url, spec, git, key), _normalized(folder))
    folder = _normalized(value_at(flux, "", "dir") or value_at(spec, "", "fluxSource", "dir"))
    if url := value_at(flux, "", "url"):
        return Origin(FixedArtifact(url, value_at(flux, "", "digest")), folder)
    if reference := value_at(spec, {}, "fluxSource", "sourceRef"):
        api, kind, name = (value_at(reference, "", each) for each in ("apiVersion", "kind", "name"))
        group, _, version = api.rpartition("/")
        source = ObjectKey(value_at(reference, "", "namespace") or key.namespace, name)
        return Origin(SourceRef(SourceKind(group, version, kind), source), folder)
    if name := value_at(spec, "", "programRef", "name"):
        return Origin(SourceRef(PROGRAM_KIND, key._replace(name=name)), folder)
    folder = value_at(spec, "", *TEMPLATE, "local", "dir")
    return Origin(InPod(folder)) if folder or _may_supply_project(spec) else Origin()


def value_at(node: Any, default: object, *keys: str) -> Any:
    """Another CRD may allow a value of the wrong type. Validation reports it, so it is skipped."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, type(default)) else default


def _may_supply_project(spec: Json) -> bool:
    pod = value_at(spec, {}, *TEMPLATE, "podTemplate", "spec")
    mounts = (m for c in value_at(pod, [], "containers") for m in value_at(c, [], "volumeMounts"))
    is_mounted = any(value_at(m, "", "mountPath").startswith("/share/workspace") for m in mounts)
    has_own_share = any(value_at(v, "", "name") == "share" for v in value_at(pod, [], "volumes"))
    return is_mounted or has_own_share or bool(pod.get("initContainers"))


def _normalized(folder: str) -> str:
    """A leading slash means the top of the source."""
    clean = posixpath.normpath(folder.lstrip("/"))
    return "" if clean == "." else clean


def _git_ref(text: str, spec: Json, git: Json, key: ObjectKey) -> GitRef | None:
    if isinstance(url := parse_url(text), str):
        return None
    secrets = {each.variable: each for each in _credentials(spec, git, key)}
    if first := next(iter(secrets.values()), None):
        secrets |= {v: SecretVariable(v, first.secret, k, True) for v, k in _TRUST_KEYS.items()}
    ref = value_at(git, "", "ref") or value_at(spec, "", "commit") or value_at(spec, "", "branch")
    return GitRef(
        Repository(url, tuple(secrets.values()), key.namespace if url.has_login else ""),
        ref.strip() or ("" if spec.get("projectRepo") else "HEAD"),
        value_at(git, value_at(spec, False, "shallow"), "shallow"),
        max(SHORTEST_PERIOD_SECONDS, value_at(spec, 0, "resyncFrequencySeconds")),
    )


def _credentials(spec: Json, git: Json, key: ObjectKey) -> Iterator[SecretVariable]:
    def found(auth: Any, places: _Places, *last: str) -> list[SecretVariable]:
        selectors = {variable: value_at(auth, {}, *at, *last) for variable, at in places.items()}
        return [
            SecretVariable(
                variable,
                key._replace(name=value_at(selector, "", "name")),
                value_at(selector, "", "key"),
                value_at(selector, False, "optional"),
            )
            for variable, selector in selectors.items()
            if selector
        ]

    if name := value_at(spec, "", "gitAuthSecret"):
        secret = key._replace(name=name)
        yield from (SecretVariable(v, secret, k, True) for v, k in _KEYS_OF_ONE_SECRET.items())
    else:
        methods = (found(spec.get("gitAuth"), method, "secret") for method in _METHODS)
        yield from next(filter(None, methods), ())
    yield from found(git.get("auth"), _IN_TEMPLATE)
