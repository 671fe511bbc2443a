"""The HTTP face of the catalog: routes, validators, ranges and errors."""

import asyncio
import re
from functools import lru_cache

from aiohttp import web
from prometheus_client import Counter

from fileserver import archive
from fileserver.catalog import CannotTell, Catalog, NotThere, Wanted
from fileserver.paths import PROJECT_FILE
from fileserver.render import Artifact
from kube.objects import ObjectKey

REQUESTS = Counter("flumi_fileserver_requests", "Answers of the file server.", ["code"])
_REQUESTS_BY_CODE = {code: REQUESTS.labels(code) for code in (200, 206, 304, 404, 405, 416, 503)}

RETRY_AFTER_SECONDS = 2

_ROUTE = re.compile(
    r"/programs/(?P<namespace>[^/]{1,63})/(?P<name>[^/]{1,253})/"
    r"(?:(?P<digest>[0-9a-f]{64})\.tar\.gz"
    r"|(?P<generation>[0-9]{1,19})(?:\.tar\.gz)?"
    r"|latest\.tar\.gz"
    r"|(?P<text>Pulumi\.yaml))"
)
_NO_SUCH_ROUTE = NotThere(
    "no such path; use /programs/<namespace>/<name>/ and then"
    f" <digest>.tar.gz, <generation>, latest.tar.gz or {PROJECT_FILE}"
)
_NOTHING_TO_TELL = NotThere("not found")
_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class FileServer:
    def __init__(self, catalog: Catalog, *, private: bool) -> None:
        self._catalog = catalog
        self._private = private
        self._forever = f"{'private' if private else 'public'}, max-age=31536000, immutable"

    async def handle(self, request: web.BaseRequest) -> web.Response:
        response = await self._answer(request)
        _REQUESTS_BY_CODE[response.status].inc()
        return response

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        if request.method not in ("GET", "HEAD"):
            return _error(405, "only GET and HEAD are allowed", {"Allow": "GET, HEAD"})
        route = _parse(request.path)
        if route is None or (self._private and not route[0].digest):
            return self._refuse(_NO_SUCH_ROUTE)
        wanted, as_text = route
        found = await self._catalog.find(wanted)
        if not isinstance(found, Artifact):
            return self._refuse(found)
        if as_text:
            text = await asyncio.to_thread(archive.first_file, found.tarball)
            headers = {
                "Content-Type": "text/plain; charset=utf-8",
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-cache",
                "ETag": f'"{found.content_digest}"',
            }
            return _send(request, text, headers)
        headers = {
            "Content-Type": "application/gzip",
            "Cache-Control": self._forever if wanted.digest else "no-cache",
            "ETag": f'"{found.digest}"',
        }
        if not wanted.digest:  # Those URLs name no useful file, so they keep upstream's name.
            headers["Content-Disposition"] = "attachment; filename=project.tar.gz"
        return _send(request, found.tarball, headers)

    def _refuse(self, why: NotThere | CannotTell) -> web.Response:
        if isinstance(why, CannotTell):
            return _error(503, why.message, {"Retry-After": str(RETRY_AFTER_SECONDS)})
        return _error(404, (_NOTHING_TO_TELL if self._private else why).message, {})


@lru_cache(maxsize=1024)
def _parse(path: str) -> tuple[Wanted, bool] | None:
    route = _ROUTE.fullmatch(path)
    if route is None:
        return None
    key = ObjectKey(route["namespace"], route["name"])
    generation = int(route["generation"]) if route["generation"] else None
    return Wanted(key, route["digest"], generation), bool(route["text"])


def _send(request: web.BaseRequest, body: bytes, headers: dict[str, str]) -> web.Response:
    asked, etag = request.headers, headers["ETag"]
    headers["Accept-Ranges"] = "bytes"
    if "If-None-Match" in asked:
        held = ",".join(asked.getall("If-None-Match")).split(",")
        if any(tag.strip().removeprefix("W/") in (etag, "*") for tag in held):
            return web.Response(status=304, headers=headers)
    if "Range" in asked and asked.get("If-Range", etag) == etag:
        part = _byte_range(asked["Range"], len(body))
        if part:
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{len(body)}"
            return web.Response(status=206, body=body[part.start : part.stop], headers=headers)
        if part is not None:
            message = f"the range lies outside the file's {len(body)} bytes"
            return _error(416, message, {"Content-Range": f"bytes */{len(body)}"})
    return web.Response(body=body, headers=headers)


def _byte_range(header: str, size: int) -> range | None:
    """Empty if it cannot be satisfied. None if malformed or several: HTTP lets us ignore those."""
    match = _RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)


def _error(status: int, message: str, headers: dict[str, str]) -> web.Response:
    headers |= {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return web.Response(status=status, text=message + "\n", headers=headers)
