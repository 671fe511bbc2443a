"""A model of `agent/engine/plans/planner.py`, and of how Pulumi holds an update to a plan."""

import hashlib
from typing import NamedTuple

from agent.diffs import needs_approval
from agent.errors import OutsidePlan, PolicyViolated, Unplannable
from tests.simulation.revisions import violates_policy
from tests.simulation.steps import DESTRUCTIVE

_FRESH_SECONDS = 300


class SavedPlan(NamedTuple):
    id: str
    basis: tuple
    steps: list
    is_read: bool
    """A person has to read the plan, so it binds its values too."""
    expires_at: float

    def refusal_of(self, step):
        planned = next((each for each in self.steps if each.outline == step.outline), None)
        if planned is None:
            return OutsidePlan(f"{step.op} of {step.urn} is not allowed by the plan")
        if self.is_read and planned.value != step.value:
            return OutsidePlan(f"{step.urn} violates plan: value changed after the plan was made")
        return None


class ModelPlanner:
    def __init__(self, world):
        self._clock = world.clock
        self._pulumi = world.pulumi
        self._last = None
        self._last_held_run = None

    def prepare(self, run, request):
        """Give the run its steps. Raise the error of a run that ends before Pulumi takes any."""
        if request.plan_id:
            self._carry_out(run, request)
        elif request.plan_salt:
            plan = self._make(run, request, request.expected_id)
            run.plan_id = plan.id
            run.steps = plan.steps
        elif run.writes:
            run.steps = self._pulumi.steps_for(run, is_preview=False)
        else:
            run.steps = self._preview(run)

    def _carry_out(self, run, request):
        plan = self._last
        is_same = plan and (plan.id, plan.basis) == (request.plan_id, _basis(run, request))
        if not (is_same and self._clock.now < plan.expires_at):
            plan = self._make(run, request, request.plan_id)
        if plan.id != request.plan_id:
            raise OutsidePlan(f"the plan {request.plan_id} no longer holds")
        self._last = None
        self._last_held_run = run
        for step in self._pulumi.steps_for(run, is_preview=False):
            # With Never, the id is checked, but Pulumi gets no plan.
            run.refusal = None if request.approval == "Never" else plan.refusal_of(step)
            if run.refusal:
                break
            run.steps.append(step)

    def _make(self, run, request, expected_id):
        self._last = None
        basis = _basis(run, request)
        steps = self._preview(run)
        destructive = sum(step.op in DESTRUCTIVE for step in steps)
        is_read = needs_approval(request.approval, steps=len(steps), destructive_steps=destructive)
        is_known = _id_of(basis, steps, is_read) == expected_id
        is_doubted = self._has_left_plan() and request.approval != "Never"
        if (is_read or is_doubted) and not is_known:
            steps = _common_steps(steps, self._preview(run))
        self._last = SavedPlan(
            id=_id_of(basis, steps, is_read),
            basis=basis,
            steps=steps,
            is_read=is_read,
            expires_at=self._clock.now + _FRESH_SECONDS,
        )
        return self._last

    def _has_left_plan(self):
        return self._last_held_run and isinstance(self._last_held_run.error, OutsidePlan)

    def _preview(self, run):
        if run.has_policies and violates_policy(run.revision):
            raise PolicyViolated("a mandatory policy refuses the resource")
        return self._pulumi.steps_for(run, is_preview=True)


def _common_steps(earlier, later):
    """Return the steps of two previews, without the values that differ between them."""
    if [step.outline for step in earlier] != [step.outline for step in later]:
        raise Unplannable("the program gives other steps in each preview")
    return [step.without_stamp() for step in later]


def _basis(run, request):
    return request.plan_salt, run.target, run.state_before


def _id_of(basis, steps, is_read):
    bound = steps if is_read else [step.outline for step in steps]
    return hashlib.sha256(repr((basis, bound)).encode()).hexdigest()[:16]
