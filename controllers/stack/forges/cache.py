"""Keeps the most recently used values, up to a total size."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class BoundedCache(Generic[T]):
    def __init__(self, max_size: int) -> None:
        """The size of an entry is the length of its key and its value as text."""
        self._max_size = max_size
        self._size = 0
        self._entries: dict[Hashable, tuple[T, int]] = {}

    def get(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        self._entries[key] = self._entries.pop(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: T) -> None:
        self.discard(key)
        size = len(repr((key, value)))
        if size > self._max_size:
            return
        self._entries[key] = (value, size)
        self._size += size
        while self._size > self._max_size:
            self.discard(next(iter(self._entries)))

    def discard(self, key: Hashable) -> None:
        if key in self._entries:
            self._size -= self._entries.pop(key)[1]
