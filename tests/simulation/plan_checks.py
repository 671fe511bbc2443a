"""The invariants about approvals, adoption and policies."""

from typing import NamedTuple

from controllers.api.plans import Plan
from tests.simulation.invariants import (
    ADOPTED_WITH_CARE,
    APPROVAL_HOLDS,
    APPROVED,
    CHECKED_AGAIN,
    NO_NEEDLESS_WAIT,
    NO_UNASKED_RETURN,
    POLICY_FIRST,
    ROLLBACK_IS_APPROVED,
)
from tests.simulation.revisions import selected_files, violates_policy
from tests.simulation.steps import DESTRUCTIVE
from tests.simulation.violation import require

_GATED_OPS = {"Destructive": DESTRUCTIVE, "Always": (*DESTRUCTIVE, "create", "update")}


class Change(NamedTuple):
    """What a person agrees to. No volatile value is a part of it."""

    circumstances: tuple
    steps: frozenset

    def includes(self, other):
        return self.circumstances == other.circumstances and self.steps >= other.steps


class Approval(NamedTuple):
    plan: Plan
    change: Change
    rule: str
    decisions: tuple
    """How many plans had been approved and rejected before it."""


def change_of(stacks, run, generation):
    """Return what the run does with that generation's spec. A destroy's source does not count."""
    spec = stacks.specs[run.stack_uid, generation]
    files = None if run.kind.endswith("destroy") else selected_files(spec, run.revision)
    steps = frozenset(step.without_stamp() for step in run.steps)
    return Change((stacks.wish_at(run.stack_uid, generation), files, run.state_before), steps)


def decisions_in(stack):
    return stack.status.approvals_used, stack.status.plans_rejected


def is_gated(steps, rule):
    return any(step.op in _GATED_OPS.get(rule, ()) for step in steps)


def rule_of(stack, run):
    """Return which plans wait for that run or plan. Other checks show that the status is right."""
    if _is_proposed(stack, run) or _may_undo_rejection(stack, run):
        return "Always"
    rule = stack.spec.get("approval", "Never")
    is_guarded = stack.status.adopting and not stack.annotations.adopt_anyway
    return "Destructive" if rule == "Never" and is_guarded else rule


def has_to_wait(stack, plan, steps):
    return _is_proposed(stack, plan) or is_gated(steps, rule_of(stack, plan))


def _is_proposed(stack, run):
    proposal = stack.status.proposed_rollback
    return proposal and proposal.request == run.rollback


def _may_undo_rejection(stack, run):
    rejection = stack.status.rejection
    if not (rejection and rejection.holds_next_plan):
        return False
    is_upheld = stack.annotations.rejection.subject
    is_same_kind = stack.is_deleted == (rejection.plan.type == "destroy")
    return is_upheld and is_same_kind and run.rollback in (None, rejection.plan.rollback)


class PlanChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._unused = []
        """The changes that people have approved, and that no run has begun."""
        self._last_approval = {}
        self._rule_of_plan = {}
        self._made_after_approval = set()
        self._adopters = set()
        """The Stacks that have met the CLI's resources, and have not succeeded since."""

    def plan_approved(self, seen):
        """Note that a person approves the plan that the Stack had when they saw it."""
        plan = seen.status.plan
        change = self._change_of(self._runs[plan.run])
        if plan.needs_approval:
            self._unused.append(change)
        approval = Approval(plan, change, self._rule_of_plan[plan.run], decisions_in(seen))
        self._last_approval[seen.key] = approval

    def plan_made(self, stack):
        """Check that a plan waits for a cause, and keeps an approved id until that has served."""
        plan = stack.status.plan
        if plan.needs_approval and plan.run not in self._rule_of_plan:
            is_needed = has_to_wait(stack, plan, self._runs[plan.run].steps)
            require(is_needed, NO_NEEDLESS_WAIT, "%s waits", plan.run)
        is_approved = plan.id in self._world.judge.approvals.of(stack)
        if is_approved and plan.run not in self._rule_of_plan:
            self._made_after_approval.add(plan.run)
        announcer = self._runs[plan.run].announcer
        rule = self._rule_of_plan.setdefault(plan.run, rule_of(announcer, plan))
        approval = self._last_approval.get(stack.key)
        if approval is None or plan.type != "up":
            return
        is_same = (
            approval.change == self._change_of(self._runs[plan.run])
            and approval.rule == rule
            and approval.plan.generation == plan.generation
            and approval.plan.outputs_digest == plan.outputs_digest
            and approval.decisions == decisions_in(stack)
            and not self._world.judge.rejections.is_rejected(approval.plan)
        )
        if is_same:
            require(plan.id == approval.plan.id, APPROVAL_HOLDS, "%s has a new id", plan.run)

    def run_announced(self, before, run):
        if run.plan in self._world.judge.approvals.of(before):
            is_made_again = before.status.plan.run in self._made_after_approval
            require(is_made_again, CHECKED_AGAIN, "%s follows an older plan", run.name)

    def run_asked_for(self, run, plan_id):
        """Check the id that the agent is told to compare before the run."""
        followed = run.announcer.status.current_update.plan
        if run.name in self._world.judge.approvals.approved_runs:
            require(plan_id == followed, CHECKED_AGAIN, "%s has the id %r", run.name, plan_id)

    def change_begun(self, run, stack):
        if run.kind == "up" and stack.spec.get("policyPacks"):
            require(not violates_policy(run.revision), POLICY_FIRST, "%s began", run.name)
        state = self._world.pulumi.stacks[run.target]
        if state.is_from_cli and not state.owner:
            self._adopters.add(stack.uid)
        is_guarded = stack.uid in self._adopters and not stack.annotations.adopt_anyway
        if run.steps and run.name in self._world.judge.rollbacks.first_updates:
            self._use_approval(run, ROLLBACK_IS_APPROVED)
        elif run.steps and run.name in self._world.judge.rejections.held_runs:
            self._use_approval(run, NO_UNASKED_RETURN)
        elif is_gated(run.steps, stack.spec.get("approval")):
            self._use_approval(run, APPROVED)
        elif is_guarded and run.kind == "up" and is_gated(run.steps, "Destructive"):
            self._use_approval(run, ADOPTED_WITH_CARE)

    def update_succeeded(self, run):
        self._adopters.discard(run.stack_uid)

    def _use_approval(self, run, invariant):
        early_approvals = self._world.judge.early_approvals
        if early_approvals.is_its_only_right(run):
            early_approvals.use(run)
            return
        change = self._change_of(run)
        approved = next((each for each in self._unused if each.includes(change)), None)
        require(approved, invariant, "%s does %s", run.name, run.steps)
        self._unused.remove(approved)

    def _change_of(self, run):
        return change_of(self._world.stacks, run, run.generation)
