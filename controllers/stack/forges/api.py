"""Reads and writes a forge's JSON, with paging and conditional requests.

Each read takes a function that picks the needed fields. Only its result is cached, because a
page of JSON can have megabytes.
"""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

import orjson
from cachetools import LRUCache

from controllers.stack.forges import failures
from controllers.stack.forges.connection import Connection
from controllers.stack.forges.fields import Malformed
from controllers.stack.model.forge import ForgeRepository

T = TypeVar("T")

_CACHED_CHARACTERS = 2**20


class Listing(NamedTuple, Generic[T]):
    items: list[T]
    is_complete: bool


class _Cached(NamedTuple):
    etag: str
    value: Any
    has_next_page: bool

    def size(self) -> int:
        return len(repr(self))


class Api:
    def __init__(
        self,
        repository: ForgeRepository,
        connection: Connection,
        page_size_parameter: str,
        write_interval: float,
    ) -> None:
        self._repository = repository
        self._connection = connection
        self._page_size_parameter = page_size_parameter
        self._write_interval = write_interval
        self._cache = LRUCache[Hashable, _Cached](_CACHED_CHARACTERS, getsizeof=_Cached.size)
        self._writing = asyncio.Lock()
        self._next_write = 0.0

    async def close(self) -> None:
        await self._connection.close()

    async def get(self, url: str, parse: Callable[[object], T]) -> T:
        value: T = (await self._get(url, parse, (url, parse))).value
        return value

    async def collect(
        self,
        url: str,
        parse: Callable[[object], T | None],
        *,
        limit: int,
        page_size: int = 100,
        until_first: bool = False,
        variant: Hashable = None,
    ) -> Listing[T]:
        """Read a list until it ends, or until `limit` of its entries have been seen.

        An entry is left out if `parse` returns None for it.
        `variant` must hold whatever else the result of `parse` depends on.
        """

        def parse_page(data: object) -> tuple[int, list[T]]:
            if not isinstance(data, list):
                raise Malformed("it is not a list")
            return len(data), [item for item in map(parse, data) if item is not None]

        separator = "&" if "?" in url else "?"
        items: list[T] = []
        seen = 0
        number = 0
        while seen < limit and not (until_first and items):
            number += 1
            page_url = f"{url}{separator}{self._page_size_parameter}={page_size}&page={number}"
            page = await self._get(page_url, parse_page, (page_url, variant))
            count, found = page.value
            items += found
            if not page.has_next_page:
                if count >= page_size:
                    # A full page keeps its ETag when a next page appears.
                    self._cache.pop((page_url, variant), None)
                return Listing(items, is_complete=True)
            seen += count or page_size  # Empty pages count too, so that the loop ends.
        return Listing(items, is_complete=False)

    async def query(self, url: str, body: object, parse: Callable[[object], T]) -> T:
        """Send a POST request that changes nothing."""
        answer = await self._connection.send("POST", url, body)
        return self._parse(answer.body, parse)

    async def write(self, method: str, url: str, body: object) -> None:
        async with self._writing:
            if (wait := self._next_write - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            try:
                answer = await self._connection.send(method, url, body)
            finally:
                self._next_write = time.monotonic() + self._write_interval
        # A login page in front of the forge also answers with HTTP 200.
        self._parse(answer.body or b"null", lambda _: None)

    async def _get(self, url: str, parse: Callable[[object], object], key: Hashable) -> _Cached:
        cached = self._cache.get(key)
        answer = await self._connection.send("GET", url, etag=cached.etag if cached else "")
        if cached and answer.is_unchanged:
            return cached
        fresh = _Cached(answer.etag, self._parse(answer.body, parse), answer.has_next_page)
        if fresh.etag and fresh.size() <= _CACHED_CHARACTERS:
            self._cache[key] = fresh
        return fresh

    def _parse(self, body: bytes, parse: Callable[[object], T]) -> T:
        try:
            return parse(orjson.loads(body))
        except orjson.JSONDecodeError:
            raise failures.malformed(self._repository, "it is not JSON") from None
        except Malformed as error:
            raise failures.malformed(self._repository, str(error)) from None
