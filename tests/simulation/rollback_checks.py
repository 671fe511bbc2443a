"""The invariants about rollbacks."""

from dataclasses import dataclass

from controllers.api.annotations import ROLLBACK
from controllers.api.reasons import Reason
from tests.simulation.condition_checks import cause_in
from tests.simulation.invariants import ROLLBACK_IS_APPROVED, ROLLBACK_LASTS, ROLLBACK_NEEDS_GIT
from tests.simulation.revisions import files_of, revision_of
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_TYPES_WITH_THE_PROGRAM = ("up", "plan", "preview")


@dataclass
class _Rollback:
    subject: str
    target: str
    undone: str
    """The head of the branch that the manager knew when it took the request in."""
    known_files: str | None
    """The files of the newest head that the Stack had run or planned by then, if it has paths."""
    has_ended: bool = False

    def outlasts(self, revision):
        """Tell whether the rollback has to stay when the branch is at that revision."""
        has_undone_files = files_of(revision) == files_of(self.undone) == self.known_files
        return revision in (self.undone, self.target) or has_undone_files


class RollbackChecks:
    def __init__(self, world, runs):
        self._world = world
        self._runs = runs
        self._rollbacks = {}
        """The last request that each Stack's status has taken in, by the Stack's key."""
        self._loaded = {}
        """The files of each Stack's last run or plan of a head, by the Stack's key."""
        self._started = set()
        """The key and the subject of each rollback whose first update has been announced."""
        self.first_updates = set()

    def target_of(self, stack):
        """Return the revision that a rollback keeps the Stack at, or None."""
        rollback = self._rollbacks.get(stack.key)
        return rollback.target if rollback and not rollback.has_ended else None

    def may_have_ended(self, stack):
        """Tell whether the branch has had a commit that the Stack's rollback need not outlast."""
        rollback = self._rollbacks[stack.key]
        offered = self._world.sources.offered_since(stack.spec, rollback.undone)
        return not all(map(rollback.outlasts, offered))

    def revisions_for(self, stack, head):
        """Return the revisions at which the Stack may settle while its source is at that head."""
        rollback = self._rollbacks.get(stack.key)
        if not (head and self.target_of(stack)):
            return [head]
        if rollback.outlasts(head):
            return [rollback.target]
        # If the undone commit was never loaded, the files of an earlier one stand in for its own.
        is_in_doubt = "paths" in stack.spec and files_of(rollback.undone) != rollback.known_files
        return [head, rollback.target] if is_in_doubt else [head]

    def stack_changed(self, before, stack):
        if before is None and stack.status.conditions is None:
            self._rollbacks.pop(stack.key, None)
            self._loaded.pop(stack.key, None)
            self._started = {each for each in self._started if each[0] != stack.key}

    def status_written(self, before, stack):
        subject = self._world.people.subject_in(stack, ROLLBACK)
        self._follow_request(stack, subject)
        is_refused = cause_in(stack.status).reason == Reason.ROLLBACK_REFUSED
        self._world.note(Situation.ROLLBACK_REFUSED, when=is_refused)
        run = stack.status.current_update
        if run is None or before.status.current_update or run.type not in _TYPES_WITH_THE_PROGRAM:
            return
        if subject:
            require("branch" in stack.spec, ROLLBACK_NEEDS_GIT, "%s started", run.name)
            self._check_revision(before, stack, subject)
        if not self.target_of(stack) and "paths" in stack.spec:
            self._loaded[stack.key] = files_of(revision_of(run.commit))

    def _follow_request(self, stack, subject):
        known = self._rollbacks.get(stack.key)
        shown = stack.status.rollback
        if not subject:
            self._world.note(Situation.ROLLBACK_ENDED_BY_PERSON, when=self.target_of(stack))
            if self.target_of(stack):  # The status has only the rollback's own files now.
                self._loaded.pop(stack.key, None)
            self._rollbacks.pop(stack.key, None)
        elif shown and shown.request == subject and not (known and known.subject == subject):
            undone = revision_of(shown.instead_of)
            was_head = undone in self._world.judge.polls.heads_since_edit(stack)
            require(was_head, ROLLBACK_LASTS, "it undoes %s, which is not the head", undone)
            target = revision_of(subject.partition(" ")[0])
            files = self._loaded.get(stack.key)
            self._rollbacks[stack.key] = _Rollback(subject, target, undone, files)
        elif shown and self.target_of(stack):
            has_moved = revision_of(shown.instead_of) != known.undone
            self._world.note(Situation.ROLLBACK_OUTLASTS_COMMIT, when=has_moved)

    def _check_revision(self, before, stack, subject):
        run = stack.status.current_update
        rollback = self._rollbacks.get(stack.key)
        is_known = rollback and rollback.subject == subject
        require(is_known, ROLLBACK_LASTS, "%s ignores the request", run.name)
        if rollback.has_ended:
            return
        revision = revision_of(run.commit)
        if revision != rollback.target:
            stays = rollback.outlasts(revision)
            require(not stays, ROLLBACK_LASTS, "%s has %s", run.name, revision)
            rollback.has_ended = True
            self._world.note(Situation.ROLLBACK_ENDED_BY_COMMIT)
        elif run.type == "up" and (stack.key, subject) not in self._started:
            self._check_first_update(before, run)
            self._started.add((stack.key, subject))
            self._world.note(Situation.ROLLBACK)
        else:
            self._world.note(Situation.ROLLBACK_RUNS_AGAIN, when=run.type == "up")

    def _check_first_update(self, before, run):
        plan = before.status.plan
        require(plan and plan.id == run.plan, ROLLBACK_IS_APPROVED, "%s has no plan", run.name)
        is_allowed = not self._runs[plan.run].steps or before.annotations.approved_plan == plan.id
        require(is_allowed, ROLLBACK_IS_APPROVED, "nobody has approved the plan of %s", run.name)
        self.first_updates.add(run.name)
