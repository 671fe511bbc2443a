"""The Stack controller's metrics."""

from collections.abc import Collection, Iterator

from prometheus_client import Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from controllers.api.stack import FAILED
from controllers.stack.record import Stack
from kube.conditions import RECONCILING, STALLED

RUN_SECONDS = Histogram(
    "flumi_stack_run_duration_seconds",
    "How long each run of Pulumi took.",
    ["type", "state"],
    buckets=(1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600),
)


class StackGauges(Collector):
    """The gauges are computed at each scrape, so a deleted Stack leaves no series behind."""

    def __init__(self, stacks: Collection[Stack]) -> None:
        self._stacks = stacks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        labels = ["namespace", "name"]
        failing = GaugeMetricFamily(
            "stacks_failing", "1 if the Stack is stalled or its last attempt failed.", labels=labels
        )
        busy = GaugeMetricFamily(
            "stacks_reconciling", "1 while the Stack has the condition Reconciling.", labels=labels
        )
        for stack in self._stacks:
            status, last = stack.status, stack.status.last_update
            has_failed = last is not None and last.state == FAILED
            failing.add_metric(stack.key, has_failed or bool(status.condition(STALLED)))
            busy.add_metric(stack.key, bool(status.condition(RECONCILING)))
        yield GaugeMetricFamily("stacks_active", "The number of Stacks.", len(self._stacks))
        yield failing
        yield busy
