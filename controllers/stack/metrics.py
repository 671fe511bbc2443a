"""The Stack controller's metrics."""

from collections.abc import Callable, Collection, Iterator
from itertools import product

from prometheus_client import Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from controllers.api.reasons import Reason
from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.summary import StackState, StackSummary
from controllers.stack.model.stack import Stack
from controllers.stack.rules.kinds import KINDS
from controllers.stack.workspace.slots import Slots
from kube.conditions import RECONCILING, STALLED

RUN_SECONDS = Histogram(
    "flumi_stack_run_duration_seconds",
    "How long each run of Pulumi took.",
    ["type", "state"],
    buckets=(1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600),
)
_LABEL_BY_REASON: dict[str, str] = {
    Reason.PROCESSING_COMPLETED: StackState.READY.value,
    Reason.SUSPENDED: StackState.SUSPENDED.value,
    Reason.AWAITING_APPROVAL: StackState.AWAITING_APPROVAL.value,
    Reason.AWAITING_WINDOW: StackState.AWAITING_WINDOW.value,
    Reason.REJECTED: StackState.REJECTED.value,
}
_STATE_LABELS = (*_LABEL_BY_REASON.values(), StackState.STALLED.value, RECONCILING)


class StackGauges(Collector):
    """The gauges are computed at each scrape, so a deleted Stack leaves no series behind."""

    def __init__(
        self,
        stacks: Collection[Stack],
        slots: Slots,
        preview_usage: Callable[[], dict[str, int]] = dict,
    ) -> None:
        # A series must start at 0, or rate() misses its first run.
        for kind, state in product(KINDS, (SUCCEEDED, FAILED)):
            RUN_SECONDS.labels(kind.name, state)
        self._slots = slots
        self._preview_usage = preview_usage
        self._stacks = stacks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        labels = ["namespace", "name"]
        failing = GaugeMetricFamily(
            "stacks_failing", "1 if the Stack is stalled or its last attempt failed.", labels=labels
        )
        busy = GaugeMetricFamily(
            "stacks_reconciling", "1 while the Stack has the condition Reconciling.", labels=labels
        )
        drifted = GaugeMetricFamily(
            "flumi_stack_drifted_resources",
            "How many resources the last check found drifted.",
            labels=labels,
        )
        waiting = GaugeMetricFamily(
            "flumi_stack_awaiting_approval", "1 while a plan waits for approval.", labels=labels
        )
        counts = dict.fromkeys(_STATE_LABELS, 0)
        for stack in self._stacks:
            status = stack.status
            summary = stack.summary
            counts[_state_label(summary)] += 1
            has_failed = status.last_update is not None and status.last_update.state == FAILED
            failing.add_metric(stack.key, has_failed or bool(status.condition(STALLED)))
            busy.add_metric(stack.key, bool(status.condition(RECONCILING)))
            if status.drift and status.drift.time:
                drifted.add_metric(stack.key, sum((status.drift.counts or {}).values()))
            if (
                stack.spec.approval != "Never"
                or status.adopting
                or status.rollbacks
                or status.rejection
            ):
                waiting.add_metric(stack.key, summary.reason == Reason.AWAITING_APPROVAL)
        yield GaugeMetricFamily("stacks_active", "The number of Stacks.", len(self._stacks))
        yield from (failing, busy, drifted, waiting)
        yield _by_state("flumi_stacks", "The number of Stacks in each state.", counts)
        pods = "Workspace pods that hold a slot, Stacks that wait for one, and the limit."
        yield _by_state("flumi_workspaces", pods, self._slots.usage())
        previews = "Pods of previews, previews that wait for one, and the limit."
        yield _by_state("flumi_previews", previews, self._preview_usage())


def _by_state(name: str, meaning: str, counts: dict[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=["state"])
    for state, count in counts.items():
        gauge.add_metric([state], count)
    return gauge


def _state_label(summary: StackSummary) -> str:
    """Return the label of flumi_stacks, which has fewer values than there are states.

    It follows the root cause, so a suspended Stack that holds nothing back counts as Ready.
    """
    if summary.state is StackState.STALLED:
        return StackState.STALLED.value
    return _LABEL_BY_REASON.get(summary.reason, RECONCILING)
