"""A fast counter for the download path.

prometheus-client's counters take a lock, which code on a single event loop does not need.
"""

from collections.abc import Iterable, Iterator

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector


class LockFreeCounter(Collector):
    """A counter for code that runs on one event loop.

    To count, add to `counts[label_value]`. A counter without a label uses `counts[None]`.
    """

    def __init__(
        self, name: str, help_text: str, label: str = "", values: Iterable[int | None] = (None,)
    ) -> None:
        self.counts = dict.fromkeys(values, 0)
        self._name = name
        self._help = help_text
        self._labels = [label] if label else []
        REGISTRY.register(self)

    def collect(self) -> Iterator[CounterMetricFamily]:
        family = CounterMetricFamily(self._name, self._help, labels=self._labels)
        for value, count in self.counts.items():
            family.add_metric([str(value)], count)
        yield family
