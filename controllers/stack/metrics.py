from collections.abc import Collection, Iterator

from prometheus_client import Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from controllers.stack.record import Stack
from kube import conditions
from kube.conditions import RECONCILING

RUN_SECONDS = Histogram(
    "flumi_stack_run_duration_seconds",
    "Length of a run of Pulumi.",
    ["type", "state"],
    buckets=(1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600),
)


class StackGauges(Collector):
    """Read off the Stacks at each scrape, so a deleted one leaves no series behind."""

    def __init__(self, stacks: Collection[Stack]) -> None:
        self._stacks = stacks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        labels = ["namespace", "name"]
        failing = GaugeMetricFamily("stacks_failing", "1 if failed or stalled.", labels=labels)
        busy = GaugeMetricFamily("stacks_reconciling", "1 while work is under way.", labels=labels)
        for stack in self._stacks:
            status = stack.status()
            failed = status.get("lastUpdate", {}).get("state") == "failed"
            failing.add_metric(
                stack.key, failed or bool(conditions.find(status, conditions.STALLED))
            )
            busy.add_metric(stack.key, bool(conditions.find(status, RECONCILING)))
        yield GaugeMetricFamily("stacks_active", "Stacks that exist.", len(self._stacks))
        yield failing
        yield busy
