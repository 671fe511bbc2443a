"""One watch on the model API server. Its events arrive in order, but late."""

from tests.simulation.api_server import has_labels, with_metadata

_SHARE_OF_BURSTS = 0.3


class OpenWatch:
    def __init__(self, world, loop, resource, labels, version):
        self._world = world
        self._clock = world.clock
        self._loop = loop
        self.resource = resource
        self._labels = labels
        self.unsent = []
        self._reader = None
        self._delivery = None
        for change in world.api.changes(resource):
            if change.version > version:
                self._note_change(change)
        world.api.listeners(resource).append(self._note_change)

    def next_events(self):
        """Return a future of one or more events."""
        self._reader = self._loop.create_future()
        self._plan_delivery()
        return self._reader

    def close(self):
        self._world.api.listeners(self.resource).remove(self._note_change)
        if self._delivery:
            self._delivery.cancel()

    def _note_change(self, change):
        """To a watch, an object that loses its label has been deleted."""
        was_selected = change.old and has_labels(change.old, self._labels)
        if change.new and has_labels(change.new, self._labels):
            self.unsent.append(("MODIFIED" if was_selected else "ADDED", change.new))
        elif was_selected:
            last_state = with_metadata(change.old, resourceVersion=str(change.version))
            self.unsent.append(("DELETED", last_state))
        self._plan_delivery()

    def _plan_delivery(self):
        if self.unsent and self._reader and not self._delivery:
            self._delivery = self._clock.soon(self._deliver)

    def _deliver(self):
        lag = self._world.faults.lag_until[self.resource.plural] - self._clock.now
        if lag > 0:
            self._delivery = self._clock.later(lag, self._deliver)
            return
        is_burst = self._clock.random.random() < _SHARE_OF_BURSTS
        count = len(self.unsent) if is_burst else 1
        if not self._reader.cancelled():
            self._reader.set_result(self.unsent[:count])
        del self.unsent[:count]
        self._reader = None
        self._delivery = None
