"""Finds the objects, processes and files that should be gone."""

from collections import Counter

from tests.support.cluster import condition
from tests.support.previews import preview_pods, previews_of
from tests.support.projects import locks

RUNS_KEPT = 3
# docs/stacks/runs.md lists the groups. Each kept run also keeps the plan that was approved for it.
_OWN_RECORDS_ALLOWED = 2 * (RUNS_KEPT + 10) + 3 + 3
# The manager prunes from a cached list, which may lack the newest record.
_PREVIEW_RECORDS_ALLOWED = 10 + 1


def left_at_rest(stacks):
    """Yield what is too much while the Stacks exist, and nothing runs."""
    yield from (f"StackPreview {_name(each)} is left" for each in previews_of(stacks))
    yield from (f"the preview's pod {_name(pod)} is left" for pod in preview_pods(stacks))
    budgets = f"/apis/policy/v1/namespaces/{stacks.namespace.name}/poddisruptionbudgets"
    for budget in stacks.cluster.call("GET", budgets)["items"]:
        if not any(_name(pod) == _owner(budget) for pod in _pods(stacks)):
            yield f"PodDisruptionBudget {_name(budget)} is left"
    records = _list(stacks, "stackruns")
    groups = Counter((each["record"]["stack"], "previewed" in each["record"]) for each in records)
    for (stack, of_previews), count in groups.items():
        if count > (_PREVIEW_RECORDS_ALLOWED if of_previews else _OWN_RECORDS_ALLOWED):
            yield f"Stack {stack} has {count} records of {'previews' if of_previews else 'runs'}"
    for name in set(map(_name, _list(stacks, "stackdiffs"))) - set(map(_name, records)):
        yield f"StackDiff {name} is left without its record"


def left_after_deletion(stacks):
    """Yield what remains of the deleted Stacks. Only the records of their destroys may."""
    yield from left_at_rest(stacks)
    for stack in _list(stacks, "stacks"):
        yield f"Stack {_name(stack)} is left: {condition(stack, 'Ready')['message']}"
    for run in _list(stacks, "stackruns"):
        if run["record"]["type"] not in ("destroy", "plan-destroy"):
            yield f"StackRun {_name(run)} is left"
    yield from (f"pod {_name(pod)} is left" for pod in _pods(stacks))
    yield from (f"{process} is left" for process in stacks.pod_processes())
    yield from (f"{path} is left" for path in [*stacks.folder.glob("files/*"), *locks(stacks.env)])


def _list(stacks, plural):
    return stacks.cluster.call("GET", stacks.path.replace("/stacks", f"/{plural}"))["items"]


def _pods(stacks):
    return stacks.cluster.call("GET", f"{stacks.namespace.core}/pods")["items"]


def _name(obj):
    return obj["metadata"]["name"]


def _owner(obj):
    return next((owner["name"] for owner in obj["metadata"].get("ownerReferences", ())), None)
