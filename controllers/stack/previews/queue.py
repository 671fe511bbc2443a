"""Bounds the pods of previews, and decides which preview gets the next one.

Previews have a limit of their own, so they never take a Stack's slot or its warm pod. Each Stack
has one at a time. Nothing here does I/O.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from controllers.stack.model.pod import Pod
from kube.objects import ObjectKey


class _Place(NamedTuple):
    """The smallest place comes first."""

    rank: int
    arrival: int
    preview: ObjectKey


class _Running(NamedTuple):
    stack: ObjectKey
    pod: ObjectKey


class PreviewQueue:
    def __init__(self, limit: int, pods: Collection[Pod], wake: Callable[[ObjectKey], None]):
        self._limit = limit
        self._pods = pods
        """A live view of the workspace pods."""
        self._wake = wake
        self._arrivals = itertools.count()
        self._stack_of: dict[ObjectKey, ObjectKey] = {}
        """The Stack of each preview that waits."""
        self._lines: dict[ObjectKey, list[_Place]] = {}
        """The waiting previews of each Stack, in their order."""
        self._running: dict[ObjectKey, _Running] = {}

    def usage(self) -> dict[str, int]:
        return {"pods": self._taken(), "queued": len(self._stack_of), "limit": self._limit}

    def has_turn(self, preview: ObjectKey) -> bool:
        """Tell whether the preview may start. Only one that has queued may."""
        stack = self._stack_of.get(preview)
        is_first = stack is not None and self._lines[stack][0].preview == preview
        return is_first and preview in self._next()

    def add(self, preview: ObjectKey, stack: ObjectKey, rank: int) -> None:
        """Queue the preview. It keeps its place for as long as its rank stays the same."""
        if any((each.preview, each.rank) == (preview, rank) for each in self._lines.get(stack, ())):
            return
        self._leave_line(preview)
        self._stack_of[preview] = stack
        place = _Place(rank, next(self._arrivals), preview)
        self._lines[stack] = sorted([*self._lines.get(stack, ()), place])
        self.wake_next()

    def remove(self, preview: ObjectKey) -> None:
        if self._leave_line(preview):
            self.wake_next()

    def start(self, preview: ObjectKey, stack: ObjectKey, pod: ObjectKey) -> None:
        self._leave_line(preview)
        self._running[preview] = _Running(stack, pod)
        self.wake_next()

    def finish(self, preview: ObjectKey) -> None:
        if self._running.pop(preview, None):
            self.wake_next()

    def wake_next(self) -> None:
        for preview in self._next():
            self._wake(preview)

    def _leave_line(self, preview: ObjectKey) -> bool:
        stack = self._stack_of.pop(preview, None)
        if stack is None:
            return False
        if others := [each for each in self._lines.pop(stack) if each.preview != preview]:
            self._lines[stack] = others
        return True

    def _taken(self) -> int:
        """Count the attempts, and the pods of earlier ones that have not ended yet."""
        pods = {pod.key for pod in self._pods if pod.preview and pod.takes_room}
        return len(pods.union(each.pod for each in self._running.values()))

    def _next(self) -> list[ObjectKey]:
        """Return the previews that get the free pods.

        Within a rank, the namespace with the fewest comes first, and there the longest wait.
        """
        busy = {each.stack for each in self._running.values()}
        held = Counter(stack.namespace for stack in busy)
        firsts = [line[0] for stack, line in self._lines.items() if stack not in busy]
        chosen = []
        for _ in range(min(len(firsts), self._limit - self._taken())):
            first = min(firsts, key=lambda each: (each.rank, held[each.preview.namespace], each))
            firsts.remove(first)
            chosen.append(first.preview)
            held[first.preview.namespace] += 1
        return chosen
