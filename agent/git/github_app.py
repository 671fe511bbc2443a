"""Trades a GitHub App's private key for a token of one of its installations."""

import json
import time
from functools import lru_cache
from urllib.parse import urlsplit

import jwt

from agent.errors import GitRefused
from agent.git import web
from agent.git.access import Access
from agent.git.transfer import Transfer
from agent.git.urls import RepositoryUrl

_REUSE_SECONDS = 1800  # A token is valid for an hour.
_CLOCK_DRIFT_SECONDS = 60
_JWT_SECONDS = 540  # GitHub refuses a JWT that ends more than ten minutes from now.
_MAX_ANSWER_BYTES = 2**20
_CAUSES = {401: "check the app's ID and private key", 404: "check the installation's ID"}


class _KeptToken:
    token = ""
    reuse_until = 0.0


def installation_token(url: RepositoryUrl, access: Access, transfer: Transfer) -> str:
    if url.scheme == "ssh":
        raise GitRefused("a GitHub App needs the repository's HTTPS URL")
    api = api_url(url)
    kept = _kept_token(api, access)
    if time.time() >= kept.reuse_until:
        kept.token = _new_token(api, access, transfer)
        kept.reuse_until = time.time() + _REUSE_SECONDS
    return kept.token


def api_url(url: RepositoryUrl) -> str:
    """Return the URL of GitHub's API on the repository's own host. No other host gets a token."""
    if url.host == "github.com" or url.host.endswith(".ghe.com"):
        return f"https://api.{url.host}"
    return f"{url.scheme}://{urlsplit(str(url)).netloc}/api/v3"


@lru_cache(maxsize=1000)
def _kept_token(_api: str, _access: Access) -> _KeptToken:
    """Return the place that keeps this app's token."""
    return _KeptToken()


def _new_token(api: str, access: Access, transfer: Transfer) -> str:
    installation = access.app_installation.strip()
    if not (installation.isascii() and installation.isdigit()):
        raise GitRefused("the GitHub App's installation ID is not a number")
    url = f"{api}/app/installations/{installation}/access_tokens"
    headers = {"Accept": "application/vnd.github+json", "Authorization": f"Bearer {_jwt(access)}"}
    with web.request(url, headers, b"", ca_bundle=access.ca_bundle, transfer=transfer) as response:
        web.raise_if_temporary(response)
        if response.status != 201:
            advice = _CAUSES.get(response.status, "check that the app is installed")
            raise GitRefused(f"GitHub gives the app no token (HTTP {response.status}): {advice}")
        return str(json.loads(response.read(_MAX_ANSWER_BYTES))["token"])


def _jwt(access: Access) -> str:
    now = int(time.time())
    claims = {
        "iss": access.app_id.strip(),
        "iat": now - _CLOCK_DRIFT_SECONDS,
        "exp": now + _JWT_SECONDS,
    }
    try:
        return jwt.encode(claims, access.app_key, "RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise GitRefused("the GitHub App's private key is not an RSA key in PEM format") from None
