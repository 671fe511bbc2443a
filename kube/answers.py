"""Reads the API server's answers within a limit, and turns its refusals into `kube.errors`."""

import asyncio
from collections.abc import AsyncIterator

import aiohttp
import orjson

from kube import errors
from kube.objects import Json, Resource

# This is far above what etcd stores. It guards against an extension API server that has no limit.
MAX_OBJECT_BYTES = 32 * 2**20
_EVENTS_BETWEEN_YIELDS = 32


async def read_at_most(stream: aiohttp.StreamReader, limit: int) -> bytes:
    chunks = []
    length = 0
    async for chunk in stream.iter_any():
        chunks.append(chunk)
        length += len(chunk)
        _check_length(length, limit)
    return b"".join(chunks)


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise errors.AnswerTooLarge(f"the answer is larger than {limit >> 20} MiB")


async def lines_of(
    stream: aiohttp.StreamReader, *, with_unfinished_line: bool = False
) -> AsyncIterator[bytes]:
    # readline() cannot be used, because one event can be larger than its buffer.
    pending: list[bytes] = []
    async for chunk in stream.iter_any():
        *complete, rest = chunk.split(b"\n")
        for count, end in enumerate(complete, 1):
            yield b"".join([*pending, end])
            pending.clear()
            if count % _EVENTS_BETWEEN_YIELDS == 0:
                await asyncio.sleep(0)  # Let other tasks run during a long backlog.
        pending.append(rest)
        _check_length(sum(map(len, pending)), MAX_OBJECT_BYTES)
    if with_unfinished_line and any(pending):
        yield b"".join(pending)


def describe(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientResponseError):
        return error.message  # str(error) includes the URL, and a proxy's URL may hold a password.
    return str(error) or type(error).__name__


def status_in(body: bytes) -> Json:
    """Return the Status in a refusal's body. Other text becomes the Status's message."""
    try:
        status = orjson.loads(body)
    except orjson.JSONDecodeError:
        status = None
    return status if isinstance(status, dict) else {"message": body[:200].decode(errors="replace")}


def error_for(
    code: int, status: Json, *, verb: str, resource: Resource, subresource: str
) -> errors.KubeError:
    """Return the error for a refused request, with advice where the fix is known."""
    message = " ".join(str(status.get("message") or f"HTTP {code}").split())[:1000]
    if code == 404 and (status.get("details") or {}).get("name"):
        return errors.NotFound(message)
    if code == 404:
        return errors.KindNotServed(f"the API server does not serve {resource}; install its CRD")
    if code == 403 and f"cannot {verb} resource" in message:
        name = "/".join(filter(None, (resource.plural, subresource)))
        rule = f'apiGroups: ["{resource.group}"], resources: ["{name}"], verbs: ["{verb}"]'
        return errors.Forbidden(f"{message}; the missing RBAC rule is {{{rule}}}")
    if "strict decoding error: unknown field" in str(status.get("message")):
        return errors.UnknownField(
            str(status["message"]).rpartition("strict decoding error: ")[2][:1000]
        )
    if code == 401:
        return errors.Unauthorized("the API server refuses these credentials (401 Unauthorized)")
    if "request is too large" in message or code == 413:
        return errors.KubeError(
            f"{message}: the object would be too large after this write; make it smaller"
        )
    if code == 429 or code >= 500:
        return errors.Unavailable(f"cannot {verb} {resource}: {message}")
    kinds = {403: errors.Forbidden, 409: errors.Conflict, 410: errors.Expired}
    return kinds.get(code, errors.KubeError)(message)
