"""The invariants about rollbacks.

The checks keep their own account of each Stack's rollbacks, and every status has to agree with it.
"""

from dataclasses import dataclass

from controllers.api.annotations import ROLLBACK
from controllers.api.reasons import Reason
from tests.simulation.condition_checks import cause_in
from tests.simulation.invariants import (
    PROPOSAL_IS_HARMLESS,
    REQUEST_COUNTS_ONCE,
    ROLLBACK_ENDS,
    ROLLBACK_IS_APPROVED,
    ROLLBACK_LASTS,
    ROLLBACK_NEEDS_GIT,
)
from tests.simulation.revisions import files_of, revision_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_TYPES_WITH_THE_PROGRAM = ("up", "plan", "preview")


@dataclass
class _Rollback:
    subject: str
    target: str
    undone: str
    """The head of the branch that it takes the place of."""
    known_files: str | None
    """The files of the newest head that the Stack had run or planned by then, if it has paths."""
    pushes_before: int
    has_failed: bool = False

    def outlasts(self, revision):
        """Tell whether the rollback has to stay when the branch is at that revision."""
        has_undone_files = files_of(revision) == files_of(self.undone) == self.known_files
        return revision == self.undone or has_undone_files


@dataclass
class _Account:
    request: str = ""
    """The last request that the Stack's status has taken in."""
    proposal: _Rollback | None = None
    in_effect: _Rollback | None = None
    loaded_files: str | None = None
    """The files of the Stack's last run or plan of a head."""

    @property
    def rollbacks(self):
        return [each for each in (self.proposal, self.in_effect) if each]


class RollbackChecks:
    def __init__(self, world):
        self._world = world
        self._accounts = {}
        """By the Stack's key."""
        self.first_updates = set()

    def revision_for(self, stack, head):
        """Return the revision at which the Stack has to settle while its source is at that head."""
        rollbacks = self._accounts[stack.key].rollbacks if head else []
        return next((each.target for each in rollbacks if each.outlasts(head)), head)

    def is_only_proposed(self, stack, plan):
        """Tell whether the plan is that of a rollback which is not in effect."""
        in_effect = self._accounts[stack.key].in_effect
        return bool(plan.rollback) and not (in_effect and in_effect.subject == plan.rollback)

    def is_up_to_date(self, stack):
        """Tell whether the request is taken in, and no rollback is left that should have ended."""
        account = self._accounts[stack.key]
        head = self._world.sources.latest_for(stack.spec)
        is_taken_in = account.request == self._world.people.subject_in(stack, ROLLBACK)
        # While a proposal stands, the head is not loaded. So an earlier rollback cannot end yet.
        return is_taken_in and all(each.undone == head for each in account.rollbacks[:1])

    def is_refusal_true(self, stack):
        account = self._accounts[stack.key]
        if "branch" not in stack.spec:
            subject = self._world.people.subject_in(stack, ROLLBACK)
            return account.rollbacks or (subject != account.request and _names_commit(subject))
        has_failed = account.proposal and account.proposal.has_failed
        return has_failed and (stack.spec.get("suspend") or self.is_up_to_date(stack))

    def stack_changed(self, before, stack):
        if before is None and stack.status.conditions is None:
            self._accounts[stack.key] = _Account()

    def plan_rejected(self, stack, plan):
        account = self._accounts[stack.key]
        if account.proposal and account.proposal.subject == plan.rollback:
            self._drop_proposal(account)
            self._world.note(Situation.PROPOSAL_REJECTED)

    def status_written(self, before, stack):
        account = self._accounts[stack.key]
        status = stack.status
        run = None if before.status.current_update else status.current_update
        self._follow_request(account, stack)
        if run and run.type == "up" and self.is_only_proposed(stack, run):
            self._start_proposal(account, before, run)
        account.proposal = self._followed(account.proposal, status.proposed_rollback, stack)
        account.in_effect = self._followed(account.in_effect, status.rollback, stack)
        self._check_failure(account, before, stack)
        if run and run.type in _TYPES_WITH_THE_PROGRAM:
            self._check_run(account, stack, run)
        is_refused = cause_in(status).reason == Reason.ROLLBACK_REFUSED
        self._world.note(Situation.ROLLBACK_REFUSED, when=is_refused and "branch" not in stack.spec)

    def _follow_request(self, account, stack):
        subject = self._world.people.subject_in(stack, ROLLBACK)
        taken_in = stack.status.last_rollback_request or ""
        if taken_in == account.request:
            return
        require(taken_in == subject, REQUEST_COUNTS_ONCE, "nobody asks for %r", taken_in)
        account.request = subject
        in_effect = account.in_effect
        if not subject:
            self._world.note(Situation.PROPOSAL_WITHDRAWN, when=account.proposal)
            self._world.note(Situation.ROLLBACK_OUTLASTS_ANNOTATION, when=in_effect)
            self._drop_proposal(account)
        elif not _names_commit(subject):
            self._world.note(Situation.ROLLBACK_ENDED_BY_PERSON, when=in_effect)
            account.in_effect = None
            self._drop_proposal(account)
        elif in_effect and in_effect.subject == subject:
            self._drop_proposal(account)
        else:
            account.proposal = self._new_proposal(account, stack, subject)
            self._world.note(Situation.PROPOSAL_BESIDE_ROLLBACK, when=in_effect)

    def _drop_proposal(self, account):
        account.proposal = None
        if not account.in_effect:  # A rollback's plan may have replaced all that had those files.
            account.loaded_files = None

    def _new_proposal(self, account, stack, subject):
        shown = stack.status.proposed_rollback
        require(shown, ROLLBACK_LASTS, "%r is not proposed", subject)
        undone = revision_of(shown.instead_of)
        polls = self._world.judge.polls
        is_fresh = undone in polls.heads_since_edit(stack)
        require(is_fresh, REQUEST_COUNTS_ONCE, "it undoes %s, which is not the head", undone)
        return _Rollback(
            subject=subject,
            target=revision_of(subject.partition(" ")[0]),
            undone=undone,
            known_files=account.loaded_files,
            pushes_before=polls.pushes_before_edit(stack),
        )

    def _start_proposal(self, account, before, run):
        require(account.proposal, REQUEST_COUNTS_ONCE, "nobody proposes %s", run.name)
        plan = before.status.plan
        require(plan and plan.id == run.plan, ROLLBACK_IS_APPROVED, "%s has no plan", run.name)
        is_allowed = plan.id in self._world.judge.approvals.of(before)
        require(is_allowed, ROLLBACK_IS_APPROVED, "nobody has approved the plan of %s", run.name)
        self.first_updates.add(run.name)
        account.in_effect = account.proposal
        account.proposal = None
        self._world.note(Situation.ROLLBACK)

    def _followed(self, rollback, shown, stack):
        """Compare the status with the account. Return the rollback, unless a commit ended it."""
        if shown:
            is_known = rollback and rollback.subject == shown.request
            require(is_known, ROLLBACK_ENDS, "the status has %r", shown.request)
            self._check_passed_over(rollback, revision_of(shown.instead_of), stack)
            return rollback
        if rollback:
            heads = self._heads_since(rollback, stack)
            has_moved = not all(map(rollback.outlasts, heads))
            require(has_moved, ROLLBACK_LASTS, "%r is gone", rollback.subject)
            self._world.note(Situation.ROLLBACK_ENDED_BY_COMMIT)
            self._world.note(Situation.ROLLBACK_ENDED_BY_TARGET, when=heads[-1] == rollback.target)
        return None

    def _heads_since(self, rollback, stack):
        past_heads = self._world.git_host.past_heads[rollback.pushes_before :]
        heads = [each.get(stack.spec.get("branch")) for each in past_heads]
        return [head for head in heads if head]

    def _check_passed_over(self, rollback, head, stack):
        if head == rollback.undone:
            return
        # If the undone commit was never loaded, the files of an earlier one stand in for its own.
        is_in_doubt = files_of(rollback.undone) != rollback.known_files
        may_stay = "paths" in stack.spec and (is_in_doubt or rollback.outlasts(head))
        require(may_stay, ROLLBACK_ENDS, "%r outlasts %s", rollback.subject, head)
        rollback.undone = head
        rollback.known_files = files_of(head)
        self._world.note(Situation.ROLLBACK_OUTLASTS_COMMIT)

    def _check_failure(self, account, before, stack):
        status = stack.status
        last = status.last_update
        if status.history != before.status.history and status.history[0].type == "plan":
            is_harmless = not self.is_only_proposed(stack, last)
            require(is_harmless, PROPOSAL_IS_HARMLESS, "%s is the last update", last.name)
        if account.proposal and status.proposed_rollback.error:
            account.proposal.has_failed = True
            self._world.note(Situation.PROPOSAL_FAILED)

    def _check_run(self, account, stack, run):
        subject = self._world.people.subject_in(stack, ROLLBACK)
        if "branch" not in stack.spec:
            is_asked = account.rollbacks or subject != account.request
            require(not is_asked, ROLLBACK_NEEDS_GIT, "%s started", run.name)
        require(subject == account.request, ROLLBACK_LASTS, "%s ignores the request", run.name)
        revision = revision_of(run.commit)
        if not account.rollbacks:
            require(not run.rollback, ROLLBACK_ENDS, "%s rolls back", run.name)
            account.loaded_files = files_of(revision) if "paths" in stack.spec else None
            return
        rollback = account.rollbacks[0]
        is_kept = (run.rollback, revision) == (rollback.subject, rollback.target)
        require(is_kept, ROLLBACK_LASTS, "%s has %s", run.name, revision)
        require(not rollback.has_failed, PROPOSAL_IS_HARMLESS, "%s tries it again", run.name)
        is_later_update = run.type == "up" and run.name not in self.first_updates
        self._world.note(Situation.ROLLBACK_RUNS_AGAIN, when=is_later_update)


def _names_commit(subject):
    return bool(subject) and not subject.startswith("end ")
