"""What the manager can ask of a forge, and the rules that hold for all three."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import quote

from cachetools import LRUCache

from controllers.stack.forges import failures
from controllers.stack.forges.api import Api, Listing
from controllers.stack.forges.connection import Connection
from controllers.stack.forges.errors import (
    AnswerTooLarge,
    ForgeError,
    NoSuchPullRequest,
    RequestRefused,
)
from controllers.stack.forges.fields import is_commit_hash, required
from controllers.stack.model.forge import Comment, CommitStatus, ForgeRepository, PullRequest

MAX_PULL_REQUESTS = 1000
MAX_FILES = 3000
MAX_COMMENTS = 3000
MAX_DESCRIPTION_LENGTH = 140
_CACHED_ANCESTRIES = 1000


class Forge(ABC):
    """A client for one repository. Every failure is a ForgeError."""

    headers: ClassVar[Mapping[str, str]] = {}
    page_size_parameter: ClassVar[str] = "per_page"
    write_interval: ClassVar[float] = 0
    """The seconds to leave between two writes."""

    def __init__(self, repository: ForgeRepository, token: str, ca_bundle: str) -> None:
        path = repository.path
        if not path.isprintable() or {"", ".", ".."} & set(path.split("/")):
            raise ForgeError(
                f"{path!r} is not the name of a repository. Use the form team/infrastructure",
                is_outage=True,
            )
        self._repository = repository
        self._url = f"{repository.api_url}/{self._route(path)}"
        connection = Connection(repository, token, ca_bundle, self.headers)
        self._api = Api(repository, connection, self.page_size_parameter, self.write_interval)
        self._own_user = ""
        self._ancestry = LRUCache[tuple[str, str], bool](_CACHED_ANCESTRIES)

    async def close(self) -> None:
        await self._api.close()

    async def own_user(self) -> str:
        """Return the ID of the token's user. It stays the same when the user is renamed."""
        if not self._own_user:
            self._own_user = str(await self._read_own_user())
        return self._own_user

    async def open_pull_requests(self) -> list[PullRequest]:
        """Return the 1,000 newest that are open, newest first.

        One that has no commit yet is left out.
        One can also be missed when another is closed between two pages.
        """
        try:
            found = await self._list_open()
        except RequestRefused as refusal:
            if refusal.status == 404:
                raise self._no_such_repository() from None
            raise
        by_number = {each.number: each for each in found if each.head}
        return [by_number[number] for number in sorted(by_number, reverse=True)][:MAX_PULL_REQUESTS]

    async def pull_request(self, number: int) -> PullRequest:
        try:
            found = await self._read_pull_request(number)
        except RequestRefused as refusal:
            if refusal.status != 404:
                raise
            raise NoSuchPullRequest(
                f"{self._repository} has no pull request {number}."
                " Check the number and the token's access"
            ) from None
        if not found.head:
            raise ForgeError(f"pull request {number} of {self._repository} has no commit. Push one")
        if found.number != number:
            raise failures.malformed(self._repository, "it describes another pull request")
        return found

    async def changed_files(self, number: int) -> frozenset[str] | None:
        """Return the changed paths, with both names of a renamed file.

        Return None if the list may be incomplete.
        """
        try:
            files = await self._list_files(number)
        except AnswerTooLarge:
            return None
        if not files.is_complete or len(files.items) >= MAX_FILES:
            return None
        return frozenset(name for names in files.items for name in names if name)

    async def own_comment(self, number: int, marker: str) -> Comment | None:
        """Return the oldest comment of the token's user that starts with the marker."""
        own_user = await self.own_user()

        def parse(data: object) -> Comment | None:
            if str(self._author_of(data)) != own_user:
                return None
            comment = Comment(required(data, "id", int), required(data, "body", str))
            return comment if comment.body.startswith(marker) else None

        found = await self._api.collect(
            self._comments_url(number), parse, limit=MAX_COMMENTS, until_first=True, variant=marker
        )
        if found.items:
            return found.items[0]
        if not found.is_complete:
            raise ForgeError(
                f"pull request {number} of {self._repository} has more than {MAX_COMMENTS:,}"
                " comments. Delete some, or open a new pull request"
            )
        return None

    @abstractmethod
    async def add_comment(self, number: int, body: str) -> None: ...

    @abstractmethod
    async def edit_comment(self, number: int, comment_id: int, body: str) -> None: ...

    async def set_status(self, pull_request: PullRequest, status: CommitStatus) -> None:
        """Set the status on the pull request's head. Setting it again is no error."""
        _check_hash(pull_request.head)
        description = status.description[:MAX_DESCRIPTION_LENGTH]
        await self._write_status(pull_request, status._replace(description=description))

    async def contains(self, commit: str, ancestor: str) -> bool:
        """Tell whether `ancestor` is `commit`, or is in its history.

        The answer is False if the forge does not know one of the two.
        """
        _check_hash(commit)
        _check_hash(ancestor)
        if commit == ancestor:
            return True
        if (known := self._ancestry.get((commit, ancestor))) is not None:
            return known
        try:
            answer = await self._read_contains(commit, ancestor)
        except RequestRefused as refusal:
            if refusal.status not in (400, 404):
                raise
            await self.check_access()
            return False  # This is not cached, because the commit may still arrive.
        self._ancestry[commit, ancestor] = answer
        return answer

    async def check_access(self) -> None:
        """Raise unless the token is valid now, and can see the repository."""
        try:
            await self._api.get(self._url, _id_of)
        except RequestRefused as refusal:
            if refusal.status == 404:
                raise self._no_such_repository() from None
            raise

    def _no_such_repository(self) -> ForgeError:
        return ForgeError(
            f"there is no repository {self._repository}, or the token cannot see its pull requests."
            " Check the API's URL, the repository's name and the token's access",
            is_outage=True,
        )

    def _route(self, path: str) -> str:
        """Return the repository's address under the root of the API."""
        return f"repos/{quote(path)}"

    async def _read_own_user(self) -> int:
        return await self._api.get(f"{self._repository.api_url}/user", _id_of)

    @abstractmethod
    async def _list_open(self) -> list[PullRequest]: ...

    @abstractmethod
    async def _read_pull_request(self, number: int) -> PullRequest: ...

    @abstractmethod
    async def _list_files(self, number: int) -> Listing[tuple[str, str]]:
        """Return the new and the old name of each file. The old one may be empty."""

    @abstractmethod
    def _comments_url(self, number: int) -> str:
        """Return the URL that lists the comments, oldest first."""

    @abstractmethod
    def _author_of(self, comment: object) -> int | None:
        """Return the ID of the user who wrote the comment, if there is one."""

    @abstractmethod
    async def _write_status(self, pull_request: PullRequest, status: CommitStatus) -> None: ...

    @abstractmethod
    async def _read_contains(self, commit: str, ancestor: str) -> bool: ...


def _id_of(data: object) -> int:
    return required(data, "id", int)


def _check_hash(commit: str) -> None:
    if not is_commit_hash(commit):
        raise ForgeError(f"{commit[:80]!r} is not a commit's hash. Use all 40 hex digits")
