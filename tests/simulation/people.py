"""A model of people who approve plans, check for drift, cancel runs and settle lost creates."""

from collections import Counter

from controllers.api.annotations import APPROVED_PLAN, CANCEL_RUN, FORCE, REPEAT_CREATES

_READING_SECONDS = 1


class People:
    def __init__(self, world):
        self._world = world
        self._stacks = world.stacks
        self._approvals_left = Counter()
        self.reading = set()
        """What people are reading now, and will answer soon."""
        self.cancelled = set()

    def cancel(self, stack, is_forced):
        name = stack.status.current_update.name
        self.cancelled.add(name)
        self._stacks.annotate(stack, CANCEL_RUN, f"{name} {FORCE}" if is_forced else name)

    def approve_next_plan(self, stack):
        self._approvals_left[stack.key] += 1
        self.notice(stack)

    def notice(self, stack):
        """Start to read whatever the Stack's status asks a person to decide."""
        self._notice_unfinished_creates(stack)
        self._notice_plan(stack)

    def _notice_unfinished_creates(self, stack):
        creates = stack.status.unfinished_creates
        last = stack.status.last_update
        if not (creates and last and last.reason == "UnfinishedCreate"):
            return
        if stack.annotations.repeat_creates != creates.id and creates.id not in self.reading:
            self.reading.add(creates.id)
            self._world.clock.later(_READING_SECONDS, self._let_repeat, stack, creates.id)

    def _notice_plan(self, stack):
        plan = stack.status.plan
        is_waiting = plan and plan.needs_approval and stack.annotations.approved_plan != plan.id
        if is_waiting and self._approvals_left[stack.key] and stack.key not in self.reading:
            self._approvals_left[stack.key] -= 1
            self.reading.add(stack.key)
            self._world.clock.later(_READING_SECONDS, self._approve, stack)

    def _let_repeat(self, seen, creates_id):
        """Let updates go on. The person has looked only for what the status listed."""
        self.reading.remove(creates_id)
        if stack := self._stacks.by_key.get(seen.key):
            self._world.judge.creates_seen[seen.key] = len(seen.status.pending_operations or ())
            self._stacks.annotate(stack, REPEAT_CREATES, creates_id)

    def _approve(self, seen):
        """Approve the plan that was read, which may be outdated by now."""
        self.reading.remove(seen.key)
        if stack := self._stacks.by_key.get(seen.key):
            self._world.clock.say("someone approves %s", seen.status.plan.id)
            self._world.judge.plans.plan_approved(seen)
            self._stacks.annotate(stack, APPROVED_PLAN, seen.status.plan.id)
