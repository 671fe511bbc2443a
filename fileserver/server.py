"""Serves the catalog over HTTP: routes, conditional requests, ranges and errors."""

import re
from functools import lru_cache
from urllib.parse import unquote

from aiohttp import hdrs, web
from multidict import CIMultiDict, CIMultiDictProxy

from fileserver.catalog import ArtifactQuery, Catalog, Missing, RetryLater
from fileserver.metrics import LockFreeCounter
from fileserver.paths import PROJECT_FILE
from fileserver.project_text import ProjectText
from fileserver.render import RenderedArtifact
from kube.objects import ObjectKey

Headers = CIMultiDictProxy[str]

_CODES = (200, 206, 304, 404, 405, 416, 503)
REQUESTS = LockFreeCounter(
    "flumi_fileserver_requests", "Requests that the file server has answered.", "code", _CODES
)

RETRY_AFTER_SECONDS = 2

_ROUTE = re.compile(
    r"(?:https?://[^/]*)?/programs/(?P<namespace>[^/]{1,63})/(?P<name>[^/]{1,253})/"
    r"(?:(?P<digest>[0-9a-f]{64})\.tar\.gz"
    r"|(?P<generation>[0-9]{1,19})(?:\.tar\.gz)?"
    r"|latest\.tar\.gz"
    r"|(?P<text>Pulumi\.yaml))"
)
_NO_SUCH_ROUTE = Missing(
    "no such path; use /programs/<namespace>/<name>/ and then"
    f" <digest>.tar.gz, <generation>, latest.tar.gz or {PROJECT_FILE}"
)
_NO_SNIFFING = {"X-Content-Type-Options": "nosniff"}
_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class FileServer:
    def __init__(self, catalog: Catalog, *, private: bool) -> None:
        self._catalog = catalog
        self._private = private
        self._cache_forever = f"{'private' if private else 'public'}, max-age=31536000, immutable"

    async def handle(self, request: web.BaseRequest) -> web.Response:
        query, as_text = _parse(request.raw_path)
        if request.method not in ("GET", "HEAD"):
            response = _error(405, "only GET and HEAD are allowed", {"Allow": "GET, HEAD"})
        elif query is None or (self._private and not query.digest):
            response = self._refuse(_NO_SUCH_ROUTE)
        else:
            found = self._catalog.find_cached(query) or await self._catalog.find(query)
            if not isinstance(found, RenderedArtifact):
                response = self._refuse(found)
            elif as_text:
                text = ProjectText(found.tarball)
                response = _send(request, text, _text_headers(found.content_digest))
            else:
                caching = self._cache_forever if query.digest else None
                response = _send(request, found.tarball, _tarball_headers(found.digest, caching))
        REQUESTS.counts[response.status] += 1
        return response

    def _refuse(self, why: Missing | RetryLater) -> web.Response:
        if isinstance(why, RetryLater):
            return _error(503, why.message, {"Retry-After": str(RETRY_AFTER_SECONDS)})
        return _error(404, "not found" if self._private else why.message, {})


@lru_cache(maxsize=1024)
def _parse(target: str) -> tuple[ArtifactQuery | None, bool]:
    """Return the artifact that the path asks for, and whether only its Pulumi.yaml is wanted."""
    route = _ROUTE.fullmatch(unquote(target.partition("?")[0]))
    if route is None:
        return None, False
    key = ObjectKey(route["namespace"], route["name"])
    generation = int(route["generation"]) if route["generation"] else None
    return ArtifactQuery(key, route["digest"], generation), bool(route["text"])


@lru_cache(maxsize=1024)
def _tarball_headers(digest: str, caching: str | None) -> Headers:
    # A digest URL ends in a useful file name. The other routes keep the file name that
    # pulumi-kubernetes-operator sends.
    name = {} if caching else {"Content-Disposition": "attachment; filename=project.tar.gz"}
    return _headers("application/gzip", digest, caching or "no-cache", name)


def _text_headers(digest: str) -> Headers:
    return _headers("text/plain; charset=utf-8", digest, "no-cache", _NO_SNIFFING)


def _headers(content_type: str, etag: str, caching: str, more: dict[str, str]) -> Headers:
    headers = {
        "Content-Type": content_type,
        "Cache-Control": caching,
        "ETag": f'"{etag}"',
        "Accept-Ranges": "bytes",
        "Server": "flumi",
    }
    return CIMultiDictProxy(CIMultiDict(headers | more))


def _send(request: web.BaseRequest, body: bytes | ProjectText, headers: Headers) -> web.Response:
    asked = request.headers
    if hdrs.IF_NONE_MATCH in asked:
        held = ",".join(asked.getall(hdrs.IF_NONE_MATCH)).split(",")
        if any(tag.strip().removeprefix("W/") in (headers["ETag"], "*") for tag in held):
            return web.Response(status=304, headers=headers)
    if hdrs.RANGE in asked and asked.get(hdrs.IF_RANGE) in (None, headers["ETag"]):
        part = _byte_range(asked[hdrs.RANGE], len(body))
        if part:
            extent = {"Content-Range": f"bytes {part.start}-{part.stop - 1}/{len(body)}"}
            return _send_part(206, body, part, {**headers, **extent})
        if part is not None:
            message = f"the range lies outside the file's {len(body)} bytes"
            return _error(416, message, {"Content-Range": f"bytes */{len(body)}"})
    if isinstance(body, bytes):
        return web.Response(body=body, headers=headers)
    return _send_part(200, body, range(len(body)), dict(headers))


def _send_part(
    status: int, body: bytes | ProjectText, part: range, headers: dict[str, str]
) -> web.Response:
    """Send the part without a copy of it, which a slow client would keep in memory."""
    content = (
        memoryview(body)[part.start : part.stop] if isinstance(body, bytes) else body.chunks(part)
    )
    length = {"Content-Length": str(len(part))}
    return web.Response(status=status, body=content, headers=headers | length)


def _byte_range(header: str, size: int) -> range | None:
    """Parse a Range header. Return an empty range if the requested bytes lie outside the file.

    Return None for a malformed header or for several ranges, which HTTP lets a server ignore.
    """
    match = _RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    stop = min(size, int(last) + 1) if last else size
    return range(int(first), stop)


def _error(status: int, message: str, headers: dict[str, str]) -> web.Response:
    headers |= {"Cache-Control": "no-store", "Server": "flumi", **_NO_SNIFFING}
    return web.Response(status=status, text=message + "\n", headers=headers)
