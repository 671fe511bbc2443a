"""Finds the keys of Secrets that hold the credentials for a Stack's repository."""

from agent.git import access
from controllers.api.references import ResourceRef
from controllers.api.sources import GitAuth, WorkspaceGitAuth
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import SecretVariable
from kube.objects import ObjectKey

_KEYS_IN_GIT_AUTH_SECRET = {
    access.SSH_KEY: "sshPrivateKey",
    access.TOKEN: "accessToken",
    access.USERNAME: "username",
    access.PASSWORD: "password",
}
_TRUST_KEYS = {access.KNOWN_HOSTS: "known_hosts", access.CA_BUNDLE: "ca.crt"}


def credentials_in(spec: StackSpec, namespace: str) -> tuple[SecretVariable, ...]:
    """Return the Secret's key for each variable. The template overrides single variables."""
    found = []
    if spec.git_auth_secret:
        found += _optional_keys(
            ObjectKey(namespace, spec.git_auth_secret), _KEYS_IN_GIT_AUTH_SECRET
        )
    elif spec.git_auth:
        found += _in_first_method(spec.git_auth, namespace)
    if spec.workspace.git and spec.workspace.git.auth:
        found += _in_template(spec.workspace.git.auth, namespace)
    credentials = list({each.variable: each for each in found}.values())
    if credentials:  # The Secret of the first one may also say which host to trust.
        credentials += _optional_keys(credentials[0].secret, _TRUST_KEYS)
    return tuple(credentials)


def _optional_keys(secret: ObjectKey, keys: dict[str, str]) -> list[SecretVariable]:
    return [
        SecretVariable(variable, secret, key, is_optional=True) for variable, key in keys.items()
    ]


def _in_first_method(auth: GitAuth, namespace: str) -> list[SecretVariable]:
    for method in _methods_in(auth):
        found = [
            SecretVariable(variable, ObjectKey(namespace, value.secret.name), value.secret.key)
            for variable, value in method.items()
            if value and value.secret
        ]
        if found:
            return found
    return []


def _methods_in(auth: GitAuth) -> list[dict[str, ResourceRef | None]]:
    methods: list[dict[str, ResourceRef | None]] = []
    if ssh := auth.ssh_auth:
        methods.append({access.SSH_KEY: ssh.ssh_private_key, access.PASSWORD: ssh.password})
    methods.append({access.TOKEN: auth.access_token})
    if app := auth.github_app:
        methods.append(
            {
                access.APP_KEY: app.private_key,
                access.APP_ID: app.app_id,
                access.APP_INSTALLATION: app.installation_id,
            }
        )
    if basic := auth.basic_auth:
        methods.append({access.PASSWORD: basic.password, access.USERNAME: basic.user_name})
    return methods


def _in_template(auth: WorkspaceGitAuth, namespace: str) -> list[SecretVariable]:
    selectors = {access.SSH_KEY: auth.ssh_private_key, access.TOKEN: auth.token}
    if app := auth.github_app:
        selectors[access.APP_KEY] = app.private_key
        selectors[access.APP_ID] = app.app_id
        selectors[access.APP_INSTALLATION] = app.installation_id
    selectors[access.PASSWORD] = auth.password
    selectors[access.USERNAME] = auth.username
    return [
        SecretVariable(variable, ObjectKey(namespace, each.name), each.key, bool(each.is_optional))
        for variable, each in selectors.items()
        if each
    ]
