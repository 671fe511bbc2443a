"""The checks' own account of which plans people have approved, and have not withdrawn.

An annotation may be replaced before any manager sees it. So an early approval, or its withdrawal,
lasts only if a status was written while its annotation was there.
"""

from typing import NamedTuple

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN


class _Request(NamedTuple):
    value: str
    """What the annotation said. Another value for the same plan is a new request."""
    is_withdrawn: bool = False


class ApprovalLedger:
    def __init__(self, world):
        self._people = world.people
        self._early = {}
        """The last request for each early approval, by the Stack's key and the plan's id."""
        self._last_used = {}
        """The last approved plan whose run has started, by the Stack's key."""
        self.used = set()
        """The id of every such plan. A person may approve one again, but it must not run again."""
        self.approved_runs = set()
        """The names of the runs that have started with an approval."""

    def of(self, stack):
        """Return the annotation's value for each approved plan of the Stack, by the plan's id."""
        approvals = self.early_of(stack)
        if plan_id := self.ordinary_of(stack):
            approvals[plan_id] = stack.annotation(APPROVED_PLAN)
        return approvals

    def early_of(self, stack):
        early = self._with_annotations(stack)
        return {plan_id: each.value for plan_id, each in early.items() if not each.is_withdrawn}

    def ordinary_of(self, stack):
        """Return the id in the annotation, unless that is an early approval."""
        plan_id, _, how = self._people.subject_in(stack, APPROVED_PLAN).partition(" ")
        return "" if how == "early" else plan_id

    def stack_changed(self, before, stack):
        if before is None and stack.status.conditions is None:
            self._early.pop(stack.key, None)

    def status_written(self, before, stack):
        """Take the annotations in. The other checks must have seen the write before this."""
        self._early[stack.key] = self._with_annotations(stack)
        run = stack.status.current_update
        if run and not before.status.current_update and run.plan in self.of(stack):
            self._last_used[stack.key] = run.plan
            self.used.add(run.plan)
            self.approved_runs.add(run.name)

    def _with_annotations(self, stack):
        plan_id, _, how = self._people.subject_in(stack, APPROVED_PLAN).partition(" ")
        if not plan_id:
            return {}
        early = dict(self._early.get(stack.key, ()))
        value = stack.annotation(APPROVED_PLAN)
        if how == "early" and all(each.value != value for each in early.values()):
            early[plan_id] = _Request(value)
        rejected = self._people.subject_in(stack, REJECTED_PLAN)
        if rejected in early:
            early[rejected] = early[rejected]._replace(is_withdrawn=True)
        early.pop(self._last_used.get(stack.key), None)
        return early
