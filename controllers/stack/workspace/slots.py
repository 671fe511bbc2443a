"""Bounds the number of workspace pods, and decides which Stack gets the next one.

A free slot goes to the namespace with the fewest pods, and there to the Stack that has waited
longest. Drift checks come after all runs. Nothing here does I/O.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from controllers.stack.model.decision import PodNeed
from controllers.stack.model.observation import Capacity
from controllers.stack.model.pod import Pod
from kube.objects import ObjectKey


class Slots:
    def __init__(
        self, limit: int, pods: Collection[Pod], wake: Callable[[ObjectKey], None]
    ) -> None:
        """`pods` is a live view of the workspace pods."""
        self.limit = limit
        self._pods = pods
        self._wake = wake
        self._queue: dict[ObjectKey, bool] = {}
        """Whether each waiting Stack only checks for drift, and so comes last."""
        self._idle: dict[ObjectKey, PodNeed] = {}
        self._creating: dict[ObjectKey, ObjectKey] = {}
        self._deleting: set[ObjectKey] = set()

    def capacity_for(self, key: ObjectKey) -> Capacity:
        if not self._queue:
            return Capacity(self.limit, len(self._holders()) < self.limit)
        others_idle = any(k != key and need is PodNeed.IDLE for k, need in self._idle.items())
        runs = sum(not is_check for is_check in self._queue.values())
        is_short, runs_wait = self._is_short(len(self._queue)), self._is_short(runs) and runs > 0
        return Capacity(self.limit, self.has_turn(key), is_short, others_idle, runs_wait)

    def usage(self) -> dict[str, int]:
        return {"pods": len(self._holders()), "queued": len(self._queue), "limit": self.limit}

    def has_turn(self, key: ObjectKey) -> bool:
        """A Stack that is not in the queue is judged as if it joined now."""
        return key in self._next_in(self._queue | {key: self._queue.get(key, False)})

    def note_need(self, key: ObjectKey, need: PodNeed) -> None:
        if need is PodNeed.UNCHANGED:
            return
        before = (self._queue.get(key), self._idle.pop(key, None))
        if need in (PodNeed.QUEUED, PodNeed.QUEUED_LAST):
            self._queue[key] = need is PodNeed.QUEUED_LAST
        else:
            self._queue.pop(key, None)
        if need in (PodNeed.IDLE, PodNeed.IDLE_RETAINED):
            self._idle[key] = need
        if before != (self._queue.get(key), self._idle.get(key)):
            # Waking the Stack itself would skip its backoff if its pass goes on to fail.
            self.wake_queue(other_than=key)

    def forget(self, key: ObjectKey) -> None:
        self.note_need(key, PodNeed.NOT_NEEDED)

    @contextmanager
    def creating(self, key: ObjectKey, pod: ObjectKey) -> Iterator[None]:
        """Hold a slot for the Stack until its new pod is in the cache."""
        self._queue.pop(key, None)
        self._creating[key] = pod
        try:
            yield
        finally:
            del self._creating[key]
            self.wake_queue()

    @contextmanager
    def deleting(self, key: ObjectKey) -> Iterator[None]:
        """Count the Stack's pod as leaving, so that no second idle pod gives way for one slot."""
        self._idle.pop(key, None)
        self._deleting.add(key)
        try:
            yield
        finally:
            self._deleting.remove(key)
        self.wake_queue()

    def wake_queue(self, other_than: ObjectKey | None = None) -> None:
        """Wake the Stacks whose turn has come, and those whose idle pod may have to give way."""
        if self._queue:
            giving_way = self._idle if self._is_short(len(self._queue)) else ()
            for key in (*self._next_in(self._queue), *giving_way):
                if key != other_than:
                    self._wake(key)

    def _holders(self) -> list[ObjectKey]:
        """A name appears twice while an earlier Stack of that name still has its pod."""
        holders = {pod.key: pod.stack for pod in self._pods if pod.holds_slot}
        holders |= {pod: stack for stack, pod in self._creating.items()}
        return list(holders.values())

    def _next_in(self, queue: Mapping[ObjectKey, bool]) -> Collection[ObjectKey]:
        holders = self._holders()
        free = self.limit - len(holders)
        if free >= len(queue):
            return queue
        held, waiting, chosen = Counter(key.namespace for key in holders), list(queue), []
        for _ in range(free):
            chosen.append(min(waiting, key=lambda key: (queue[key], held[key.namespace])))
            waiting.remove(chosen[-1])
            held[chosen[-1].namespace] += 1
        return chosen

    def _is_short(self, waiting: int) -> bool:
        """Tell whether a Stack would still be waiting after the pods being deleted have gone."""
        staying = {pod.stack for pod in self._pods if pod.holds_slot and not pod.deleting}
        staying -= self._deleting
        return len(staying.union(self._creating)) + waiting > self.limit
