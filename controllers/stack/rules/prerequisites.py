"""The order among Stacks: prerequisites run first, and are destroyed last."""

import time
from collections.abc import Callable
from contextlib import suppress

from controllers.api.stack_spec import Prerequisite, StackSpec
from controllers.stack.outcomes import Outcome, Stalled, Waiting, in_progress
from controllers.stack.record import FINALIZER, REQUEST, STACKS, Stack
from controllers.stack.sources.watches import NotYetKnown, Sources
from kube import conditions
from kube.client import Client
from kube.durations import seconds
from kube.objects import ObjectKey, epoch_of

# One `kubectl delete` marks its objects one after another.
DELETED_TOGETHER_SECONDS = 3


class Prerequisites:
    def __init__(
        self,
        client: Client,
        stacks: dict[ObjectKey, Stack],
        sources: Sources,
        wake: Callable[[ObjectKey], None],
    ) -> None:
        self._client = client
        self._stacks = stacks
        self._sources = sources
        self._wake = wake
        self._dependents: dict[ObjectKey, set[ObjectKey]] = {}

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        before, after = (set(stack.prerequisites if stack else ()) for stack in (old, new))
        for prerequisite in before - after:
            self._dependents[prerequisite].remove(key)
            if not self._dependents[prerequisite]:
                del self._dependents[prerequisite]
        for prerequisite in after:
            self._dependents.setdefault(prerequisite, set()).add(key)
        for neighbour in (*self._dependents.get(key, ()), *before):
            self._wake(neighbour)

    async def check_met(self, stack: Stack, spec: StackSpec) -> None:
        if cycle := self._path(stack.key, stack.key):
            names = " -> ".join(key.name for key in cycle)
            raise Stalled(
                "PrerequisiteCycle", f"the prerequisites form a cycle: {names}", recheck=30
            )
        for prerequisite in spec.prerequisites or ():
            if problem := await self._problem_with(stack, spec, prerequisite):
                message = f"the prerequisite {prerequisite.name} {problem}"
                raise Waiting("PrerequisiteNotSatisfied", message)

    def check_may_destroy(self, stack: Stack) -> None:
        assert stack.deleted_at is not None
        for key in sorted(self._dependents.get(stack.key, ())):
            dependent = self._stacks.get(key)
            if dependent is None or self._path(stack.key, key):  # In a cycle, none goes first.
                continue
            if dependent.deleted_at and FINALIZER in dependent.finalizers:
                raise in_progress(
                    f"waiting for {key.name}, which depends on this Stack, to go first"
                )
            if (left := stack.deleted_at + DELETED_TOGETHER_SECONDS - time.time()) > 0:
                raise in_progress("waiting to see whether its dependents are deleted too", left)

    async def _problem_with(
        self, stack: Stack, spec: StackSpec, prerequisite: Prerequisite
    ) -> str | None:
        other = self._stacks.get(stack.key._replace(name=prerequisite.name))
        if other is None or other.deleted_at:
            return "is being deleted" if other else "does not exist"
        if not self._is_up_to_date(other):
            return "is not ready"
        within = prerequisite.requirement and prerequisite.requirement.succeeded_within_duration
        last = other.status()["lastUpdate"]
        if last.get("type") == "preview" and not spec.preview:
            return "is only previewed"
        # A run that we asked for counts, even if our own pod then takes longer than that to start.
        ready, now = conditions.find(stack.status(), conditions.READY), time.time()
        waiting_since = (
            epoch_of(ready["lastTransitionTime"]) if ready.get("status") == "False" else now
        )
        fresh_enough = min(now - seconds(within or "0"), waiting_since)
        if not within or epoch_of(last.get("lastResyncTime")) >= fresh_enough:
            return None
        token = f"after-{last.get('name')}"
        path = "/metadata/annotations"
        fields = {f"{path}/{REQUEST.replace('/', '~1')}": token}
        await self._client.patch(
            STACKS,
            other.key,
            other.version,
            fields if other.annotated else {path: {REQUEST: token}},
        )
        return f"has not succeeded within {within}, and has been asked to run"

    def _is_up_to_date(self, stack: Stack) -> bool:
        """Not by its Ready condition alone, which lags a change of its source."""
        status = stack.status()
        last = status.get("lastUpdate", {})
        if conditions.find(status, conditions.READY).get("status") == "True" and stack.source:
            with suppress(Outcome, NotYetKnown):
                wanted = (
                    stack.generation,
                    stack.request,
                    self._sources.artifact_for(stack).revision,
                )
                done = ("generation", "reconcileRequest", "lastSuccessfulCommit")
                return wanted == tuple(last.get(field, "") for field in done)
        return False

    def _path(self, start: ObjectKey, goal: ObjectKey) -> list[ObjectKey] | None:
        """A chain of one or more prerequisites that leads from start to goal."""
        paths, seen = [[start]], set()
        for path in paths:
            stack = self._stacks.get(path[-1])
            for step in stack.prerequisites if stack else ():
                if step == goal:
                    return [*path, step]
                if step not in seen:
                    seen.add(step)
                    paths.append([*path, step])
        return None
