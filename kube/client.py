"""Sends requests to the API server as plain JSON, and raises `kube.errors` for failures."""

import asyncio
import copy
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import aiohttp
import orjson
from prometheus_client import Counter

from kube import errors
from kube.answers import MAX_OBJECT_BYTES, describe, error_for, lines_of, read_at_most, status_in
from kube.codec import decode
from kube.connection import Connection
from kube.impersonation import Impersonation
from kube.objects import PODS, Json, ObjectKey, Resource
from kube.pacing import Pace
from kube.paging import MAX_PAGE_BYTES, PageSizer
from kube.pauses import Pauses, seconds_asked

REQUESTS = Counter("rest_client_requests", "Requests to the API server.", ["method", "code"])

_METHODS = {
    "get": "GET",
    "list": "GET",
    "watch": "GET",
    "create": "POST",
    "update": "PUT",
    "patch": "PATCH",
    "delete": "DELETE",
}
_JSON = "application/json"
_JSON_PATCH = "application/json-patch+json"
_MERGE_PATCH = "application/merge-patch+json"
_STRICT = {"fieldValidation": "Strict"}
_PARTIAL = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
_METADATA_ONLY = f"{_PARTIAL},{_JSON}"
_METADATA_LIST = f"{_PARTIAL}List,{_JSON}"
_TABLE = "application/json;g=meta.k8s.io;v=v1;as=Table"
_FROM_CACHE = {"resourceVersion": "0"}
_WATCH_GRACE_SECONDS = 5
_HEARTBEAT_SECONDS = 20


@dataclass(frozen=True)
class _Call:
    verb: str
    resource: Resource
    namespace: str = ""
    name: str = ""
    _: KW_ONLY
    subresource: str = ""
    query: dict[str, str] = field(default_factory=dict)
    body: Any = None
    accept: str = _JSON
    content_type: str = _JSON

    @property
    def pause_key(self) -> tuple[str, Resource]:
        """The key under which calls share a pause. A watch shares that of the list after it."""
        verb = "list" if self.verb == "watch" else self.verb
        return verb, self.resource


class Client:
    def __init__(
        self,
        connection: Connection,
        request_seconds: float = 30,
        acting_as: Impersonation | None = None,
    ) -> None:
        self.default_namespace = connection.default_namespace
        self.cluster_name = connection.context or connection.server
        self._connection = connection
        self._request_seconds = request_seconds
        self._acting_as = acting_as
        self._may_write: Callable[[], bool] = lambda: True
        self._pauses = Pauses()
        self._waits_for_pauses = True
        self._pace: AbstractAsyncContextManager[None] = nullcontext()
        self._list_type = _JSON
        self._watch_type = _JSON

    def fenced(self, may_write: Callable[[], bool]) -> "Client":
        """Return a client on the same connection that writes only while `may_write()` is true."""
        fenced = copy.copy(self)
        fenced._may_write = may_write
        return fenced

    def without_pauses(self) -> "Client":
        """Return a client that raises Throttled at once, for a caller that chooses its own wait."""
        client = copy.copy(self)
        client._waits_for_pauses = False
        return client

    def paced(self, pace: Pace) -> "Client":
        """Return a client whose requests wait for their turn. Watches and logs do not."""
        client = copy.copy(self)
        client._pace = pace
        return client

    def for_metadata(self) -> "Client":
        """Return a client whose lists and watches accept nothing but the objects' metadata."""
        client = copy.copy(self)
        client._list_type = f"{_PARTIAL}List"
        client._watch_type = _PARTIAL
        return client

    async def get(self, resource: Resource, key: ObjectKey) -> Json:
        return await self._fetch(_Call("get", resource, *key))

    async def discover(self, group: str, version: str = "") -> Json:
        """Return an API group's versions or, if a version is given, its resources."""
        return await self._fetch(_Call("get", Resource(group, version, "", "")))

    async def create(self, resource: Resource, obj: Json, subresource: str = "") -> Json:
        """Create an object. A field that the API server does not know is an error."""
        metadata = obj.get("metadata", {})
        call = _Call(
            "create",
            resource,
            namespace=metadata.get("namespace", ""),
            name=metadata["name"] if subresource else "",
            subresource=subresource,
            query=_STRICT,
            body=obj,
        )
        return await self._fetch(call)

    async def delete(
        self, resource: Resource, key: ObjectKey, uid: str | None, **options: Any
    ) -> Json:
        """Delete the object. With a UID, a newer object of the same name is not deleted."""
        body = {"preconditions": {"uid": uid}, **options}
        return await self._fetch(_Call("delete", resource, *key, body=body))

    async def update(self, resource: Resource, obj: Json) -> Json:
        return await self._fetch(_Call("update", resource, *ObjectKey.of(obj), body=obj))

    async def patch(
        self,
        resource: Resource,
        key: ObjectKey,
        version: int,
        fields: Json,
        subresource: str = "",
        *,
        strict: bool = False,
    ) -> int:
        """Replace whole fields, named by JSON pointer, if the object is still at `version`.

        Return the new version. Unlike a merge patch or an apply, this also removes whatever other
        writers put in those fields.
        """
        operations = [
            {"op": "add", "path": path, "value": value}
            for path, value in {"/metadata/resourceVersion": str(version), **fields}.items()
        ]
        metadata = await self.json_patch(resource, key, operations, subresource, strict=strict)
        return int(metadata["resourceVersion"])

    async def json_patch(
        self,
        resource: Resource,
        key: ObjectKey,
        operations: list[Json],
        subresource: str = "",
        *,
        strict: bool = False,
    ) -> Json:
        """Apply a JSON patch. The API server is asked to return only the object's metadata."""
        call = _Call(
            "patch",
            resource,
            *key,
            subresource=subresource,
            query=_STRICT if strict else {},
            body=operations,
            accept=_METADATA_ONLY,
            content_type=_JSON_PATCH,
        )
        metadata: Json = (await self._fetch(call))["metadata"]
        return metadata

    async def try_patch(
        self, resource: Resource, key: ObjectKey, changes: Json, subresource: str = ""
    ) -> None:
        """Merge the changes as a dry run. Raise UnknownField if the CRD lacks one of the fields."""
        call = _Call(
            "patch",
            resource,
            *key,
            subresource=subresource,
            query=_STRICT | {"dryRun": "All"},
            body=changes,
            accept=_METADATA_ONLY,
            content_type=_MERGE_PATCH,
        )
        await self._fetch(call)

    async def merge_patch(self, resource: Resource, key: ObjectKey, changes: Json) -> Json:
        call = _Call(
            "patch", resource, *key, query=_STRICT, body=changes, content_type=_MERGE_PATCH
        )
        return await self._fetch(call)

    async def list_all(self, resource: Resource, namespace: str, labels: str = "") -> list[Json]:
        pages = self.list_pages(resource, namespace, labels)
        return [item async for page in pages for item in page["items"] or ()]

    async def list_metadata(
        self, resource: Resource, namespace: str, labels: str, since: str
    ) -> list[Json]:
        """Return the metadata of the objects that the labels select, as of `since` or later.

        This reads one page, so the labels must select few objects. The API server answers from its
        cache, once that has reached the resourceVersion `since`. A list without a version could
        make it read every object of the kind from etcd.
        """
        query = {"labelSelector": labels, "resourceVersion": since}
        page = await self._fetch(
            _Call("list", resource, namespace, query=query, accept=_METADATA_LIST)
        )
        return [item["metadata"] for item in page["items"] or ()]

    @asynccontextmanager
    async def websocket(
        self, path: str, query: list[tuple[str, str]], protocol: str
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        connection = self._connection
        authorization = await self._connection.authorization()
        try:
            async with connection.session.ws_connect(
                connection.server + path,
                params=query,
                protocols=[protocol],
                headers=self._identifying_headers(authorization),
                proxy=connection.proxy,
                server_hostname=connection.server_name,
                heartbeat=_HEARTBEAT_SECONDS,
            ) as socket:
                yield socket
        except aiohttp.WSServerHandshakeError as error:
            kind = errors.Forbidden if error.status in (401, 403) else errors.KubeError
            raise kind(f"the API server answers {path} with HTTP {error.status}") from None
        except aiohttp.ClientError as error:
            raise errors.Unavailable(
                f"the connection for {path} failed: {describe(error)}"
            ) from None

    async def log_lines(self, pod: ObjectKey, container: str, follow: bool) -> AsyncIterator[bytes]:
        query = {"container": container, "follow": str(follow).lower()}
        call = _Call("get", PODS, *pod, subresource="log", query=query, accept="*/*")
        seconds = self._request_seconds
        timeout = aiohttp.ClientTimeout(connect=seconds, sock_read=None if follow else seconds)
        async with self._open(call, timeout) as response:
            async for line in lines_of(response.content, with_unfinished_line=True):
                yield line

    def list_pages(self, resource: Resource, namespace: str, labels: str) -> AsyncIterator[Json]:
        """Yield the pages of one consistent list. Only a page of one object may be large."""
        return self._pages(resource, namespace, {"labelSelector": labels}, self._list_type)

    async def list_table(
        self, resource: Resource, namespace: str, labels: str
    ) -> AsyncIterator[Json]:
        """Yield the pages of a Table. Each row has only an object's name and printer columns.

        The API server answers from its cache, which is much faster but may lack the last writes.
        Its cache has no pages, so a table that is too large for one answer is read from etcd.
        """
        query = {"labelSelector": labels, "includeObject": "None"}
        cached = _Call("list", resource, namespace, query=query | _FROM_CACHE, accept=_TABLE)
        try:
            yield await self._fetch(cached)
        except errors.AnswerTooLarge:
            async for page in self._pages(resource, namespace, query, _TABLE):
                yield page

    async def _pages(
        self, resource: Resource, namespace: str, query: dict[str, str], accept: str
    ) -> AsyncIterator[Json]:
        sizer = PageSizer()
        while True:
            one_page = query | {"limit": str(sizer.size)}
            call = _Call("list", resource, namespace, query=one_page, accept=accept)
            limit = MAX_PAGE_BYTES if sizer.size > 1 else MAX_OBJECT_BYTES
            try:
                page, length = await self._fetch_at_most(call, limit)
            except errors.Unavailable as error:
                # The API server builds a whole page before it answers, so a large one may time out.
                timed_out = "continue" in query and isinstance(error.__cause__, TimeoutError)
                if sizer.size == 1 or not (timed_out or isinstance(error, errors.AnswerTooLarge)):
                    raise
                sizer.note_abandoned_page()
                continue
            sizer.note_page(len(page.get("items") or page.get("rows") or ()), length)
            yield page
            if not page["metadata"].get("continue"):
                return
            query = query | {"continue": page["metadata"]["continue"]}

    async def watch(
        self, resource: Resource, namespace: str, labels: str, version: int, seconds: float
    ) -> AsyncGenerator[tuple[str, Json]]:
        """Yield (type, object) until the server ends the watch, after about `seconds`.

        That regular ending serves as a heartbeat. A connection that stays silent for longer is
        treated as dead.
        """
        query = {
            "watch": "true",
            "labelSelector": labels,
            "resourceVersion": str(version),
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(math.ceil(seconds)),
        }
        call = _Call("watch", resource, namespace, query=query, accept=self._watch_type)
        silence_limit = seconds + _WATCH_GRACE_SECONDS
        timeout = aiohttp.ClientTimeout(total=None, connect=silence_limit, sock_read=silence_limit)
        async with self._open(call, timeout) as response:
            async for line in lines_of(response.content):
                event = decode(line)
                if event["type"] == "ERROR":
                    raise self._refusal(call, event["object"].get("code", 500), event["object"])
                yield event["type"], event["object"]

    async def _fetch(self, call: _Call) -> Json:
        answer, _ = await self._fetch_at_most(call, MAX_OBJECT_BYTES)
        return answer

    async def _fetch_at_most(self, call: _Call, limit: int) -> tuple[Json, int]:
        """Return the answer, and its length in bytes."""
        timeout = aiohttp.ClientTimeout(total=self._request_seconds)
        async with self._pace, self._open(call, timeout) as response:
            body = await read_at_most(response.content, limit)
            answer = decode(body)
        if not (isinstance(answer, dict) and "kind" in answer):
            raise errors.Unavailable(f"{self._connection.server} is not a Kubernetes API server")
        return answer, len(body)

    @asynccontextmanager
    async def _open(
        self, call: _Call, timeout: aiohttp.ClientTimeout
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        connection = self._connection
        try:
            async with await self._send_after_pause(call, timeout) as response:
                yield response
        except errors.AnswerTooLarge as error:
            raise errors.AnswerTooLarge(f"cannot {call.verb} {call.resource}: {error}") from None
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            REQUESTS.labels(_METHODS[call.verb], "<error>").inc()
            raise errors.Unavailable(
                f"cannot {call.verb} {call.resource} at {connection.server}: {describe(error)}"
            ) from error

    async def _send_after_pause(
        self, call: _Call, timeout: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        """Send the request after the pause that Retry-After has asked for.

        A throttled request is sent again, as long as the pause fits in its time limit.
        """
        deadline = time.monotonic() + self._request_seconds
        while True:
            if self._waits_for_pauses and (pause := self._pauses.seconds_to_wait(call.pause_key)):
                await asyncio.sleep(pause)
            try:
                return await self._send_and_check(call, timeout)
            except errors.Throttled as error:
                if not self._waits_for_pauses or time.monotonic() + error.seconds > deadline:
                    raise

    async def _send_and_check(
        self, call: _Call, timeout: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        response = await self._send(call, timeout, await self._connection.authorization())
        if response.status == 401:
            response.release()
            renewed = await self._connection.authorization(refused=True)
            response = await self._send(call, timeout, renewed)
        if response.status < 300:
            return response
        async with response:
            status = status_in(await read_at_most(response.content, MAX_OBJECT_BYTES))
        raise self._refusal(call, response.status, status, response.headers.get("Retry-After", ""))

    def _refusal(
        self, call: _Call, code: int, status: Json, retry_after: str = ""
    ) -> errors.KubeError:
        """Return the error for an answer, and start the pause that the answer asks for."""
        error = error_for(
            code, status, verb=call.verb, resource=call.resource, subresource=call.subresource
        )
        if code in (429, 503):
            # An error inside a watch has no headers.
            in_body = str((status.get("details") or {}).get("retryAfterSeconds"))
            if seconds := seconds_asked(retry_after or in_body):
                self._pauses.start(call.pause_key, seconds)
                return errors.Throttled(str(error), seconds)
        return error

    async def _send(
        self, call: _Call, timeout: aiohttp.ClientTimeout, authorization: str | None
    ) -> aiohttp.ClientResponse:
        method = _METHODS[call.verb]
        headers = [("Accept", call.accept), *self._identifying_headers(authorization)]
        if method != "GET":
            if not self._may_write():
                raise errors.NotLeader("this replica no longer holds the lease")
            headers.append(("Content-Type", call.content_type))
        connection = self._connection
        response = await connection.session.request(
            method,
            connection.server + call.resource.path(call.namespace, call.name, call.subresource),
            params=call.query,
            headers=headers,
            data=None if call.body is None else orjson.dumps(call.body),
            timeout=timeout,
            proxy=connection.proxy,
            server_hostname=connection.server_name,
            allow_redirects=False,
        )
        REQUESTS.labels(method, response.status).inc()
        return response

    def _identifying_headers(self, authorization: str | None) -> list[tuple[str, str]]:
        """Return the headers that say who is asking. Every request has them."""
        headers = [("User-Agent", "flumi")]
        if authorization:
            headers.append(("Authorization", authorization))
        if self._acting_as:
            headers += self._acting_as.headers()
        return headers


@asynccontextmanager
async def connect(
    kubeconfig: str | None = None,
    context: str | None = None,
    request_seconds: float = 30,
    acting_as: Impersonation | None = None,
) -> AsyncIterator[Client]:
    connection = await Connection.open(kubeconfig, context)
    try:
        yield Client(connection, request_seconds, acting_as)
    finally:
        await connection.session.close()
