"""Keeps a repository's pull requests in step with the Stacks of one user of the forge."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from controllers.api.pull_request_report import PullRequestReport, StackReport, Stage
from controllers.api.stack_preview import Merge, StackPreview
from controllers.stack.forges.errors import ForgeError, NoSuchPullRequest
from controllers.stack.model.forge import PullRequest
from controllers.stack.model.stack import Stack
from controllers.stack.pull_requests.changed_files import ChangedFiles
from controllers.stack.pull_requests.previews import PreviewRefused, PullRequestPreviews
from controllers.stack.pull_requests.publisher import Publisher
from controllers.stack.rules.previews import merges
from controllers.stack.rules.previews import pull_requests as rules
from kube.errors import Conflict, NotFound
from kube.objects import ObjectKey, timestamp

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge


class RepositoryStacks(NamedTuple):
    """A repository's Stacks, as one user of the forge sees them. A commit status covers all."""

    own: Sequence[Stack]
    of_other_users: Sequence[Stack]
    without_access: Sequence[Stack]


class PullRequestSync:
    def __init__(self, previews: PullRequestPreviews, publisher: Publisher) -> None:
        self._previews = previews
        self._publisher = publisher
        self._files = ChangedFiles()
        self._known: dict[int, PullRequest] = {}
        """The open pull requests, and the others whose end has yet to be reported."""
        self._older_than_poll: set[str] = set()
        """The uids of the previews that existed before the last poll."""
        self._refused: set[int] = set()
        """The pull requests that wait for the next poll, since a request for them was refused."""

    async def poll(self, forge: "Forge", stacks: Sequence[Stack]) -> None:
        """List the open pull requests, and ask what has become of those that have left the list."""
        previews = self._previews.of_stacks(stacks)
        known = {each.number: each for each in await forge.open_pull_requests()}
        with_previews = {preview.pull_request or 0 for preview in previews}
        with_comments = filter(self._publisher.has_reported_on, self._known)
        for number in with_previews.union(with_comments) - known.keys():
            before = self._known.get(number)
            try:
                if before and before.merge_commit:  # A merge is for good.
                    known[number] = before
                else:
                    known[number] = await forge.pull_request(number)
            except NoSuchPullRequest:
                await self._previews.delete(self._previews.of_pull_request(number, stacks))
        self._known = known
        self._older_than_poll = {preview.uid for preview in previews}
        self._refused.clear()
        self._files.note_poll(known)
        self._publisher.keep_only(known)

    async def update(
        self, forge: "Forge", stacks: RepositoryStacks, is_late: Callable[[], bool]
    ) -> None:
        """Update each pull request, newest first. Leave the rest when the next poll is due.

        One that is refused does not hold the others up. Its error is raised at the end.
        """
        automatic = Counter[ObjectKey]()
        refusal = None
        for number in sorted(self._known.keys() - self._refused, reverse=True):
            await asyncio.sleep(0)  # A pull request that needs no request lets nothing else run.
            pull_request = self._known[number]
            try:
                if pull_request.is_open:
                    await self._update_open(forge, pull_request, stacks, automatic)
                else:
                    await self._update_ended(forge, pull_request, stacks.own)
            except (Conflict, NotFound):
                pass  # The watch will bring the change, and so another update.
            except (ForgeError, PreviewRefused) as error:
                if isinstance(error, ForgeError) and error.is_outage:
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
        stacks: RepositoryStacks,
        automatic: Counter[ObjectKey],
    ) -> None:
        """`automatic` counts each Stack's automatic previews in the newer pull requests."""
        number = pull_request.number
        own, others, without_access = (rules.following(each, pull_request) for each in stacks)
        previews = self._previews.of_pull_request(number, stacks.own)
        if not (own or without_access or previews or self._publisher.has_reported_on(number)):
            return
        reports = [await self._preview(forge, pull_request, stack, automatic) for stack in own]
        for stack in without_access:
            if await self._files.touch(forge, pull_request, stack):
                reports.append(rules.report_on(stack, Stage.NO_ACCESS))
        commented = tuple(filter(None, reports))
        report = PullRequestReport(
            number, pull_request.head, commented, is_from_fork=pull_request.is_from_fork
        )
        # The comment comes first, so that the plan can be read once the status has passed.
        await self._publisher.comment(forge, report, pull_request.updated_at)

        reports += [await self._look_at(forge, pull_request, stack) for stack in others]
        statuses = rules.commit_statuses([*own, *others, *without_access], filter(None, reports))
        await self._publisher.set_statuses(forge, pull_request, statuses)

        # A preview that is newer than the poll may be for a push that the poll has not seen.
        shown = {each.preview_uid for each in commented}
        known = (each for each in previews if each.uid in self._older_than_poll)
        await self._previews.delete(each for each in known if each.uid not in shown)

    async def _preview(
        self, forge: "Forge", pull_request: PullRequest, stack: Stack, automatic: Counter[ObjectKey]
    ) -> StackReport | None:
        """Give the Stack the preview that it gets by itself, if any, and return its report."""
        number = pull_request.number
        is_touched = await self._files.touch(forge, pull_request, stack)
        previews = self._previews.of_pull_request(number, [stack])
        if not (is_touched and rules.starts_by_itself(pull_request, automatic[stack.key])):
            asked_for = [each for each in previews if not each.is_automatic]
            return rules.report_before_merge(stack, pull_request, asked_for, is_touched=is_touched)
        automatic[stack.key] += 1
        if rules.preview_to_show(previews, pull_request) is None:
            try:
                previews = [await self._previews.point_at(pull_request.head, stack, number)]
            except PreviewRefused as refusal:
                return rules.report_of_refusal(stack, str(refusal))
        return rules.report_before_merge(stack, pull_request, previews, is_touched=True)

    async def _look_at(
        self, forge: "Forge", pull_request: PullRequest, stack: Stack
    ) -> StackReport | None:
        """Return the report of a Stack whose previews another user looks after."""
        is_touched = await self._files.touch(forge, pull_request, stack)
        previews = self._previews.of_pull_request(pull_request.number, [stack])
        return rules.report_before_merge(stack, pull_request, previews, is_touched=is_touched)

    async def _update_ended(
        self, forge: "Forge", pull_request: PullRequest, stacks: Sequence[Stack]
    ) -> None:
        """Report the end. Delete the previews once no more news is to come, and not before."""
        number = pull_request.number
        reports = []
        for stack in rules.following(stacks, pull_request) if pull_request.merge_commit else ():
            previews = self._previews.of_pull_request(number, [stack])
            if previews or await self._files.touch(forge, pull_request, stack):
                reports.append(await self._report_merge(forge, pull_request, stack, previews))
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
            await self._previews.delete(self._previews.of_pull_request(number, stacks))
            del self._known[number]

    async def _report_merge(
        self,
        forge: "Forge",
        pull_request: PullRequest,
        stack: Stack,
        previews: Sequence[StackPreview],
    ) -> StackReport:
        """Return what has come of the merge. A preview's status keeps that for the next manager."""
        commit = pull_request.merge_commit
        previews = previews or [await self._previews.point_at(commit, stack, pull_request.number)]
        merge = previews[0].status.merge or Merge(
            commit=commit, time=timestamp(pull_request.merged_at)
        )
        candidates = () if merge.outcome else merges.commits_in_status(stack)
        containing = [each for each in candidates if await forge.contains(each, commit)]
        report = merges.report_after_merge(stack, merge, containing)
        if report.stage.is_final:
            merge = replace(merge, outcome=report.stage.value, run=report.run or None)
        for preview in previews:
            await self._previews.record_merge(preview, merge)
        return report
