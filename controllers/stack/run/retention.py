"""Chooses the run records to delete, from their metadata alone. This is pure."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from controllers.api import stack_run
from controllers.api.stack import FAILED
from controllers.stack.rules.kinds import kind_named
from kube.objects import Json, epoch_of

_KEPT_BESIDE_CHANGES = {"runs without changes": 10, "plans": 3, "checks": 3}
_FINISHED_PREVIEWS_KEPT = 10


class Retention(NamedTuple):
    runs_kept: int
    """How many records a Stack keeps of the runs that have changed something."""
    destroy_record_seconds: float

    def outdated(self, records: list[Json], approved: Collection[str] = ()) -> Iterator[Json]:
        """Yield those of one Stack's records that newer ones have pushed out.

        A record is pushed out only by its own group. Nothing pushes out the last failure or list
        of resources. An approved plan stays while its approval, or the record of its run, does.
        """
        limits = _KEPT_BESIDE_CHANGES | {"changes": self.runs_kept}
        approved_plans = set(approved)
        seen = Counter[str]()
        for metadata in sorted(records, key=_version_of, reverse=True):
            labels = metadata["labels"]
            group = _group_of(labels)
            marks = _marks_of(labels, approved_plans)
            seen.update([group, *marks])
            if seen[group] > limits[group] and all(seen[mark] > 1 for mark in marks):
                yield metadata
            elif stack_run.APPROVED_PLAN_ID in labels:
                approved_plans.add(labels[stack_run.APPROVED_PLAN_ID])

    def expired(self, records: list[Json], stack_uids: Collection[str], now: float) -> list[Json]:
        """Return those of the records without an owner that are too old, and have no Stack."""
        return [
            metadata
            for metadata in records
            if metadata["labels"].get(stack_run.STACK_UID) not in stack_uids
            and epoch_of(metadata["creationTimestamp"]) + self.destroy_record_seconds <= now
        ]


def outdated_previews(
    records: list[Json], preview_uids: Collection[str], approved: Collection[str]
) -> Iterator[Json]:
    """Yield those of one Stack's records of previews that nobody needs.

    The newest record of each StackPreview and of each approved plan stays. So do the last few
    without a pull request, since `flumi preview` deletes its object before anyone can approve.
    """
    seen = Counter[str]()
    limits = dict.fromkeys((*preview_uids, *approved), 1) | {"finished": _FINISHED_PREVIEWS_KEPT}
    for metadata in sorted(records, key=_version_of, reverse=True):
        labels = metadata["labels"]
        marks = [labels[stack_run.PREVIEW_UID], labels.get(stack_run.PLAN_ID)]
        if stack_run.PULL_REQUEST not in labels:
            marks.append("finished")
        seen.update(marks)
        if all(seen[mark] > limits.get(mark, 0) for mark in marks):
            yield metadata


def _version_of(metadata: Json) -> int:
    return int(metadata["resourceVersion"])


def _group_of(labels: Json) -> str:
    kind = kind_named(labels.get(stack_run.RUN_TYPE))
    if kind.is_background:
        return "checks"
    if kind.plan_of:
        return "plans"
    return "runs without changes" if stack_run.CHANGED_NOTHING in labels else "changes"


def _marks_of(labels: Json, approved_plans: Collection[str]) -> list[str]:
    """Return what makes the record special. The newest record with each mark is kept."""
    marks = ["resources"] if stack_run.LISTS_RESOURCES in labels else []
    if labels.get(stack_run.RUN_STATE) == FAILED:
        marks.append("failed check" if _group_of(labels) == "checks" else "failure")
    if labels.get(stack_run.PLAN_ID) in approved_plans:
        marks.append(f"plan {labels[stack_run.PLAN_ID]}")
    return marks
