"""The credentials for a repository and the hosts to trust, and the variables that hold them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from agent.git.urls import RepositoryUrl
from agent.redaction import MASK

SSH_KEY = "GIT_SSH_PRIVATE_KEY"
USERNAME = "GIT_USERNAME"
PASSWORD = "GIT_PASSWORD"
TOKEN = "GIT_TOKEN"
APP_ID = "GIT_GITHUB_APP_ID"
APP_KEY = "GIT_GITHUB_APP_PRIVATE_KEY"
APP_INSTALLATION = "GIT_GITHUB_APP_INSTALLATION_ID"
KNOWN_HOSTS = "GIT_KNOWN_HOSTS"
CA_BUNDLE = "GIT_CA_BUNDLE"
SHARED_TRUST = ("FLUMI_GIT_KNOWN_HOSTS", "FLUMI_GIT_CA_BUNDLE")
"""These hold what the whole installation trusts. One repository's variables add to them."""

_VARIABLES = {
    "ssh_key": SSH_KEY,
    "username": USERNAME,
    "password": PASSWORD,
    "token": TOKEN,
    "app_id": APP_ID,
    "app_installation": APP_INSTALLATION,
    "app_key": APP_KEY,
    "known_hosts": KNOWN_HOSTS,
    "ca_bundle": CA_BUNDLE,
}


@dataclass(frozen=True, repr=False)
class Access:
    ssh_key: str = ""
    username: str = ""
    password: str = ""
    """This is also the passphrase of the SSH key."""
    token: str = ""
    app_id: str = ""
    app_installation: str = ""
    app_key: str = ""
    known_hosts: str = ""
    ca_bundle: str = ""

    @classmethod
    def from_variables(cls, variables: Mapping[str, str]) -> Self:
        """Read the credentials and the trusted hosts from environment variables.

        A value that was saved in a file may start with a BOM and end in a line break.
        """

        def clean(name: str) -> str:
            return variables.get(name, "").removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")

        values = {field: clean(name) for field, name in _VARIABLES.items()}
        for field, shared in zip(("known_hosts", "ca_bundle"), SHARED_TRUST, strict=True):
            values[field] = "\n".join(filter(None, (values[field], clean(shared))))
        return cls(**values)

    def as_variables(self) -> dict[str, str]:
        return {name: value for field, name in _VARIABLES.items() if (value := vars(self)[field])}

    def or_login_in(self, url: RepositoryUrl) -> Self:
        """Return these credentials, completed with the login in the URL.

        A URL's user is kept beside a token, because some hosts want a particular one.
        """
        if not url.has_login or self.app_key:
            return self
        if self.token or self._http_password:
            return replace(self, username=self.username or url.username)
        return replace(self, username=url.username, password=url.password)

    def with_app_token(self, token: str) -> Self:
        """Return these credentials with a token in place of the GitHub App's key.

        The key would open all of the app's installations.
        """
        without_app = replace(self, app_id="", app_installation="", app_key="")
        return replace(without_app, username="x-access-token", token=token)

    @property
    def basic_login(self) -> str:
        """The value for HTTP's Basic authentication. It is empty if there are no credentials."""
        if not (self.token or self.username or self._http_password):
            return ""
        login = f"{self.username or 'git'}:{self.token or self._http_password}"
        return base64.b64encode(login.encode(errors="replace")).decode()

    @property
    def _http_password(self) -> str:
        """The password for HTTP. With an SSH key and no user name, it is only a passphrase."""
        return "" if self.ssh_key and not self.username else self.password

    def masked(self, text: str) -> str:
        """Hide the credentials in a server's words. A user name alone is taken for a token."""
        for secret in (self.basic_login, self.token or self.password or self.username):
            if secret:
                text = text.replace(secret, MASK)
        return text
