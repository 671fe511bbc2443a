"""Reads and checks spec.pullRequests."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from agent.git import access
from agent.git.urls import RepositoryUrl, parse_url
from controllers.api.pull_requests import PullRequests
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.forge import ForgeRepository
from controllers.stack.model.origin import GitRef, Origin, SecretVariable
from controllers.stack.model.previews import ForgeSettings, PreviewCredentials, PreviewSettings
from fileserver.errors import Diagnostic, KeyPath
from kube.objects import ObjectKey

_KEYS = ("spec", "pullRequests")
_API_PATHS = {"GitHub": "/api/v3", "GitLab": "/api/v4", "Gitea": "/api/v1"}
_API_OF_HOST = {
    "github.com": "https://api.github.com",
    "ssh.github.com": "https://api.github.com",
    "altssh.gitlab.com": "https://gitlab.com/api/v4",
}


def preview_settings_in(spec: StackSpec, origin: Origin, namespace: str) -> PreviewSettings | None:
    given = spec.pull_requests
    if given is None:
        return None
    credentials = None
    if not given.same_credentials:
        secrets = tuple(sorted((given.secrets or {}).items()))
        credentials = PreviewCredentials(given.service_account_name or "", secrets)
    if not (given.forge and given.token and isinstance(origin.place, GitRef)):
        return PreviewSettings(credentials, forge=None)
    secret = ObjectKey(namespace, given.token.name)
    api_url = given.api_url if _is_safe_api(given.api_url, origin) else None
    forge = ForgeSettings(
        repository=_repository_at(origin.place.repository.url, given.forge, api_url),
        secrets=(
            SecretVariable(access.TOKEN, secret, given.token.key),
            SecretVariable(access.CA_BUNDLE, secret, "ca.crt", is_optional=True),
        ),
        shows_values=bool(given.show_values),
        status_context=given.status_context,
    )
    return PreviewSettings(credentials, forge)


def _repository_at(url: RepositoryUrl, forge: str, api_url: str | None) -> ForgeRepository:
    """Split the repository's URL into the forge's API and the repository's name there."""
    parts = url.path.strip("/").removesuffix(".git").split("/")
    root = f"https://{url.host}"
    if url.scheme != "ssh":
        root = f"{url.scheme}://{urlsplit(url.text).netloc.lower()}"
    if forge != "GitLab":  # Only GitLab has nested groups. Elsewhere, more parts are a prefix.
        root = "/".join([root, *parts[:-2]])
        parts = parts[-2:]
    api = (api_url or _API_OF_HOST.get(url.host) or root + _API_PATHS[forge]).rstrip("/")
    path = "/".join(parts)
    if forge == "GitLab" and (found := parse_url(api)) and isinstance(found, RepositoryUrl):
        prefix = found.path.removesuffix(_API_PATHS[forge]).strip("/")
        path = path if url.scheme == "ssh" else path.removeprefix(f"{prefix}/")
    return ForgeRepository(forge, api, path.lower())


def pull_request_problems(spec: StackSpec, origin: Origin, namespace: str) -> Iterator[Diagnostic]:
    given = spec.pull_requests
    if given is None:
        return
    yield from _in_credentials(given, namespace)
    if bool(given.forge) != bool(given.token):
        yield Diagnostic.about(_KEYS, "needs a forge and a token, or neither")
    elif given.forge and (not isinstance(origin.place, GitRef) or origin.place.is_pinned):
        yield Diagnostic.about((*_KEYS, "forge"), "needs projectRepo and a branch")
    if given.api_url and not _is_safe_api(given.api_url, origin):
        yield Diagnostic.about((*_KEYS, "apiURL"), "must be an HTTPS URL without a login")


def _is_safe_api(text: str | None, origin: Origin) -> bool:
    """Tell whether the token may go there. Plain HTTP will do if git uses that too."""
    url = parse_url(text or "")
    if isinstance(url, str) or url.has_login:
        return False
    git = origin.place
    git_uses_http = isinstance(git, GitRef) and git.repository.url.scheme == "http"
    return url.scheme == "https" or (url.scheme == "http" and git_uses_http)


def _in_credentials(given: PullRequests, namespace: str) -> Iterator[Diagnostic]:
    if given.same_credentials and (given.service_account_name or given.secrets):
        advice = "rules out serviceAccountName and secrets: remove it, or them"
        yield Diagnostic.about((*_KEYS, "sameCredentials"), advice)
    elif not (given.same_credentials or given.service_account_name):
        advice = (
            "needs serviceAccountName, or sameCredentials: true, because a preview runs code that"
            " nobody has reviewed"
        )
        yield Diagnostic.about(_KEYS, advice)
    secrets = given.secrets or {}
    names: dict[KeyPath, str] = {(*_KEYS, "secrets", own): secrets[own] for own in secrets}
    if given.service_account_name:
        names[*_KEYS, "serviceAccountName"] = given.service_account_name
    for keys, name in names.items():
        if not ObjectKey(namespace, name).is_valid():
            yield Diagnostic.about(keys, "is not a valid name")
