"""Bounds the number of workspace pods, and decides who is next."""

from collections import Counter
from collections.abc import Callable, Collection

from controllers.stack.workspace.pods import Pod
from kube.objects import ObjectKey


class Slots:
    """A free slot goes to the namespace with the fewest pods, and there to the longest waiting."""

    def __init__(self, limit: int, pods: Callable[[], Collection[Pod]]) -> None:
        self.limit = limit
        self.waiting: dict[ObjectKey, None] = {}
        self.taken: set[ObjectKey] = set()
        """By Stacks whose pod is being created."""
        self.leaving: set[ObjectKey] = set()
        """Stacks whose pod is being deleted."""
        self.idle: dict[ObjectKey, bool] = {}
        """Stacks that have a pod and no use for it, and whether they ask to retain it."""
        self._pods = pods

    def take(self, key: ObjectKey) -> bool:
        self.waiting.setdefault(key)
        if key not in self.next_in_line():
            return False
        del self.waiting[key]
        self.taken.add(key)
        return True

    def next_in_line(self) -> list[ObjectKey]:
        holders = [pod.stack for pod in self._pods()]
        holders += self.taken.difference(holders)
        held = Counter(key.namespace for key in holders)
        line, chosen = list(self.waiting), []
        for _ in range(min(self.limit - len(holders), len(line))):
            chosen.append(min(line, key=lambda key: held[key.namespace]))
            line.remove(chosen[-1])
            held[chosen[-1].namespace] += 1
        return chosen

    def are_short(self) -> bool:
        """Whether someone would still be waiting once the pods that are going have gone."""
        staying = {pod.stack for pod in self._pods() if not pod.deleting} - self.leaving
        return bool(self.waiting) and len(staying | self.taken) + len(self.waiting) > self.limit

    def must_yield(self, key: ObjectKey) -> bool:
        """For an idle pod. One that is retained goes only when no other can."""
        return self.are_short() and (not self.idle[key] or all(self.idle.values()))
