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
        self.limit = limit
        self._pods = pods
        """A live view of the workspace pods."""
        self._wake = wake
        self._queue: dict[ObjectKey, bool] = {}
        """Whether each waiting Stack only checks for drift, and so comes last."""
        self._idle: dict[ObjectKey, PodNeed] = {}
        self._creating: dict[ObjectKey, ObjectKey] = {}
        self._deleting: set[ObjectKey] = set()

    def capacity_for(self, key: ObjectKey) -> Capacity:
        """Return whether the Stack may have a pod now, and whether others are waiting for one."""
        if not self._queue:
            return Capacity(limit=self.limit, has_turn=len(self._holders()) < self.limit)
        needs_of_others = [need for other, need in self._idle.items() if other != key]
        waiting_runs = sum(not is_check for is_check in self._queue.values())
        return Capacity(
            limit=self.limit,
            has_turn=self.has_turn(key),
            is_short=self._is_short(len(self._queue)),
            unretained_pod_is_idle=PodNeed.IDLE in needs_of_others,
            runs_are_waiting=waiting_runs > 0 and self._is_short(waiting_runs),
        )

    @property
    def has_queued_runs(self) -> bool:
        return not all(self._queue.values())

    def usage(self) -> dict[str, int]:
        return {"pods": len(self._holders()), "queued": len(self._queue), "limit": self.limit}

    def has_turn(self, key: ObjectKey) -> bool:
        """Tell whether a slot is free for the Stack. If it is not queued, it counts as last."""
        queue = dict(self._queue)
        queue.setdefault(key, False)
        return key in self._next_in(queue)

    def note_need(self, key: ObjectKey, need: PodNeed) -> None:
        """Note what the Stack needs now, and wake the others that a change concerns."""
        if need is PodNeed.UNCHANGED:
            return
        before = (self._queue.get(key), self._idle.get(key))
        self._idle.pop(key, None)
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
            self._deleting.discard(key)
        self.wake_queue()

    def wake_queue(self, other_than: ObjectKey | None = None) -> None:
        """Wake the Stacks whose turn has come, and those whose idle pod may have to give way."""
        if not self._queue:
            return
        concerned = list(self._next_in(self._queue))
        if self._is_short(len(self._queue)):
            concerned.extend(self._idle)
        for key in concerned:
            if key != other_than:
                self._wake(key)

    def _holders(self) -> list[ObjectKey]:
        """Return the Stack of each pod that holds a slot.

        A key appears twice while an earlier Stack of that name still has its pod.
        """
        holders = {pod.key: pod.stack for pod in self._pods if pod.holds_slot}
        holders |= {pod: stack for stack, pod in self._creating.items()}
        return list(holders.values())

    def _next_in(self, queue: Mapping[ObjectKey, bool]) -> Collection[ObjectKey]:
        """Return the waiting Stacks that get the free slots."""
        holders = self._holders()
        free = self.limit - len(holders)
        if free >= len(queue):
            return queue
        held = Counter(key.namespace for key in holders)
        waiting = list(queue)
        chosen = []
        for _ in range(free):
            first = min(waiting, key=lambda key: (queue[key], held[key.namespace]))
            waiting.remove(first)
            chosen.append(first)
            held[first.namespace] += 1
        return chosen

    def _is_short(self, waiting: int) -> bool:
        """Tell whether a Stack would still be waiting after the pods being deleted have gone."""
        staying = {pod.stack for pod in self._pods if pod.holds_slot and not pod.deleting}
        staying -= self._deleting
        return len(staying.union(self._creating)) + waiting > self.limit
