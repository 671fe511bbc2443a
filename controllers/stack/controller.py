"""Keeps each Stack's infrastructure equal to its source."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial
from typing import NoReturn

from prometheus_client import REGISTRY

from controllers.stack.following import Follower, conclude
from controllers.stack.metrics import StackGauges
from controllers.stack.outcomes import Failed, Outcome, Stalled, Suspended, in_progress
from controllers.stack.record import FINALIZER, PROGRAM_KIND, STACKS, Stack
from controllers.stack.rules import deletion
from controllers.stack.rules.prerequisites import Prerequisites
from controllers.stack.rules.validation import parse_spec
from controllers.stack.sources.watches import NotYetKnown, Sources
from controllers.stack.starting import Plan, Starter
from controllers.stack.status import next_run_time, outcome_of, why_run
from controllers.stack.status_writer import Draft
from controllers.stack.workspace.workspaces import Workspaces, WorkspaceSettings
from fileserver.programs import Program
from kube.client import Client
from kube.errors import Forbidden, NotFound, UnknownField
from kube.events import Recorder
from kube.informer import Informer
from kube.objects import ObjectKey
from kube.workqueue import WorkQueue

NAME = "stack-controller"

_LIST_POLL_SECONDS = 0.2
_CRD_POLL_SECONDS = 5


class StackController:
    def __init__(
        self,
        client: Client,
        programs: Informer[Program],
        recorder: Recorder,
        settings: WorkspaceSettings,
        watch_seconds: float,
    ) -> None:
        self._client = client
        self._programs = programs
        self._recorder = recorder
        self._settings = settings
        self._tasks = asyncio.TaskGroup()
        self._queue = WorkQueue(NAME, self._reconcile)
        scope, wake = programs.namespace, self._queue.add
        self._stacks = Informer(
            client, STACKS, Stack.from_object, namespace=scope, watch_seconds=watch_seconds
        )
        self._sources = Sources(client, programs, self._tasks, wake, watch_seconds)
        self._workspaces = Workspaces(client, settings, wake, scope, watch_seconds)
        self._prerequisites = Prerequisites(client, self._stacks.records, self._sources, wake)
        self._starter = Starter(self._workspaces, self._stacks.records)
        self._follower = Follower(client, self._workspaces, wake)
        self._watching_pods = False
        self._crd_is_ours = False

    async def run(self, workers: int) -> None:
        gauges = StackGauges(self._stacks.records.values())
        async with AsyncExitStack() as stack:
            REGISTRY.register(gauges)
            stack.callback(REGISTRY.unregister, gauges)
            stack.push_async_callback(self._workspaces.connections.close)
            stack.callback(self._follower.close)
            stack.enter_context(self._stacks.listening(self._note_stack))
            stack.enter_context(self._programs.listening(self._note_program))
            stack.enter_context(self._workspaces.informer.listening(self._workspaces.note_pod))
            await stack.enter_async_context(self._tasks)
            self._tasks.create_task(self._stacks.run(), name="stack-informer")
            await self._stacks.synced.wait()
            # Each workspace can keep a worker waiting on a long install.
            await self._queue.run(workers + self._settings.limit)

    def _note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        for part in (self._sources, self._prerequisites, self._starter):
            part.note_stack(key, old, new)
        self._queue.add(key)
        if not self._watching_pods:  # Not before, so that Programs alone need no right to pods.
            self._watching_pods = True
            self._tasks.create_task(self._workspaces.informer.run(), name="pod-informer")

    def _note_program(self, key: ObjectKey, *_: object) -> None:
        self._sources.note_change(PROGRAM_KIND, key)

    async def _reconcile(self, key: ObjectKey) -> None:
        stack = self._stacks.records.get(key)
        if stack is None or (stack.deleted_at and FINALIZER not in stack.finalizers):
            self._workspaces.leave_the_line(key)
            self._follower.forget(key)
            return
        draft = Draft(stack, self._client, self._stacks, self._recorder)
        try:
            await self._settle(draft)
        except NotFound:
            await self._stacks.refresh(key)
            if key in self._stacks.records:  # So it was something else that is missing.
                raise
        except NotYetKnown:
            self._queue.add_after(key, _LIST_POLL_SECONDS)
        except UnknownField as error:
            self._crd_is_ours = False
            problem = f"the Stack CRD is not this flumi's ({error}): install that"
            as_saved = Draft(draft.stack, self._client, self._stacks, self._recorder)
            await as_saved.save(Stalled("CrdOutdated", problem))
            self._queue.add_after(key, _CRD_POLL_SECONDS)

    async def _settle(self, draft: Draft) -> None:
        outcome: Outcome | None = None
        try:
            recheck = await self._advance(draft)
        except _Released:
            return
        except Forbidden as error:
            outcome, recheck = (
                Stalled("PermissionDenied", f"the manager lacks a right: {error}"),
                30,
            )
        except Outcome as early:
            outcome, recheck = early, early.recheck
        if outcome and outcome.reason == "SpecInvalid":
            draft.announce("Warning", "StackConfigInvalid", outcome.message)
        await draft.save(outcome)
        waits = [recheck]
        if not (draft.needs_pod or "currentUpdate" in draft.status):
            waits.append(await self._workspaces.rest(draft.stack, draft.last))
        if due := [seconds for seconds in waits if seconds is not None]:
            self._queue.add_after(draft.stack.key, max(0, min(due)))

    async def _advance(self, draft: Draft) -> float | None:
        """Does the next thing. Returns, with the seconds until a resync, only if all is well."""
        if not draft.stack.deleted_at:
            await draft.add_finalizer()
        _note_inheritance(draft)
        self._check_pods_are_known(draft)
        if "currentUpdate" in draft.status:
            await self._follower.follow(draft)
        try:
            plan = await self._plan(draft)
            if isinstance(plan, Plan):
                await self._start(draft, plan)
                return await self._advance(draft)
        except deletion.CrdIsBeingDeleted:
            draft.announce("Warning", "DestroySkipped", "the CRD is being deleted; resources stay")
            await self._release(draft)
        recheck = None if plan is None else plan - time.time()
        if failure := outcome_of(draft.last, recheck):
            raise failure
        return recheck

    def _check_pods_are_known(self, draft: Draft) -> None:
        pods = self._workspaces.informer
        never_ran = draft.stack.deleted_at and "identity" not in draft.status
        if not pods.synced.is_set() and not (never_ran and "inherited" not in draft.status):
            if pods.problem:
                raise Stalled("WorkspaceFailed", pods.problem, recheck=5)
            raise NotYetKnown

    async def _plan(self, draft: Draft) -> Plan | float | None:
        """The run that is due, or else the time when one will be."""
        stack, status = draft.stack, draft.status
        if stack.deleted_at and not deletion.owes_destroy(stack, status):
            await self._release(draft)
        if stack.deleted_at:
            await deletion.check_crd_stays(self._client, stack)
        spec = parse_spec(stack)
        kind, artifact, project = "preview" if spec.preview else "up", None, None
        if stack.deleted_at:
            kind, spec = "destroy", deletion.as_recorded(spec, status)
            project = None if spec.destroy_runs_program else deletion.recorded_project(status)
        if project is None:
            try:
                artifact = self._sources.artifact_for(stack)
            except Stalled as stalled:
                raise deletion.needing_source(stalled) if stack.deleted_at else stalled from None
        why = why_run(stack, spec, draft.last, artifact.revision if artifact else "", time.time())
        if why is None:
            return next_run_time(spec, draft.last)
        if spec.suspend:
            raise Suspended("Suspended", f"suspended, although {why}")
        if stack.deleted_at:
            deletion.check_garbage_collector_is_done(stack)
            self._prerequisites.check_may_destroy(stack)
        else:
            await self._prerequisites.check_met(stack, spec)
        return Plan(kind, why, spec, artifact, project)

    async def _start(self, draft: Draft, plan: Plan) -> None:
        if not self._crd_is_ours:  # Asked first, so that no pod starts for a run that cannot.
            await self._client.try_status(STACKS, draft.stack.key, {"history": []})
            self._crd_is_ours = True
        attempt = plan.attempt(draft.stack)
        try:
            await self._starter.start(draft, plan, attempt, partial(self._last_look, draft, plan))
        except Failed as failure:
            draft.needs_pod = False
            conclude(draft, attempt, failure)

    async def _last_look(self, draft: Draft, plan: Plan) -> None:
        """Preparing can take minutes, in which the source may have moved on or been withdrawn."""
        if plan.artifact and self._sources.artifact_for(draft.stack) != plan.artifact:
            raise in_progress("the source has changed again", 0)

    async def _release(self, draft: Draft) -> NoReturn:
        if pod := self._workspaces.pod_of(draft.stack):
            await self._workspaces.delete(pod)
        await draft.remove_finalizer()
        raise _Released


class _Released(Exception):
    """The finalizer is gone, and so may be the Stack."""


def _note_inheritance(draft: Draft) -> None:
    """A status without our history is another operator's, whose runs recorded no identity."""
    status = draft.status
    theirs = status.get("lastUpdate") or status.get("currentUpdate")
    if theirs and "history" not in status and "identity" not in status:
        status["inherited"] = True
