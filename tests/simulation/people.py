"""A model of people who decide about plans, roll back, cancel runs and settle lost creates."""

from collections import Counter
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

from controllers.api.annotations import (
    APPROVED_PLAN,
    CANCEL_RUN,
    FORCE,
    REJECTED_PLAN,
    REPEAT_CREATES,
    ROLLBACK,
)
from fileserver.programs import REQUESTED_AT
from tests.simulation.admission import FalseName
from tests.simulation.revisions import commit_of
from tests.simulation.situations import Situation

_READING_SECONDS = 1
_USERS = ("alice", "bob", "", "carol")
"""They take turns. One of them gives no name."""


class Request(NamedTuple):
    subject: str
    name: str = ""
    comment: str = ""

    def __str__(self):
        return f"{self.subject} by {self.name}\n{self.comment}" if self.name else self.subject


class People:
    def __init__(self, world):
        self._world = world
        self._stacks = world.stacks
        self._approvals_left = Counter()
        self.reading = set()
        """What people are reading now, and will answer soon."""
        self.cancelled = set()
        self.ever_approved = set()
        """The id of each plan that has been approved, early or not."""
        self.requests = {"": Request("")}
        """Each approval, rejection and rollback, by the value of its annotation."""
        self.signs_falsely = False
        """Whoever makes the next request tries another's name."""
        self._users = cycle(_USERS if world.history.theme else [""])
        self._former_rollbacks = {}
        self._approved_early = {}

    def subject_in(self, stack, annotation):
        return self.requests[stack.annotation(annotation)].subject

    def approve(self, seen, overrides=False):
        """Approve the plan that was read, which may be outdated by now."""
        if stack := self._stacks.by_key.get(seen.key):
            plan_id = seen.status.plan.id
            self._world.judge.plans.plan_approved(seen)
            self.ever_approved.add(plan_id)
            self._sign(stack, APPROVED_PLAN, f"{plan_id} override" if overrides else plan_id)

    def approve_early(self, stack, plan_id):
        """Approve a preview's plan, without the commands' checks that it is current."""
        self.ever_approved.add(plan_id)
        self._approved_early[stack.key] = plan_id
        self._sign(stack, APPROVED_PLAN, f"{plan_id} early")

    def withdraw_early_approval(self, stack, otherwise):
        """Reject the plan that was last approved early, or else the other one."""
        self._sign(stack, REJECTED_PLAN, self._approved_early.get(stack.key, otherwise))

    def reject(self, stack):
        self._sign(stack, REJECTED_PLAN, stack.status.plan.id)

    def roll_back(self, stack, number):
        """Ask for the revision that was published before the latest one."""
        if revision := self._world.sources.earlier:
            self._former_rollbacks[stack.key] = self.subject_in(stack, ROLLBACK)
            self._sign(stack, ROLLBACK, f"{commit_of(revision)} {number}")

    def put_back_rollback(self, stack):
        """Withdraw the last request for a rollback, and restore the one that it has replaced."""
        if subject := self._former_rollbacks.pop(stack.key, ""):
            self._sign(stack, ROLLBACK, subject)

    def end_rollback(self, stack):
        self._sign(stack, ROLLBACK, f"end {self._world.api.new_id('request')}")

    def request_poll(self, stack):
        self._stacks.annotate(stack, REQUESTED_AT, stack.annotations.poll_request + "!")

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
        is_open = plan and plan.needs_approval
        is_waiting = is_open and plan.id not in self._world.judge.approvals.of(stack)
        if is_waiting and self._approvals_left[stack.key] and stack.key not in self.reading:
            self._approvals_left[stack.key] -= 1
            self.reading.add(stack.key)
            self._world.clock.later(_READING_SECONDS, self._end_reading, stack)

    def _let_repeat(self, seen, creates_id):
        """Let updates go on. The person has looked only for what the status listed."""
        self.reading.remove(creates_id)
        if stack := self._stacks.by_key.get(seen.key):
            self._world.judge.creates_seen[seen.key] = len(seen.status.pending_operations or ())
            self._stacks.annotate(stack, REPEAT_CREATES, creates_id)

    def _end_reading(self, seen):
        self.reading.remove(seen.key)
        self.approve(seen)

    def _sign(self, stack, annotation, subject):
        """Write the request. A user whose false name is refused gives the true one."""
        user = next(self._users)
        request = Request(subject, user, self._world.api.new_id("comment") if user else "")
        if user and self.signs_falsely:
            self.signs_falsely = False
            with suppress(FalseName):
                forged = request._replace(name="the boss")
                self._world.policy.admit(stack.obj, {annotation: str(forged)}, user)
                request = forged
                self._world.note(Situation.FALSE_NAME)
        self.requests[str(request)] = request
        self._world.clock.say("someone sets %s to %r", annotation, str(request))
        self._stacks.annotate(stack, annotation, str(request))
