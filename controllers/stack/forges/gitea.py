"""The paths and field names of Gitea's API."""

from controllers.stack.forges.api import Listing
from controllers.stack.forges.fields import (
    Malformed,
    commit_hash,
    epoch_seconds,
    one_of,
    optional,
    required,
)
from controllers.stack.forges.forge import MAX_FILES, MAX_PULL_REQUESTS, Forge
from controllers.stack.model.forge import CommitStatus, PullRequest

_NO_DETAILS = "stat=false&files=false&verification=false"


class Gitea(Forge):
    page_size_parameter = "limit"

    async def add_comment(self, number: int, body: str) -> None:
        await self._api.write("POST", self._comments_url(number), {"body": body})

    async def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        await self._api.write("PATCH", f"{self._url}/issues/comments/{comment_id}", {"body": body})

    async def _list_open(self) -> list[PullRequest]:
        url = f"{self._url}/pulls?state=open"
        return (await self._api.collect(url, _listed, limit=MAX_PULL_REQUESTS)).items

    async def _read_pull_request(self, number: int) -> PullRequest:
        found = await self._api.get(f"{self._url}/pulls/{number}", _pull_request)
        if found.is_open:
            return found
        # The field head.sha follows the branch even after the merge.
        return found._replace(head=await self._recorded_head(number))

    async def _list_files(self, number: int) -> Listing[tuple[str, str]]:
        url = f"{self._url}/pulls/{number}"
        # The files are those of the recorded head, which follows a push a moment later.
        found = await self._api.get(url, _pull_request)
        if found.is_open and found.head != await self._recorded_head(number):
            return Listing([], is_complete=False)
        return await self._api.collect(f"{url}/files", _file, limit=MAX_FILES)

    async def _recorded_head(self, number: int) -> str:
        return await self._api.get(f"{self._url}/git/refs/pull/{number}/head", _ref_target)

    def _comments_url(self, number: int) -> str:
        return f"{self._url}/issues/{number}/comments"

    def _author_of(self, comment: object) -> int | None:
        # An imported comment can have the importing user's ID.
        if optional(comment, "original_author", str):
            return None
        return optional(comment, "user.id", int)

    async def _write_status(self, pull_request: PullRequest, status: CommitStatus) -> None:
        body = {"context": status.context, "state": status.state, "description": status.description}
        await self._api.write("POST", f"{self._url}/statuses/{pull_request.head}", body)

    async def _read_contains(self, commit: str, ancestor: str) -> bool:
        # For an unknown commit, this answers with HTTP 404. The list would answer with HTTP 500.
        await self._api.get(f"{self._url}/git/commits/{commit}?{_NO_DETAILS}", _sha)
        url = f"{self._url}/commits?sha={ancestor}&not={commit}&limit=1&{_NO_DETAILS}"
        return await self._api.get(url, _is_empty)


def _listed(data: object) -> PullRequest | None:
    """Gitea lists a pull request that it cannot load as null."""
    return None if data is None else _pull_request(data)


def _pull_request(data: object) -> PullRequest:
    is_merged = required(data, "merged", bool)
    is_elsewhere = required(data, "head.repo_id", int) != required(data, "base.repo_id", int)
    # A reader can push to refs/for/main. That head is in the same repository, but has no branch.
    has_branch = bool(optional(data, "head.label", str))
    return PullRequest(
        number=required(data, "number", int),
        head=commit_hash(data, "head.sha"),
        base=required(data, "base.ref", str),
        is_from_fork=is_elsewhere or not has_branch,
        is_open=one_of(data, "state", "open", "closed") == "open",
        updated_at=required(data, "updated_at", str),
        merge_commit=commit_hash(data, "merge_commit_sha") if is_merged else "",
        merged_at=epoch_seconds(data, "merged_at") if is_merged else 0,
    )


def _file(data: object) -> tuple[str, str]:
    return required(data, "filename", str), optional(data, "previous_filename", str) or ""


def _ref_target(data: object) -> str:
    """Gitea answers with a list of the refs that start with the name, or with the only one."""
    return commit_hash(data[0] if isinstance(data, list) and data else data, "object.sha")


def _sha(data: object) -> str:
    return required(data, "sha", str)


def _is_empty(data: object) -> bool:
    if not isinstance(data, list):
        raise Malformed("it is not a list")
    return not data
