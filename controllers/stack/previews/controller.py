"""Keeps each StackPreview's status current: observe, decide, write the status, act."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import structlog

from controllers.api.stack_preview import STACK_PREVIEWS, StackPreview
from controllers.stack.model.pod import Pod
from controllers.stack.model.stack import Stack
from controllers.stack.previews.attempt import Attempt
from controllers.stack.previews.queue import PreviewQueue
from controllers.stack.previews.services import Services
from controllers.stack.rules.previews.basis import basis_of
from controllers.stack.rules.previews.decide import (
    LIFETIME_SECONDS,
    PreviewObservation,
    Step,
    decide_preview,
    needs_recheck,
    rank_of,
)
from controllers.stack.rules.workspace.pod_waits import GIVE_WAY_SECONDS
from controllers.stack.status_writer import write_preview_status
from controllers.stack.workspace.slots import Slots
from controllers.stack.workspace.workspaces import Workspaces
from kube.errors import Conflict, KubeError, NotFound
from kube.informer import Informer
from kube.objects import ObjectKey
from kube.store import Index, Store
from kube.workqueue import WorkQueue

log = structlog.get_logger()
NAME = "preview-controller"
_WORKERS = 4
_RECHECK_SECONDS = 5


class _Started(NamedTuple):
    attempt: Attempt
    task: asyncio.Task[None]


class PreviewController:
    def __init__(
        self,
        services: Services,
        previews: Informer[StackPreview],
        stacks: Store[Stack],
        workspaces: Workspaces,
        slots: Slots,
        limit: int,
    ) -> None:
        self._services = services
        self._previews = previews
        self._stacks = stacks
        self._workspaces = workspaces
        self._slots = slots
        self._work = WorkQueue(NAME, self._reconcile)
        self.queue = PreviewQueue(limit, services.pods.records.values(), self._work.add)
        self._started: dict[ObjectKey, _Started] = {}
        self._by_stack = Index[StackPreview, ObjectKey](lambda preview: [preview.stack])
        self._stacks_by_producer = Index[Stack, ObjectKey](lambda stack: stack.producers)
        self._pods_by_preview = Index[Pod, ObjectKey](lambda p: [p.preview] if p.preview else [])
        self._to_prune: dict[ObjectKey, ObjectKey] = {}
        """The Stack of each preview whose records may have become outdated."""

    async def run(self) -> None:
        """Reconcile the previews until this is cancelled. They and the pods must be listed."""
        with (
            self._previews.listening(self._note_preview),
            self._stacks.listening(self._note_stack),
            self._services.pods.listening(self._note_pod),
        ):
            try:
                await self._work.run(_WORKERS)
            finally:
                for key in list(self._started):
                    self._end_attempt(key)

    def _note_preview(
        self, key: ObjectKey, old: StackPreview | None, new: StackPreview | None
    ) -> None:
        self._by_stack.update(key, old, new)
        if old and (new is None or new.status.run not in (None, old.status.run)):
            self._to_prune[key] = old.stack
        self._work.add(key)

    def _note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        """Wake the Stack's previews, and those of the Stacks that use its outputs."""
        self._stacks_by_producer.update(key, old, new)
        for stack in (key, *self._stacks_by_producer[key]):
            for preview in self._by_stack[stack]:
                self._work.add(preview)

    def _note_pod(self, key: ObjectKey, old: Pod | None, new: Pod | None) -> None:
        self._pods_by_preview.update(key, old, new)
        if (pod := new or old) and pod.preview:
            self._work.add(pod.preview)
            self.queue.wake_next()

    async def _reconcile(self, key: ObjectKey) -> None:
        if preview := self._previews.records.get(key):
            try:
                await self._decide_and_act(preview)
            except NotFound:
                await self._previews.refresh(key)
        else:
            self._end_attempt(key)
            self.queue.remove(key)
        await self._delete_used_pods(key)
        await self._prune_records(key)

    async def _decide_and_act(self, preview: StackPreview) -> None:
        key = preview.key
        seen = self._observe(preview)
        decision = decide_preview(seen)
        # Other passes run during the write, so the step comes first. But a result must not be lost.
        records_end = decision.status is not None and decision.status.run is not None
        if not records_end:
            self._take_step(preview, decision.step)
        if decision.status:
            await write_preview_status(
                self._services.client, self._previews, preview, decision.status
            )
        if records_end:
            self._take_step(preview, decision.step)
        if decision.step is Step.DELETE:
            with suppress(Conflict):
                await self._services.client.delete(STACK_PREVIEWS, key, preview.uid)
        elif needs_recheck(seen, decision):
            self._work.add_after(key, _RECHECK_SECONDS)
        elif (left := preview.created_at + LIFETIME_SECONDS - time.time()) > 0:
            self._work.add_after(key, left)

    def _observe(self, preview: StackPreview) -> PreviewObservation:
        started = self._started.get(preview.key)
        if started and started.attempt.preview_uid != preview.uid:
            self._end_attempt(preview.key)
            started = None
        return PreviewObservation(
            preview=preview,
            stacks=self._stacks.records,
            attempt=started.attempt.state if started else None,
            has_turn=self.queue.has_turn(preview.key),
            runs_are_queued=self._slots.has_queued_runs,
            is_in_the_way=self._is_in_the_way(preview),
            now=time.time(),
        )

    def _is_in_the_way(self, preview: StackPreview) -> bool:
        """Tell whether a Stack's pod may lack the quota, or a volume, that the preview's takes."""
        stack = self._stacks.records.get(preview.stack)
        pod = self._workspaces.pod_of(stack) if stack else None
        is_starting = pod is not None and pod.is_in_service and not pod.address
        if pod and is_starting and time.time() >= pod.created_at + GIVE_WAY_SECONDS:
            return True
        return self._workspaces.are_refused_in(preview.key.namespace)

    def _take_step(self, preview: StackPreview, step: Step) -> None:
        key = preview.key
        if step is not Step.GO_ON:
            self._end_attempt(key)
        if step is Step.START:
            self._start_attempt(preview)
        elif step is Step.QUEUE:
            self.queue.add(key, preview.stack, rank_of(preview))
        else:
            self.queue.remove(key)

    def _start_attempt(self, preview: StackPreview) -> None:
        stacks = self._stacks.records
        attempt = Attempt(self._services, preview, stacks, basis_of(stacks[preview.stack], stacks))
        self.queue.start(preview.key, preview.stack, attempt.pod.key)
        task = asyncio.create_task(self._run(preview, attempt), name=f"preview {preview.key}")
        self._started[preview.key] = _Started(attempt, task)

    async def _run(self, preview: StackPreview, attempt: Attempt) -> None:
        key = preview.key
        try:
            await attempt.run()
        except asyncio.CancelledError:
            # gRPC cancels a call whose channel closes. The next pass then starts afresh.
            if key not in self._started or self._started[key].attempt is not attempt:
                raise
        except Exception as error:
            log.error(
                "a preview was broken off; it will be started again",
                object=str(key),
                error=str(error),
                exc_info=not isinstance(error, KubeError),
            )
            await asyncio.sleep(_RECHECK_SECONDS)
        if attempt.state.ending is None:
            del self._started[key]
        self.queue.finish(key)
        self._work.add(key)

    def _end_attempt(self, key: ObjectKey) -> None:
        if started := self._started.pop(key, None):
            started.task.cancel()
            self.queue.finish(key)

    async def _delete_used_pods(self, key: ObjectKey) -> None:
        """Delete every pod of the preview but that of the attempt which is under way."""
        for pod_key in list(self._pods_by_preview[key]):
            started = self._started.get(key)
            is_in_use = started and started.attempt.pod.key == pod_key and not started.task.done()
            if not is_in_use and (pod := self._services.pods.records.get(pod_key)):
                await self._workspaces.delete(pod)

    async def _prune_records(self, key: ObjectKey) -> None:
        stack_key = self._to_prune.pop(key, None)
        if stack_key and (stack := self._stacks.records.get(stack_key)):
            await self._services.records.prune_previews(stack, self._uids_of_previews(stack))

    def _uids_of_previews(self, stack: Stack) -> Collection[str]:
        return [self._previews.records[key].uid for key in self._by_stack[stack.key]]
