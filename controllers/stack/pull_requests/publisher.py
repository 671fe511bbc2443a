"""Writes a pull request's one comment and its commit statuses, when they would change.

What it remembers only saves requests. The comment is found again by its author and its first line,
and nothing else is ever read from it.
"""

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from controllers.api.pull_request_report import PullRequestReport, WriteComment
from controllers.stack.model.forge import CommitStatus, PullRequest

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge

_RECHECK_SECONDS = 900


def _period_of(number: int) -> int:
    """Return a number that grows at each recheck. Pull requests take turns, to spread the load."""
    return int(time.monotonic() + 60 * number) // _RECHECK_SECONDS


class Publisher:
    def __init__(self, write_comment: WriteComment, installation: str) -> None:
        self._write_comment = write_comment
        # Two clusters may comment as one user, and must not edit each other's comment.
        self._marker = f"<!-- flumi {installation} -->"
        self._comments: dict[int, tuple[PullRequestReport, str]] = {}
        self._statuses: dict[int, dict[str, tuple[str, CommitStatus]]] = {}

    def has_reported_on(self, number: int) -> bool:
        """Tell whether the last comment there was about a Stack."""
        return number in self._comments and bool(self._comments[number][0].stacks)

    async def comment(self, forge: "Forge", report: PullRequestReport, updated_at: str) -> None:
        """Bring the comment up to date. None is added for a pull request that concerns no Stack.

        Somebody may have edited or deleted it. So it is checked at a new `updated_at`, and now and
        then, since Gitea gives none for a deletion.
        """
        published = (report, f"{updated_at} {_period_of(report.number)}" if report.stacks else "")
        if self._comments.get(report.number) == published:
            return
        existing = await forge.own_comment(report.number, self._marker)
        if existing or report.stacks:
            body = f"{self._marker}\n{await self._write_comment(report)}"
            if existing is None:
                await forge.add_comment(report.number, body)
            elif existing.body.split() != body.split():  # A forge may change the white space.
                await forge.edit_comment(report.number, existing.id, body)
        self._comments[report.number] = published

    async def set_statuses(
        self, forge: "Forge", pull_request: PullRequest, statuses: Sequence[CommitStatus]
    ) -> None:
        published = self._statuses.setdefault(pull_request.number, {})
        for status in statuses:
            if published.get(status.context) != (pull_request.head, status):
                await forge.set_status(pull_request, status)
                published[status.context] = (pull_request.head, status)

    def keep_only(self, numbers: Collection[int]) -> None:
        self._comments = {n: each for n, each in self._comments.items() if n in numbers}
        self._statuses = {n: each for n, each in self._statuses.items() if n in numbers}
