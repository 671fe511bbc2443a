"""Objects of one kind in memory, with listeners and indexes. Nothing here does I/O.

Objects are held as the caller's own compact records, since parsed JSON is ten times larger.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from kube.objects import ObjectKey


class Record(Protocol):
    @property
    def key(self) -> ObjectKey: ...

    @property
    def version(self) -> int:
        """The object's metadata.resourceVersion, which only grows within one kind."""


R = TypeVar("R", bound=Record)
V = TypeVar("V", bound=Hashable)
Listener = Callable[[ObjectKey, R | None, R | None], None]


class Store(Generic[R]):
    def __init__(self) -> None:
        self.records: dict[ObjectKey, R] = {}
        self.position = 0
        """Every change up to this version is in `records`."""
        self._listeners: list[Listener[R]] = []

    @contextmanager
    def listening(self, listener: Listener[R]) -> Iterator[None]:
        """Call listener(key, old, new) for each known object now, and after each change."""
        self._listeners.append(listener)
        try:
            for key, record in self.records.items():
                listener(key, None, record)
            yield
        finally:
            self._listeners.remove(listener)

    def observe(self, record: R) -> None:
        """Take in a state that a read or a write has shown before the watch did."""
        known = self.records.get(record.key)
        if record.version > max(self.position, known.version if known else 0):
            self.put(record.key, record)

    def apply_change(self, key: ObjectKey, version: int, new: R | None) -> None:
        """Take in the watch's next change. None means that the object was deleted."""
        self.position = version
        known = self.records.get(key)
        # Skip the change if a read or a write has already shown a newer version.
        if known is None or known.version <= version:
            self.put(key, new)

    def put(self, key: ObjectKey, new: R | None) -> None:
        """Store the record, or remove it if it is None. Tell the listeners if that is a change."""
        old = self.records.get(key)
        if new == old:
            return
        if new is None:
            del self.records[key]
        else:
            self.records[key] = new
        for listener in self._listeners:
            listener(key, old, new)


class Index(Generic[R, V]):
    """Finds objects by a value in them, without a scan. `update` is a listener for a Store."""

    def __init__(self, values_of: Callable[[R], Iterable[V]]) -> None:
        self._values_of = values_of
        self._keys: dict[V, dict[ObjectKey, None]] = {}

    def __getitem__(self, value: V) -> Collection[ObjectKey]:
        """Return the keys of the objects that have the value."""
        return self._keys.get(value, ())

    def update(self, key: ObjectKey, old: R | None, new: R | None) -> None:
        before = self._values_of(old) if old else ()
        after = self._values_of(new) if new else ()
        if before == after:
            return
        for value in set(before):
            del self._keys[value][key]
            if not self._keys[value]:
                del self._keys[value]
        for value in after:
            self._keys.setdefault(value, {})[key] = None
