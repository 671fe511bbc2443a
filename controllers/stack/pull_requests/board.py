"""Keeps the pull requests of one repository in step with the Stacks that one forge user serves."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from controllers.api.pull_request_report import PullRequestReport, StackReport
from controllers.api.pull_requests import MAX_AUTOMATIC_PREVIEWS
from controllers.api.stack_preview import Merge, StackPreview
from controllers.stack.forges.errors import ForgeError, NoSuchPullRequest
from controllers.stack.model.forge import PullRequest
from controllers.stack.model.stack import Stack
from controllers.stack.pull_requests.changed_files import ChangedFiles
from controllers.stack.pull_requests.previews import PullRequestPreviews
from controllers.stack.pull_requests.publisher import Publisher
from controllers.stack.rules.previews import merges
from controllers.stack.rules.previews.pull_requests import (
    commit_statuses,
    followed_branch,
    preview_to_show,
    report_before_merge,
)
from kube.errors import Conflict, NotFound
from kube.objects import ObjectKey, timestamp

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge


class Board:
    def __init__(self, previews: PullRequestPreviews, publisher: Publisher) -> None:
        self._previews = previews
        self._publisher = publisher
        self._files = ChangedFiles()
        self._known: dict[int, PullRequest] = {}
        """The open pull requests, and the others whose end has yet to be reported."""
        self._polled: set[str] = set()
        """The previews that existed before the last poll, by uid. A later one may know better."""
        self._refused: set[int] = set()
        """The pull requests that wait for the next poll, since the forge has refused a request."""

    async def poll(self, forge: "Forge", stacks: Sequence[Stack]) -> None:
        """List the open pull requests, and ask what has become of those that have left the list."""
        previews = self._previews.by_number(stacks)
        known = {each.number: each for each in await forge.open_pull_requests()}
        reported = filter(self._publisher.has_reported_on, self._known)
        for number in {*previews, *reported} - known.keys():
            before = self._known.get(number)
            try:
                if before and before.merge_commit:  # A merge is for good.
                    known[number] = before
                else:
                    known[number] = await forge.pull_request(number)
            except NoSuchPullRequest:
                await self._previews.delete(previews.get(number, ()))
        self._known = known
        self._polled = {preview.uid for found in previews.values() for preview in found}
        self._refused.clear()
        self._files.note_poll(known)
        self._publisher.keep_only(known)

    async def update(
        self, forge: "Forge", stacks: Sequence[Stack], is_late: Callable[[], bool]
    ) -> None:
        """Update each pull request, newest first. Leave the rest when the next poll is due.

        One that the forge refuses does not hold the others up. Its error is raised at the end.
        """
        automatic = Counter[ObjectKey]()
        previews = self._previews.by_number(stacks)
        refusal = None
        for number in sorted(self._known.keys() - self._refused, reverse=True):
            await asyncio.sleep(0)  # A pull request that needs no request lets nothing else run.
            pull_request = self._known[number]
            found = previews.get(number, [])
            try:
                if pull_request.is_open:
                    await self._update_open(forge, pull_request, stacks, found, automatic)
                else:
                    await self._update_ended(forge, pull_request, stacks, found)
            except (Conflict, NotFound):
                pass  # The watch will bring the change, and so another update.
            except ForgeError as error:
                if error.is_outage:
                    raise
                self._refused.add(number)
                refusal = error
            if is_late():
                break
        if refusal:
            raise refusal

    async def _update_open(
        self,
        forge: "Forge",
        pull_request: PullRequest,
        stacks: Sequence[Stack],
        previews: Collection[StackPreview],
        automatic: Counter[ObjectKey],
    ) -> None:
        number = pull_request.number
        following = [stack for stack in stacks if followed_branch(stack) == pull_request.base]
        if not (following or previews):
            return
        shown = {}
        for stack in following:
            own = [preview for preview in previews if preview.stack == stack.key]
            is_concerned = await self._files.concern(forge, pull_request, stack)
            is_automatic = is_concerned and not pull_request.is_from_fork
            is_automatic = is_automatic and automatic[stack.key] < MAX_AUTOMATIC_PREVIEWS
            automatic[stack.key] += is_automatic
            usable = [preview for preview in own if is_automatic or not preview.is_automatic]
            preview = preview_to_show(usable, pull_request.head)
            if preview is None and is_automatic:
                preview = await self._previews.point_at(pull_request.head, stack, number, own)
            if preview or is_concerned:
                shown[stack.key] = (preview, report_before_merge(stack, preview))

        reports = tuple(report for _, report in shown.values())
        report = PullRequestReport(
            number, pull_request.head, reports, is_from_fork=pull_request.is_from_fork
        )
        # The comment comes first, so that the plan can be read once the status has passed.
        await self._publisher.comment(forge, report, pull_request.updated_at)
        await self._publisher.set_statuses(forge, pull_request, commit_statuses(following, reports))
        in_use = {preview.uid for preview, _ in shown.values() if preview}
        await self._previews.delete(each for each in previews if each.uid in self._polled - in_use)

    async def _update_ended(
        self,
        forge: "Forge",
        pull_request: PullRequest,
        stacks: Sequence[Stack],
        previews: Sequence[StackPreview],
    ) -> None:
        """Report the end. Delete the previews once no more news is to come, and not before."""
        number = pull_request.number
        reports: list[StackReport] = []
        if pull_request.merge_commit:
            for stack in stacks:
                own = [preview for preview in previews if preview.stack == stack.key]
                if followed_branch(stack) == pull_request.base and (
                    own or await self._files.concern(forge, pull_request, stack)
                ):
                    reports.append(await self._report_merge(forge, pull_request, stack, own))
        report = PullRequestReport(
            number,
            pull_request.merge_commit or pull_request.head,
            tuple(reports),
            is_merged=bool(pull_request.merge_commit),
            is_closed=not pull_request.merge_commit,
        )
        await self._publisher.comment(forge, report, "")
        is_old = time.time() >= pull_request.merged_at + merges.FOLLOWED_SECONDS
        if is_old or all(each.stage.is_final for each in reports):
            await self._previews.delete(self._previews.by_number(stacks).get(number, ()))
            del self._known[number]

    async def _report_merge(
        self, forge: "Forge", pull_request: PullRequest, stack: Stack, own: Sequence[StackPreview]
    ) -> StackReport:
        """Return what has come of the merge. A preview's status keeps that for the next manager."""
        commit = pull_request.merge_commit
        previews = own or [await self._previews.point_at(commit, stack, pull_request.number, ())]
        merge = previews[0].status.merge or Merge(
            commit=commit, time=timestamp(pull_request.merged_at)
        )
        candidates = () if merge.outcome else merges.commits_in_status(stack)
        containing = [each for each in candidates if await _contains(forge, each, commit)]
        report = merges.report_after_merge(stack, merge, containing)
        if report.stage.is_final:
            merge = replace(merge, outcome=report.stage.value, run=report.run or None)
        for preview in previews:
            await self._previews.record_merge(preview, merge)
        return report


async def _contains(forge: "Forge", commit: str, ancestor: str) -> bool:
    """Take a commit that the forge no longer has, as after a forced push, for an earlier one."""
    try:
        return await forge.contains(commit, ancestor)
    except ForgeError as error:
        if error.is_outage:
            raise
        return False
