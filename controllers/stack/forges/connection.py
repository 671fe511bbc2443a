"""Sends single requests to a forge, within its rate limit.

The token goes only to URLs that are built from the API's URL. No redirect is followed.
"""

import asyncio
import json
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import aiohttp
import orjson

from agent.errors import GitRefused, printable
from agent.git.web import tls_context
from controllers.stack.forges import failures
from controllers.stack.forges.errors import AnswerTooLarge, ForgeError
from controllers.stack.forges.rate_limits import pause_after
from controllers.stack.model.forge import ForgeRepository
from kube.proxies import proxy_for

TIMEOUT_SECONDS = 30
MAX_ANSWER_BYTES = 16 * 2**20
_MAX_EXPLANATION_LENGTH = 200

_VISIBLE_ASCII = re.compile(r"[!-~]+")
_NEXT_LINK = re.compile(r';\s*rel="?next\b')


class Answer(NamedTuple):
    is_unchanged: bool
    body: bytes
    etag: str
    has_next_page: bool


class Connection:
    def __init__(
        self, repository: ForgeRepository, token: str, ca_bundle: str, headers: Mapping[str, str]
    ) -> None:
        self._repository = repository
        self._token = token.strip()  # A Secret that is made from a file often ends with a newline.
        self._ca_bundle = ca_bundle
        self._headers = {"User-Agent": "flumi", "Accept": "application/json", **headers}
        self._session: aiohttp.ClientSession | None = None
        self._tls: ssl.SSLContext | None = None
        self._is_closed = False
        self._paused_until = 0.0

    async def close(self) -> None:
        self._is_closed = True
        if self._session:
            await self._session.close()

    async def send(self, method: str, url: str, body: object = None, etag: str = "") -> Answer:
        """Return a successful answer, or raise ForgeError."""
        await self._load_certificates(url)
        self._check_ready()
        headers = self._headers | {"Authorization": f"Bearer {self._token}"}
        if etag:
            headers["If-None-Match"] = etag
        if body is not None:
            headers["Content-Type"] = "application/json"
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self._open_session().request(
                    method,
                    url,
                    data=None if body is None else json.dumps(body).encode(),
                    headers=headers,
                    allow_redirects=False,
                    proxy=proxy_for(url),
                    ssl=self._tls or True,
                ) as response,
            ):
                content = await self._read(response)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The cause is not chained, because it may hold the request's headers.
            raise failures.unanswered(self._repository, error) from None
        return self._judge(response, content, is_conditional=bool(etag))

    async def _load_certificates(self, url: str) -> None:
        if self._tls or not url.lower().startswith("https:"):
            return
        try:
            self._tls = await asyncio.to_thread(tls_context, self._ca_bundle)
        except GitRefused as error:
            raise ForgeError(f"{error}. Correct it", is_outage=True) from None

    def _check_ready(self) -> None:
        forge = self._repository.forge
        if self._is_closed:
            raise ForgeError(f"the client for {forge} is closed. Try again", is_outage=True)
        if not _VISIBLE_ASCII.fullmatch(self._token):
            raise ForgeError(
                f"the token for {forge} is empty, or has a character that no token has."
                " Store the token alone",
                is_outage=True,
            )
        if (pause := self._paused_until - time.monotonic()) > 0:
            raise failures.rate_limited(self._repository, pause)

    def _open_session(self) -> aiohttp.ClientSession:
        if not self._session:
            self._session = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        return self._session

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        content = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            content += chunk
            if len(content) > MAX_ANSWER_BYTES:
                raise AnswerTooLarge(
                    f"an answer of {self._repository.forge} is larger than"
                    f" {MAX_ANSWER_BYTES // 2**20} MiB."
                    " Delete very long comments or descriptions there"
                )
        return bytes(content)

    def _judge(
        self, response: aiohttp.ClientResponse, content: bytes, is_conditional: bool
    ) -> Answer:
        status = response.status
        explanation = self._explanation(content) if status >= 400 else ""
        pause = pause_after(status, response.headers, explanation)
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        is_unchanged = is_conditional and status == 304
        if status >= 300 and not is_unchanged:
            raise failures.for_status(self._repository, status, explanation, pause)
        etag = response.headers.get("ETag", "")
        return Answer(
            is_unchanged=is_unchanged,
            body=content,
            etag=etag if _VISIBLE_ASCII.fullmatch(etag) else "",
            has_next_page=any(map(_NEXT_LINK.search, response.headers.getall("Link", []))),
        )

    def _explanation(self, content: bytes) -> str:
        """Return the forge's own words about an error, safe to show."""
        words: list[object] = []
        with suppress(orjson.JSONDecodeError):
            if isinstance(data := orjson.loads(content), dict):
                words = [data.get(name) for name in ("message", "error_description", "error")]
        text = next((str(each) for each in words if each), "")
        # The token is masked first, so that the cut cannot leave a part of it.
        return printable(text.replace(self._token, "***")[:_MAX_EXPLANATION_LENGTH])
