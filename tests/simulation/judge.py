"""Checks the invariants about runs, ownership and deletion, each in the step that could break it.

The models tell the Judge what happens, and it passes that on to the other checks.
"""

from controllers.api.reasons import EventReason
from tests.simulation import invariants
from tests.simulation.api_server import owner_of, uid_of
from tests.simulation.approvals import ApprovalLedger
from tests.simulation.condition_checks import cause_in, check_conditions, check_state
from tests.simulation.diff_checks import DiffChecks, check_has_no_diff
from tests.simulation.early_approval_checks import EarlyApprovalChecks
from tests.simulation.input_checks import InputChecks
from tests.simulation.invariants import (
    ASKED_FOR,
    IDENTITY_FIRST,
    NO_OVERLAP,
    RECORDED_ONCE,
    USERS_PROJECT,
)
from tests.simulation.node import has_ended
from tests.simulation.plan_checks import PlanChecks
from tests.simulation.poll_checks import PollChecks
from tests.simulation.preview_checks import PreviewChecks
from tests.simulation.preview_pod_checks import PreviewPodChecks
from tests.simulation.preview_record_checks import PreviewRecordChecks
from tests.simulation.previews import is_preview_pod
from tests.simulation.record_checks import RecordChecks
from tests.simulation.refresh_checks import RefreshChecks
from tests.simulation.rejection_checks import RejectionChecks
from tests.simulation.revisions import is_whole
from tests.simulation.rollback_checks import RollbackChecks
from tests.simulation.round_checks import RoundChecks
from tests.simulation.signature_checks import SignatureChecks
from tests.simulation.violation import require
from tests.simulation.window_checks import WindowChecks


class Judge:
    def __init__(self, world):
        self._world = world
        self._stacks = world.stacks
        self.runs = {}
        self.approvals = ApprovalLedger(world)
        self.inputs = InputChecks(world, self.runs)
        self.records = RecordChecks(world)
        self.polls = PollChecks(world)
        self.plans = PlanChecks(world, self.runs)
        self.signatures = SignatureChecks(world)
        self.rejections = RejectionChecks(world, self.runs)
        self.rollbacks = RollbackChecks(world)
        self.windows = WindowChecks(world)
        self.refreshes = RefreshChecks(world)
        self.rounds = RoundChecks(world, self.runs)
        self.diffs = DiffChecks(world, self.runs)
        self.previews = PreviewChecks(world)
        self.preview_pods = PreviewPodChecks(world)
        self.preview_records = PreviewRecordChecks(world)
        self.early_approvals = EarlyApprovalChecks(world)
        self.recorded = set()
        """The attempts whose end a status has recorded."""
        self.ever_claimed = set()
        """The Pulumi stacks that a status has named as its own."""
        self.creates_seen = {}
        """How many unfinished creates a person has looked for, by the Stack's key."""
        self.ever_named = set()
        """The Stacks that a take-over-from annotation has named."""
        self.status_writes = 0
        self.pods_created = 0
        self._announcers = {}
        self._told_of_skip = set()
        self._orphaned = set()
        self._live_at_deletion = {}

    def stack_changed(self, before, stack):
        """Note a new Stack, or a change to anything but its status."""
        self.ever_named.update(stack.annotations.take_over_from)
        self.approvals.stack_changed(before, stack)
        self.inputs.stack_changed(stack)
        self.polls.stack_changed(before, stack)
        self.signatures.stack_changed(before, stack)
        self.rejections.stack_changed(before, stack)
        self.rollbacks.stack_changed(before, stack)
        self.windows.stack_changed(before, stack)
        self.refreshes.stack_changed(before, stack)
        self.preview_pods.stack_changed(stack)

    def stack_deleted(self, stack, orphan):
        live = [other for other in self._stacks.all() if not other.is_deleted]
        self._live_at_deletion[stack.uid] = {(other.uid, other.generation) for other in live}
        if orphan:
            self._orphaned.add(stack.uid)

    def stack_removed(self, stack):
        name = stack.key.name
        self._world.clock.say("%s is gone", name)
        own = [run for run in self.runs.values() if run.stack_uid == stack.uid]
        for run in own:
            require(run.name in self.recorded, RECORDED_ONCE, "%s was never recorded", run.name)
        last = next((run for run in reversed(own) if run.writes), None)
        if last and last.kind == "destroy" and last.has_succeeded:
            return
        if last and _wants_destroy(stack.spec) and not self._stacks.crd_is_deleted:
            was_told_to_go = stack.uid in self._orphaned or str(stack.key) in self.ever_named
            require(was_told_to_go, invariants.FINALIZER_LAST, "%s went after %s", name, last.name)
        if stack.spec.get("destroyOnFinalize") and stack.is_deleted:
            require(stack.uid in self._told_of_skip, invariants.SKIP_IS_TOLD, "%s went", name)

    def event_sent(self, event):
        self._world.clock.say("%s gets the Event %s", event.key.name, event.reason)
        check_has_no_diff("an Event has one", [event.message, event.alert])
        self.rounds.event_sent(event)
        self.rejections.event_sent(event)
        if event.reason == EventReason.DESTROY_SKIPPED:
            self._told_of_skip.add(event.uid)

    def pod_created(self, pod):
        self.pods_created += 1
        if is_preview_pod(pod):
            self.preview_pods.pod_created(pod)
            return
        pods = [each for each in self._world.node.pods.values() if not is_preview_pod(each)]
        count = sum(1 for each in pods if owner_of(each) and not has_ended(each))
        is_within = count <= self._world.history.max_workspaces
        require(is_within, invariants.PODS_BOUNDED, "%s is one too many", uid_of(pod))

    def project_loads(self, pod, request):
        self.preview_pods.project_loads(pod, request)
        if not is_preview_pod(pod):
            self.records.project_loads()

    def preview_status_written(self, before, preview):
        self.previews.status_written(before, preview)
        if preview.status.run:
            self.preview_records.preview_ended(preview)
        if preview.status.plan:
            self.early_approvals.preview_planned(preview)

    def status_written(self, before, stack):
        status = stack.status
        check_conditions(stack)
        check_state(stack)
        check_has_no_diff("a status has one", stack.obj["status"])
        cause = cause_in(status)
        self._world.clock.say("%s reports %s: %s", stack.key.name, cause.reason, cause.message)
        if status.current_update:
            self._announcers.setdefault(status.current_update.name, stack)
        self.previews.stack_status_written(stack)
        self.preview_records.stack_status_written(stack)
        self.early_approvals.status_written(before, stack)
        self.inputs.status_written(stack)
        self.rejections.status_written(before, stack)
        self.rollbacks.status_written(before, stack)
        self.windows.status_written(before, stack)
        self.signatures.status_written(before, stack)
        if status.current_update and not before.status.current_update:
            self.plans.run_announced(before, status.current_update)
        if before.obj["status"].get("history") != stack.obj["status"].get("history"):
            self._check_history(before.status, stack)
            self.records.attempt_ended(stack, status.history[0])
            self.rounds.attempt_ended(before, stack)
        self.rounds.status_written(stack)
        if status.plan and status.plan != before.status.plan:
            self.plans.plan_made(stack)
        if status.last_check and status.last_check.name not in self.recorded:
            self.recorded.add(status.last_check.name)
            self.records.check_ended(before, stack)
        self._check_hold(before.status.hold, status.hold)
        if status.identity != before.status.identity:
            self._check_sole_owner(stack)
        self.approvals.status_written(before, stack)
        self._world.people.notice(stack)

    def was_announced(self, run_name):
        return run_name in self._announcers

    def stack_that_announced(self, run_name):
        """Return the Stack as it was when its status first named the run."""
        require(run_name in self._announcers, IDENTITY_FIRST, "%s started", run_name)
        return self._announcers[run_name]

    def run_started(self, run):
        self._world.clock.say("Pulumi starts %s of %s on %s", run.name, run.revision, run.target)
        announcer = run.announcer
        stack = self._stacks.by_key.get(announcer.key)
        spec = announcer.spec
        self._check_announced(run, stack)
        self._check_no_overlap(run)
        require(not spec.get("suspend"), ASKED_FOR, "%s started while suspended", run.name)
        if run.kind == "destroy":
            self._check_destroy_is_asked_for(run, stack, spec)
            self._check_unwanted(run, stack)
        is_destroy_with_program = run.kind.endswith("destroy") and spec.get("runProgram")
        if run.kind in ("up", "preview") or is_destroy_with_program:
            require(is_whole(run.revision), USERS_PROJECT, "%s has %s", run.name, run.revision)
        if run.writes:
            self._check_no_takeover(run, stack)
        self.inputs.run_started(run, stack, spec)
        self.polls.run_started(run, announcer)
        self.rejections.run_started(run)
        self.refreshes.run_started(run)
        self.runs[run.name] = run

    def change_begun(self, run):
        stack = run.announcer
        if run.kind == "up":
            pending = self._world.pulumi.stacks[run.target].pending_creates
            is_decided = pending <= self.creates_seen.get(stack.key, 0)
            require(is_decided, invariants.NO_SECOND_CREATE, "%s runs after %d", run.name, pending)
        self.plans.change_begun(run, stack)

    def run_recorded(self, name, record):
        self.diffs.run_recorded(name, record)
        if run := self.runs.get(name):
            self.signatures.run_recorded(run, record)
            self.windows.run_recorded(run, record)

    def lock_removed(self, holder, run):
        require(not holder.is_alive, NO_OVERLAP, "%s took the lock of %s", run.name, holder.name)

    def resources_deleted(self, run):
        is_allowed = run.announcer.spec.get("allowEmpty")
        require(run.kind == "destroy" or is_allowed, ASKED_FOR, "%s emptied the stack", run.name)

    def stacks_wanting(self, target):
        """Yield the live Stacks that own the Pulumi stack, or would deploy to it."""
        for other in self._stacks.all():
            claim = other.status.identity
            name = claim.stack if claim and not claim.preview_only else other.spec["stack"]
            if name == target and not (other.is_deleted or other.spec.get("preview")):
                yield other

    def _check_announced(self, run, stack):
        current = stack and stack.status.current_update
        identity = stack and stack.status.identity
        is_stored = current and current.name == run.name and identity
        require(is_stored, IDENTITY_FIRST, "%s started", run.name)
        require(identity.stack == run.target, IDENTITY_FIRST, "%s has another stack", run.name)
        may_write = current.type == run.kind
        require(may_write or not run.writes, invariants.READ_ONLY, "%s writes", run.name)
        require(not stack.status.hold, invariants.HELD_OFF, "%s started", run.name)
        is_owner = not run.writes or not identity.preview_only
        require(is_owner, IDENTITY_FIRST, "%s has only a preview's identity", run.name)

    def _check_no_overlap(self, run):
        for other in self.runs.values():
            if other.is_alive and not other.is_orphan:  # Only its lock can hold off for an orphan.
                both_write = other.target == run.target and run.writes and other.writes
                overlap = both_write or other.stack_uid == run.stack_uid
                require(not overlap, NO_OVERLAP, "%s started during %s", run.name, other.name)

    def _check_destroy_is_asked_for(self, run, stack, spec):
        was_uninstalled = stack.uid in self._stacks.deleted_with_crd
        is_asked = stack.is_deleted and _wants_destroy(spec) and not was_uninstalled
        is_orphaned = stack.uid in self._orphaned and not stack.annotations.destroy_anyway
        require(is_asked and not is_orphaned, ASKED_FOR, "%s started", run.name)

    def _check_unwanted(self, run, stack):
        for other in self.stacks_wanting(run.target):
            was_there = (other.uid, other.generation) in self._live_at_deletion[stack.uid]
            is_allowed = stack.annotations.destroy_anyway or not was_there
            details = "%s wants what %s destroys"
            require(is_allowed, invariants.STILL_WANTED, details, other.uid, run.name)

    def _check_no_takeover(self, run, stack):
        state = self._world.pulumi.stacks[run.target]
        last = state.owner
        is_forced = run.kind == "destroy" and stack.annotations.destroy_anyway
        if last and state.deployed and not is_forced:
            is_own = last.stack == str(stack.key) and last.installation == run.owner.installation
            is_allowed = is_own or last.stack in stack.annotations.take_over_from
            details = "%s runs on the work of %s"
            require(is_allowed, invariants.NO_TAKEOVER, details, run.name, last.stack)

    def _check_history(self, before, stack):
        status = stack.status
        past = status.history[0]
        is_kept = status.history[1:] == (before.history or ())[:9]
        require(is_kept, RECORDED_ONCE, "the history was rewritten")
        require(past.name not in self.recorded, RECORDED_ONCE, "%s is recorded again", past.name)
        self.recorded.add(past.name)
        run = self.runs.get(past.name)
        if past.state == "succeeded":
            is_true = run and run.has_succeeded
            require(is_true, RECORDED_ONCE, "%s is wrongly recorded as a success", past.name)
            self.refreshes.success_recorded(run)
            if run.kind == "up":
                self.plans.update_succeeded(run)
                self.windows.update_succeeded(run, stack)
        elif run:
            is_over = run.is_orphan or not run.is_alive
            require(is_over, RECORDED_ONCE, "%s is recorded as failed, but runs on", past.name)

    def _check_hold(self, before, hold):
        if hold:
            self.preview_pods.pod_used_by_stack(hold.pod_uid, hold.id)
        if hold and hold != before and hold.pod_uid and not hold.state_only:
            revision = self._world.node.agents[hold.pod_uid].revision
            require(is_whole(revision), USERS_PROJECT, "%s has %s", hold.id, revision)

    def _check_sole_owner(self, stack):
        claim = stack.status.identity
        if claim is None or claim.preview_only:
            return
        self.ever_claimed.add(claim.stack)
        for other in self._stacks.all():
            theirs = other.status.identity
            if other.uid != stack.uid and theirs and not theirs.preview_only:
                is_handed_over = self.ever_named & {str(other.key), str(stack.key)}
                is_shared = theirs.stack == claim.stack and not is_handed_over
                require(not is_shared, invariants.ONE_OWNER, "both own %s", theirs.stack)


def _wants_destroy(spec):
    return spec.get("destroyOnFinalize") and not spec.get("preview")
