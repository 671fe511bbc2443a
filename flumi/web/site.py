"""What all requests share, and what one request asks for."""

import secrets
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from aiohttp import web
from cachetools import LRUCache

from flumi.cluster.live_logs import LiveLogs
from flumi.cluster.live_stacks import LiveStacks
from flumi.cluster.objects import StoredStack
from flumi.errors import FlumiError
from flumi.web.links import Links
from kube.client import Client
from kube.errors import Forbidden, KindNotServed, Unauthorized
from kube.objects import ObjectKey

BRIEFLY = 5
A_MINUTE = 60
_UPDATE_HEADER = "Flumi-Update"
_MAX_KEPT = 64
_SUCCESS_SECONDS = 8

_Read = TypeVar("_Read")


class Notice(NamedTuple):
    """What a form passes to the next page, whose address names it by an id."""

    text: str = ""
    """What has come of the action."""
    is_failure: bool = False
    time: float = 0
    comment: str = ""
    """What the user has typed, if the action has not used it yet."""

    @property
    def is_shown(self) -> bool:
        """A success soon goes, since the page then shows what has come of it."""
        return self.is_failure or time.time() - self.time < _SUCCESS_SECONDS


class Unreadable(NamedTuple):
    """Stands in for a part of a page that cannot be had, while the rest can."""

    why: str


class Page(NamedTuple):
    template: str
    title: str
    values: dict[str, Any]
    status: int = 200


@dataclass
class Site:
    client: Client
    links: Links
    stacks: LiveStacks
    logs: LiveLogs
    user: str = ""
    notices: LRUCache[str, Notice] = field(default_factory=lambda: LRUCache(_MAX_KEPT))
    kept: LRUCache[Hashable, tuple[float, object]] = field(
        default_factory=lambda: LRUCache(_MAX_KEPT)
    )

    def remember(self, notice: Notice) -> str:
        notice_id = secrets.token_hex(8)
        self.notices[notice_id] = notice
        return notice_id


class Visit:
    def __init__(self, site: Site, request: web.Request) -> None:
        self.site = site
        self.client = site.client
        self.links = site.links
        self._request = request
        self._started_at = time.time()

    @property
    def key(self) -> ObjectKey:
        """The Stack or the Program that the address names."""
        return ObjectKey(self._request.match_info["namespace"], self.part("name"))

    def part(self, name: str) -> str:
        """Return a part of the path. It is safe in the path of a request to the API server."""
        key = ObjectKey(self._request.match_info["namespace"], self._request.match_info[name])
        if not key.is_valid():
            raise FlumiError(f"no object can be named {key}")
        return key.name

    def asked(self, name: str) -> str:
        """Return a value of the query. Several are joined with commas."""
        return ",".join(self._request.query.getall(name, ())).strip()

    @property
    def notice(self) -> Notice:
        return self.site.notices.get(self.asked("notice"), Notice())

    async def kept(
        self, key: Hashable, seconds: float, read: Callable[[], Awaitable[_Read]]
    ) -> _Read:
        """Return the result of a costly read, which may be that many seconds old in an update.

        When a person loads the page, only a read of this same request counts.
        """
        allowed_age = seconds if _UPDATE_HEADER in self._request.headers else 0
        read_at, value = self.site.kept.get(key, (0, None))
        if read_at < self._started_at - allowed_age:
            read_at = time.time()
            value = await read()
            self.site.kept[key] = (read_at, value)
        return cast(_Read, value)

    async def from_records(
        self, stack: StoredStack | None, what: Hashable, read: Callable[[], Awaitable[_Read]]
    ) -> _Read:
        """Keep a read of records until the Stack changes, as its status does after each run."""
        return await self.kept((self.key, stack and stack.version, what), A_MINUTE, read)


async def if_readable(read: Awaitable[_Read]) -> _Read | Unreadable:
    try:
        return await read
    except Unauthorized:
        raise
    except (FlumiError, Forbidden, KindNotServed) as error:
        return Unreadable(str(error))
