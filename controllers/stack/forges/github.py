"""The paths and field names of GitHub's API."""

from collections.abc import Mapping
from typing import ClassVar

from controllers.stack.forges.api import Listing
from controllers.stack.forges.errors import RequestRefused
from controllers.stack.forges.fields import commit_hash, epoch_seconds, one_of, optional, required
from controllers.stack.forges.forge import MAX_FILES, MAX_PULL_REQUESTS, Forge
from controllers.stack.model.forge import CommitStatus, PullRequest


class GitHub(Forge):
    headers: ClassVar[Mapping[str, str]] = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    write_interval = 1

    async def add_comment(self, number: int, body: str) -> None:
        await self._api.write("POST", self._comments_url(number), {"body": body})

    async def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        await self._api.write("PATCH", f"{self._url}/issues/comments/{comment_id}", {"body": body})

    async def _read_own_user(self) -> int:
        try:
            return await super()._read_own_user()
        except RequestRefused as refusal:
            if refusal.status != 403:
                raise
        # Only GraphQL names the user of an App's installation token.
        # On GitHub Enterprise Server, /api/graphql is beside /api/v3.
        url = f"{self._repository.api_url.removesuffix('/v3')}/graphql"
        return await self._api.query(url, {"query": "{ viewer { databaseId } }"}, _viewer)

    async def _list_open(self) -> list[PullRequest]:
        url = f"{self._url}/pulls?state=open&sort=created&direction=desc"
        return (await self._api.collect(url, _pull_request, limit=MAX_PULL_REQUESTS)).items

    async def _read_pull_request(self, number: int) -> PullRequest:
        return await self._api.get(f"{self._url}/pulls/{number}", _pull_request)

    async def _list_files(self, number: int) -> Listing[tuple[str, str]]:
        return await self._api.collect(f"{self._url}/pulls/{number}/files", _file, limit=MAX_FILES)

    def _comments_url(self, number: int) -> str:
        return f"{self._url}/issues/{number}/comments"

    def _author_of(self, comment: object) -> int | None:
        return optional(comment, "user.id", int)

    async def _write_status(self, pull_request: PullRequest, status: CommitStatus) -> None:
        # GitHub refuses a description with a character of four bytes, such as most emoji.
        description = "".join(c if ord(c) <= 0xFFFF else "?" for c in status.description)
        body = {"context": status.context, "state": status.state, "description": description}
        await self._api.write("POST", f"{self._url}/statuses/{pull_request.head}", body)

    async def _read_contains(self, commit: str, ancestor: str) -> bool:
        # Only the first page has the changed files, so the second one is small.
        url = f"{self._url}/compare/{ancestor}...{commit}?per_page=1&page=2"
        return await self._api.get(url, _is_ahead)


def _viewer(data: object) -> int:
    return required(data, "data.viewer.databaseId", int)


def _pull_request(data: object) -> PullRequest:
    merged_at = epoch_seconds(data, "merged_at")
    return PullRequest(
        number=required(data, "number", int),
        head=commit_hash(data, "head.sha"),
        base=required(data, "base.ref", str),
        # The repository of a deleted fork is null.
        is_from_fork=optional(data, "head.repo.id", int) != required(data, "base.repo.id", int),
        is_open=one_of(data, "state", "open", "closed") == "open",
        updated_at=required(data, "updated_at", str),
        # Before the merge, this field names a trial merge.
        merge_commit=commit_hash(data, "merge_commit_sha") if merged_at else "",
        merged_at=merged_at,
    )


def _file(data: object) -> tuple[str, str]:
    return required(data, "filename", str), optional(data, "previous_filename", str) or ""


def _is_ahead(data: object) -> bool:
    status = one_of(data, "status", "ahead", "identical", "behind", "diverged")
    return status in ("ahead", "identical")
