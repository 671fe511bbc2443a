"""What a program does to a stack's state, and how much of that a preview can see."""

from typing import NamedTuple

from tests.simulation.revisions import files_of, inner_ops_of, replaces_resource

DESTRUCTIVE = ("replace", "delete")
MAIN_RESOURCE = "main"


class Step(NamedTuple):
    op: str
    urn: str
    value: int | None = None
    """The value that the program has read from outside its inputs."""
    stamp: int | None = None
    """A volatile value. It is new each time the program runs."""

    @property
    def outline(self):
        return self.op, self.urn

    def without_stamp(self):
        return self._replace(stamp=None)


def steps_of(run, state, outside_value, fresh_number, is_preview):
    """Return the steps of one execution of the program. Each execution has a fresh number."""
    revision = run.revision
    if run.kind == "preview_refresh":
        return [Step("update", MAIN_RESOURCE)] if state.deployed and state.has_drifted else []
    if run.kind.endswith("destroy") or revision.endswith("empty"):
        return [Step("delete", MAIN_RESOURCE)] if state.deployed else []
    steps = []
    stamp = fresh_number if revision.endswith("volatile") else None
    has_new_value = stamp or state.outside_value != outside_value
    if op := _main_op(run, state, has_new_value):
        steps.append(Step(op, MAIN_RESOURCE, outside_value, stamp))
    if revision.endswith("random"):
        steps.append(Step("create", f"random {fresh_number}"))
    if revision.endswith("unseen") and not is_preview:
        steps.append(Step("create", "unseen"))
    return steps + _inner_steps(revision, state, outside_value, is_preview)


def _main_op(run, state, has_new_value):
    if not state.deployed:
        return "create"
    if state.deployed != files_of(run.revision):
        return "replace" if replaces_resource(run.revision) else "update"
    corrects_drift = run.refreshes and state.has_drifted
    return "update" if has_new_value or corrects_drift else None


def _inner_steps(revision, state, outside_value, is_preview):
    """Return the steps inside `apply`. A preview sees one only once all before it are done."""
    ops = enumerate(inner_ops_of(revision))
    steps = [Step(op, f"inner {depth}", outside_value) for depth, op in ops]
    if state.deployed != files_of(revision):
        return [] if is_preview else steps
    left = [step for step in steps if step.urn not in state.resources]
    return left[:1] if is_preview else left
