"""Carries git's smart protocol over HTTP and HTTPS."""

import http.client
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from dulwich.client import AbstractHttpGitClient, GitClient

from agent.errors import GitRefused, GitUnreachable
from agent.git import web
from agent.git.access import Access
from agent.git.transfer import Transfer
from agent.git.urls import RepositoryUrl

_DENIED = (401, 403, 203)  # Azure DevOps sends its login page with 203.
_MAX_EXPLANATION_BYTES = 4096


@contextmanager
def http_client(url: RepositoryUrl, access: Access, transfer: Transfer) -> Iterator[GitClient]:
    with ExitStack() as responses:
        yield _Client(str(url), access, transfer, responses)


class _Client(AbstractHttpGitClient):
    def __init__(self, url: str, access: Access, transfer: Transfer, responses: ExitStack) -> None:
        super().__init__(url)
        self._access = access
        self._transfer = transfer
        self._responses = responses

    def _get_url(self, _: str | bytes) -> str:
        return self._base_url

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        access = self._access
        headers = {"Pragma": "no-cache", **(headers or {})}
        if access.basic_login and web.is_same_server(self._base_url, url):
            headers["Authorization"] = f"Basic {access.basic_login}"
        body = data if isinstance(data, bytes | None) else b"".join(data)
        response = web.request(
            url, headers, body, ca_bundle=access.ca_bundle, transfer=self._transfer
        )
        self._responses.enter_context(response)
        self._check(response)
        described = SimpleNamespace(
            content_type=response.headers["Content-Type"],
            redirect_location=response.url if response.url != url else "",
            close=response.close,
        )
        return described, partial(self._read, response)

    def _read(self, response: http.client.HTTPResponse, size: int) -> bytes:
        """Read piece by piece, so that the limits also hold for a host that sends slowly."""
        data = bytearray()
        while len(data) < size and (piece := response.read1(size - len(data))):
            data += self._transfer.count(piece)
        return bytes(data)

    def _check(self, response: http.client.HTTPResponse) -> None:
        if response.status != 200:
            explanation = self._explanation_in(response)
            web.raise_if_temporary(response, explanation)
            raise GitRefused(web.with_explanation(self._why_refused(response), explanation))
        if not response.headers.get("Content-Type", "").startswith("application/x-git-"):
            raise GitRefused(
                "the answer is not in git's smart protocol. It may be a web page that asks for a"
                " login"
            )

    def _explanation_in(self, response: http.client.HTTPResponse) -> str:
        """Return the host's own explanation. Like git, this shows plain text and no web page."""
        if not response.headers.get("Content-Type", "").startswith("text/plain"):
            return ""
        text = b""
        is_whole = False
        with suppress(OSError, http.client.HTTPException, GitUnreachable):
            text = response.read(_MAX_EXPLANATION_BYTES)
            is_whole = len(text) < _MAX_EXPLANATION_BYTES and not response.length
        if not is_whole:  # The last line may end in a part of a token, which would not be masked.
            text = text.rpartition(b"\n")[0]
        return self._access.masked(text.decode(errors="replace"))

    def _why_refused(self, response: http.client.HTTPResponse) -> str:
        if response.status in _DENIED:
            return f"{self._why_denied(response.url)} (HTTP {response.status})"
        if response.status == 404:
            return "the host has no such repository, or does not show it (HTTP 404)"
        return f"the host answers with HTTP {response.status}"

    def _why_denied(self, final_url: str) -> str:
        if self._access.ssh_key and not self._access.basic_login:
            return "the host asks for credentials, and an SSH key needs the repository's SSH URL"
        if not self._access.basic_login:
            return "the host asks for credentials, and there is no token or password"
        if not web.is_same_server(self._base_url, final_url):
            return "the host redirects to another server, which gets no credentials: use its URL"
        return "the host refuses the credentials"
