"""Bounds the pods of previews, and decides which preview gets the next one.

Previews have a limit of their own, so they never take a Stack's slot or its warm pod. Each Stack
has one at a time. Nothing here does I/O.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from controllers.stack.model.pod import Pod
from kube.objects import ObjectKey


class _Waiting(NamedTuple):
    stack: ObjectKey
    rank: int


class _Running(NamedTuple):
    stack: ObjectKey
    pod: ObjectKey


class Turns:
    def __init__(self, limit: int, pods: Collection[Pod], wake: Callable[[ObjectKey], None]):
        self._limit = limit
        self._pods = pods
        """A live view of the workspace pods."""
        self._wake = wake
        self._waiting: dict[ObjectKey, _Waiting] = {}
        self._running: dict[ObjectKey, _Running] = {}

    def usage(self) -> dict[str, int]:
        return {"pods": self._taken(), "queued": len(self._waiting), "limit": self._limit}

    def has_turn(self, key: ObjectKey) -> bool:
        """Tell whether the preview may start. Only one that has queued may."""
        return key in self._waiting and key in self._next()

    def queue(self, key: ObjectKey, stack: ObjectKey, rank: int) -> None:
        if self._waiting.get(key) != (stack, rank):
            self._waiting[key] = _Waiting(stack, rank)
            self.wake_next()

    def start(self, key: ObjectKey, stack: ObjectKey, pod: ObjectKey) -> None:
        self._waiting.pop(key, None)
        self._running[key] = _Running(stack, pod)

    def leave_queue(self, key: ObjectKey) -> None:
        if self._waiting.pop(key, None):
            self.wake_next()

    def finish(self, key: ObjectKey) -> None:
        if self._running.pop(key, None):
            self.wake_next()

    def wake_next(self) -> None:
        for key in self._next():
            self._wake(key)

    def _taken(self) -> int:
        """Count the attempts, and the pods of earlier ones that have not ended yet."""
        pods = {pod.key for pod in self._pods if pod.preview and pod.takes_room}
        return len(pods.union(each.pod for each in self._running.values()))

    def _next(self) -> list[ObjectKey]:
        """Return the previews that get the free pods.

        Within a rank, the namespace with the fewest comes first, and there the longest wait.
        """
        busy = {each.stack for each in self._running.values()}
        chosen = []
        for _ in range(self._limit - self._taken()):
            held = Counter(stack.namespace for stack in busy)
            places = {
                key: (each.rank, held[key.namespace])
                for key, each in self._waiting.items()
                if each.stack not in busy
            }
            if not places:
                break
            first = min(places, key=places.__getitem__)
            chosen.append(first)
            busy.add(self._waiting[first].stack)
        return chosen
