"""A model of people who approve plans, check for drift, cancel runs and settle lost creates."""

from collections import Counter


class People:
    def __init__(self, world):
        self.world, self.api = world, world.api
        self._approvals_left = Counter()
        self.reading, self.cancelled = set(), set()

    def order(self, stack, **orders):
        self.api.put("stacks", stack, annotations=stack.annotations._replace(**orders))

    def cancel(self, stack):
        self.cancelled.add(run := stack.status.current_update.name)
        self.order(stack, cancel_run=run, cancel_is_forced=self.world.history.seed % 2 == 0)

    def approve_next_plan(self, stack):
        self._approvals_left[stack.key] += 1
        self.notice(stack)

    def notice(self, stack):
        creates, last = stack.status.unfinished_creates, stack.status.last_update
        is_asked = creates and last and last.reason == "UnfinishedCreate"
        if (
            is_asked
            and stack.annotations.repeat_creates != creates.id
            and creates.id not in self.reading
        ):
            self.reading.add(creates.id)
            self.world.clock.start(self._let_repeat(stack, creates.id))
        plan = stack.status.plan
        is_waiting = plan and plan.needs_approval and stack.annotations.approved_plan != plan.id
        if is_waiting and self._approvals_left[stack.key] and stack.key not in self.reading:
            self._approvals_left[stack.key] -= 1
            self.reading.add(stack.key)
            self.world.clock.start(self._approve(stack.key, plan))

    def _let_repeat(self, seen, creates_id):
        """The person has looked only for the resources that the status listed."""
        yield 1
        self.reading.remove(creates_id)
        if stack := self.api.stacks.get(seen.key):
            self.world.judge.creates_seen[seen.key] = len(seen.status.pending_operations or ())
            self.order(stack, repeat_creates=creates_id)

    def _approve(self, key, plan):
        """Reading takes time, so the plan may be outdated when it is approved."""
        yield 1
        self.reading.remove(key)
        if stack := self.api.stacks.get(key):
            self.world.clock.say("someone approves %s", plan.id)
            self.world.judge.approved.add(self.world.judge.runs[plan.run].change)
            self.order(stack, approved_plan=plan.id)
