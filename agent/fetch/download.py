"""Downloads one file, with retries. It uses only the standard library, so that it starts fast."""

import base64
import http.client
import ipaddress
import itertools
import os
import random
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO
from urllib.parse import SplitResult, quote, unquote, urlsplit

from agent.errors import (
    CANNOT_DOWNLOAD,
    AgentError,
    ArtifactNotFound,
    DownloadFailed,
    InvalidInput,
    printable,
)
from agent.fetch.digests import Digest
from agent.fetch.limits import Limit
from agent.fetch.watched_http import Check, WatchedHandler, retry_after, usual_trust

_CHUNK_BYTES = 2**18
_SILENCE_SECONDS = 15
_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 5
_URL_PUNCTUATION = "%/:=&?~+!$,;'@()*[]"


class _Retryable(Exception):
    """A download attempt failed, but another may succeed. `after` is the server's Retry-After."""

    def __init__(self, problem: str, after: float = 0) -> None:
        super().__init__(problem)
        self.after = after


class ArtifactUrl:
    """An artifact's URL. `str()` omits the login and the query, which may hold credentials."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            self.host = os.environ.get("SOURCE_CONTROLLER_LOCALHOST") or _host_of(parts)
            self._parts = urlsplit(parts._replace(netloc=self.host).geturl())
            valid = parts.scheme in ("http", "https") and self._parts.port != 0
            valid = valid and bool((self._parts.hostname or "").encode("idna"))
        except ValueError:
            valid = False
        if not valid:
            raise InvalidInput("the artifact's URL must look like http://host[:port]/path")
        self._login = f"{parts.username}:{parts.password or ''}" if parts.username else None

    def __str__(self) -> str:
        return f"{self._parts.scheme}://{self.host}{quote(self._parts.path, _URL_PUNCTUATION)}"

    def open(self, seconds: float, check: Check) -> http.client.HTTPResponse:
        query = f"?{quote(self._parts.query, _URL_PUNCTUATION)}" if self._parts.query else ""
        request = urllib.request.Request(f"{self}{query}", headers={"User-Agent": "flumi"})
        if self._login:
            login = base64.b64encode(unquote(self._login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {login}")
        # List the handlers explicitly, so that a redirect cannot lead to an ftp: or file: URL.
        opener = urllib.request.OpenerDirector()
        for handler in (
            urllib.request.ProxyHandler({} if self._is_loopback() else None),
            WatchedHandler(check, usual_trust),
            urllib.request.UnknownHandler(),
            urllib.request.HTTPRedirectHandler(),
            urllib.request.HTTPDefaultErrorHandler(),
            urllib.request.HTTPErrorProcessor(),
        ):
            opener.add_handler(handler)
        response: http.client.HTTPResponse = opener.open(request, timeout=seconds)
        return response

    def _is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self._parts.hostname or "").is_loopback
        return self._parts.hostname == "localhost"


def _host_of(parts: SplitResult) -> str:
    return parts.netloc.rpartition("@")[2]


def download(
    location: ArtifactUrl,
    digest: Digest,
    file: IO[bytes],
    *,
    limit: Limit,
    seconds: float,
    warn: Callable[[str], None],
    pause: Callable[[float], None],
    retries: bool,
) -> None:
    """Download into `file` and verify the digest. Give up after about `seconds`."""
    deadline = time.monotonic() + seconds
    for attempt in itertools.count(1):
        file.seek(0)
        file.truncate()
        computed = digest.new_hash()
        try:
            for chunk in _chunks(location, limit, deadline, pause):
                computed.update(chunk)
                file.write(chunk)
                pause(0)
        except _Retryable as failure:
            if not retries:
                raise DownloadFailed(f"{CANNOT_DOWNLOAD} {location}: {failure}") from None
            wait = _seconds_before_retry(attempt, failure.after)
            if time.monotonic() + wait + _FIRST_WAIT_SECONDS >= deadline:
                raise DownloadFailed(
                    f"{CANNOT_DOWNLOAD} {location} within {seconds:g} s: {failure}"
                ) from None
            warn(f"attempt {attempt} failed, trying again in {wait:.1f} s: {failure}")
            pause(wait)
        else:
            digest.verify(computed)
            file.seek(0)
            return


def _seconds_before_retry(attempt: int, asked: float) -> float:
    """Return the wait that the server asked for, plus a backoff with random jitter."""
    backoff = min(_LONGEST_WAIT_SECONDS, _FIRST_WAIT_SECONDS * 2 ** min(attempt - 1, 10))
    smallest_share = 0 if asked else 0.5
    return asked + backoff * random.uniform(smallest_share, 1)


def _chunks(
    location: ArtifactUrl, limit: Limit, deadline: float, pause: Callable[[float], None]
) -> Iterator[bytes]:
    def check(silence: float) -> None:
        pause(0)
        if time.monotonic() > deadline:
            raise _Retryable(f"{location.host} had not finished its answer at the deadline")
        if silence > _SILENCE_SECONDS:
            raise _Retryable(f"{location.host} has sent nothing for {_SILENCE_SECONDS} s")

    connect_seconds = max(0.1, min(_SILENCE_SECONDS, deadline - time.monotonic()))
    try:
        response = location.open(connect_seconds, check)
    except urllib.error.HTTPError as answer:
        with answer:
            raise _http_error(location, answer) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _connection_error(location, error) from None
    with response:
        if response.status != 200:
            raise DownloadFailed(f"{CANNOT_DOWNLOAD} {location}: HTTP {response.status}, not 200")
        expected = response.length
        received = 0
        limit.check(expected or 0)
        while chunk := _read(location, response):
            received += len(chunk)
            limit.check(received)
            yield chunk
        if expected is not None and received < expected:
            raise _Retryable(f"the body was cut short at {received} of {expected} bytes")


def _read(location: ArtifactUrl, response: http.client.HTTPResponse) -> bytes:
    try:
        return response.read1(_CHUNK_BYTES)
    except http.client.IncompleteRead:
        raise _Retryable("the body was cut short") from None
    except (OSError, http.client.HTTPException) as error:
        raise _connection_error(location, error) from None


def _connection_error(location: ArtifactUrl, error: Exception) -> AgentError | _Retryable:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, TimeoutError):
        return _Retryable(f"no answer from {location.host}; does a network policy block it?")
    problem = printable(getattr(cause, "strerror", None) or str(cause))
    is_bad_url = isinstance(cause, str | ValueError | http.client.InvalidURL)
    is_tls_refusal = isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError)
    if is_bad_url or is_tls_refusal:
        return DownloadFailed(f"{CANNOT_DOWNLOAD} {location}: {problem}")
    return _Retryable(f"the connection to {location.host} failed: {problem}")


def _http_error(location: ArtifactUrl, answer: urllib.error.HTTPError) -> AgentError | _Retryable:
    problem = f"HTTP {answer.code}"
    if 300 <= answer.code < 400:
        problem += ": the redirect loops, or leads to a URL that is not HTTP"
    elif answer.headers.get("Content-Type", "").startswith("text/plain"):
        with suppress(OSError, http.client.HTTPException, _Retryable):
            words = printable(answer.read(500).decode(errors="replace"))
            if words:
                problem += f": {words}"
    if answer.code == 404:
        return ArtifactNotFound(f"artifact not found at {location} ({problem})")
    if answer.code == 429 or (answer.code >= 500 and answer.code != 501):
        after = retry_after(answer.headers)
        if after:
            problem += f" (Retry-After: {after:.0f} s)"
        return _Retryable(problem, after)
    return DownloadFailed(f"{CANNOT_DOWNLOAD} {location}: {problem}")
