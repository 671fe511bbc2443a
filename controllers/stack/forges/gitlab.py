"""The paths and field names of GitLab's API."""

from urllib.parse import quote

from controllers.stack.forges.api import Listing
from controllers.stack.forges.errors import RequestRefused
from controllers.stack.forges.fields import commit_hash, epoch_seconds, one_of, optional, required
from controllers.stack.forges.forge import MAX_FILES, MAX_PULL_REQUESTS, Forge
from controllers.stack.model.forge import CommitStatus, PullRequest

_OPEN_STATES = ("opened", "locked")
"""A merge request is locked while GitLab merges it."""
_DIFFS_PER_PAGE = 30
"""Each entry holds the file's whole diff."""


class GitLab(Forge):
    async def add_comment(self, number: int, body: str) -> None:
        await self._api.write("POST", f"{self._url}/merge_requests/{number}/notes", {"body": body})

    async def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        url = f"{self._url}/merge_requests/{number}/notes/{comment_id}"
        await self._api.write("PUT", url, {"body": body})

    def _route(self, path: str) -> str:
        return f"projects/{quote(path, safe='')}"

    async def _list_open(self) -> list[PullRequest]:
        found: list[PullRequest] = []
        for state in _OPEN_STATES:
            url = f"{self._url}/merge_requests?state={state}&order_by=created_at&sort=desc"
            found += (await self._api.collect(url, _pull_request, limit=MAX_PULL_REQUESTS)).items
        return found

    async def _read_pull_request(self, number: int) -> PullRequest:
        return await self._api.get(f"{self._url}/merge_requests/{number}", _pull_request)

    async def _list_files(self, number: int) -> Listing[tuple[str, str]]:
        url = f"{self._url}/merge_requests/{number}"
        count = await self._api.get(url, _changes_count)
        # The count is empty until the diff is ready, and is like "1000+" if the diff is cut.
        if not count.isdigit():
            return Listing([], is_complete=False)
        files = await self._api.collect(
            f"{url}/diffs", _file, limit=MAX_FILES, page_size=_DIFFS_PER_PAGE
        )
        return Listing(files.items, files.is_complete and str(len(files.items)) == count)

    def _comments_url(self, number: int) -> str:
        return f"{self._url}/merge_requests/{number}/notes?order_by=created_at&sort=asc"

    def _author_of(self, comment: object) -> int | None:
        # GitLab writes a system note itself, in the name of the user who caused it.
        return None if optional(comment, "system", bool) else optional(comment, "author.id", int)

    async def _write_status(self, pull_request: PullRequest, status: CommitStatus) -> None:
        state = "failed" if status.state == "failure" else status.state
        body = {"name": status.context, "state": state, "description": status.description}
        if pull_request.is_from_fork:
            # Without a ref, GitLab looks for a branch that has the commit.
            body["ref"] = f"refs/merge-requests/{pull_request.number}/head"
        try:
            await self._api.write("POST", f"{self._url}/statuses/{pull_request.head}", body)
        except RequestRefused as refusal:
            words = refusal.explanation
            is_set_already = "Cannot transition" in words and f"from :{state}" in words
            if not is_set_already:
                raise

    async def _read_contains(self, commit: str, ancestor: str) -> bool:
        url = f"{self._url}/repository/merge_base?refs[]={commit}&refs[]={ancestor}"
        return await self._api.get(url, _merge_base) == ancestor


def _pull_request(data: object) -> PullRequest:
    state = one_of(data, "state", *_OPEN_STATES, "closed", "merged")
    is_merged = state == "merged"
    # The project of a deleted fork is null.
    source = optional(data, "source_project_id", int)
    return PullRequest(
        number=required(data, "iid", int),
        head=commit_hash(data, "sha"),
        base=required(data, "target_branch", str),
        is_from_fork=source != required(data, "target_project_id", int),
        is_open=state in _OPEN_STATES,
        updated_at=required(data, "updated_at", str),
        merge_commit=_merge_commit(data) if is_merged else "",
        merged_at=epoch_seconds(data, "merged_at") if is_merged else 0,
    )


def _merge_commit(data: object) -> str:
    """A fast-forward makes no merge commit. It moves the base to the squash, or to the head."""
    return (
        commit_hash(data, "merge_commit_sha")
        or commit_hash(data, "squash_commit_sha")
        or commit_hash(data, "sha")
    )


def _changes_count(data: object) -> str:
    return optional(data, "changes_count", str) or ""


def _file(data: object) -> tuple[str, str]:
    return required(data, "new_path", str), required(data, "old_path", str)


def _merge_base(data: object) -> str:
    return required(data, "id", str)
