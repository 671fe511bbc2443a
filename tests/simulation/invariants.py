"""What must hold in every history. Each check runs in the step that could break it.

The checks use what really happened in the models, and none of the rules' own logic.
"""

from controllers.api.reasons import REASONS, Reason
from controllers.stack.model.results import RunState
from kube.conditions import READY, RECONCILING, STALLED
from tests.simulation.api_server import PROGRAM
from tests.simulation.input_checks import InputChecks, uses_secret
from tests.simulation.violation import Violation, require

NO_OVERLAP = "no two runs of one Pulumi stack overlap"
ONE_OWNER = "no two Stacks own one Pulumi stack"
IDENTITY_FIRST = "no run starts before its identity is stored"
ASKED_FOR = "nothing is destroyed unless it was asked for"
NO_TAKEOVER = "no Stack changes what another has deployed, unless a person says so"
STILL_WANTED = "nothing is destroyed while a live Stack wants it, unless a person says so"
SKIP_IS_TOLD = "a destroy that does not happen leaves an Event"
HAS_RUNTIME = "a project is installed and run only in an image that has its runtime"
NOT_STALE = "a run has the Secret as it was when the run became due, or newer"
FINALIZER_LAST = "no finalizer goes before its destroy has succeeded"
RECORDED_ONCE = "each run's result is recorded once"
CONDITIONS_AGREE = "the conditions agree with each other"
PODS_BOUNDED = "at most --max-workspaces pods of Stacks have not ended"
SETTLES = "every Stack settles at its latest inputs or stalls with a reason"
NO_HOT_LOOP = "the manager pauses between tries"
APPROVED = "no gated step runs unless exactly its plan was approved, and only once"
READ_ONLY = "no plan or drift check changes the state"
HELD_OFF = "no run starts while a person has the workspace"
USERS_PROJECT = "nothing that can deploy gets a project other than the user's whole one"
NO_SECOND_CREATE = "no unfinished create is repeated before a person has decided"
QUIET = "nothing is written once the Stacks have settled"


STAND_IN = "flumi's own empty"
"""The revision of the empty project that flumi writes in place of the user's."""
DESTRUCTIVE = ("replace", "delete")
_GATED = {"Destructive": DESTRUCTIVE, "Always": (*DESTRUCTIVE, "create", "update")}


class Judge:
    def __init__(self, world):
        self.world, self.api = world, world.api
        self.runs = {}
        self.inputs = InputChecks(world, self.runs)
        self.recorded = set()
        self.approved = set()
        self.creates_seen = {}
        """How many unfinished creates a person has looked for, by the Stack's key."""
        self.status_writes = 0
        self.told_of_skip, self.orphaned = set(), set()
        self.live_at_deletion = {}
        self.ever_named = set()
        """The Stacks that a take-over-from annotation has named."""

    def stack_deleted(self, stack, orphan):
        live = (other for other in self.api.stacks.values() if not other.deleted_at)
        self.live_at_deletion[stack.uid] = {(o.uid, o.generation) for o in live if o is not stack}
        if orphan:
            self.orphaned.add(stack.uid)

    def run_started(self, run, key):
        self.world.clock.say("Pulumi starts %s of %s on %s", run.name, run.revision, run.target)
        stack = self.api.stacks.get(key)
        current, identity = stack and stack.status.current_update, stack and stack.status.identity
        is_stored = current and current.name == run.name and identity
        require(is_stored, IDENTITY_FIRST, "%s started", run.name)
        require(identity.stack == run.target, IDENTITY_FIRST, "%s has another stack", run.name)
        require(not run.writes or current.type == run.kind, READ_ONLY, "%s writes", run.name)
        require(not stack.status.hold, HELD_OFF, "%s started", run.name)
        is_owner = not run.writes or not identity.preview_only
        require(is_owner, IDENTITY_FIRST, "%s has only a preview's identity", run.name)
        for other in self.runs.values():
            if other.is_alive and not other.is_orphan:  # Only its lock can hold off for an orphan.
                both_write = other.target == run.target and run.writes and other.writes
                overlap = both_write or other.stack_uid == run.stack_uid
                require(not overlap, NO_OVERLAP, "%s started during %s", run.name, other.name)
        spec = self.api.specs[run.stack_uid, run.generation]
        require(not spec.get("suspend"), ASKED_FOR, "%s started while suspended", run.name)
        if run.kind == "destroy":
            is_asked = (
                stack.deleted_at and _wants_destroy(spec) and not self._was_uninstalled(stack)
            )
            is_orphaned = stack.uid in self.orphaned and not stack.annotations.destroy_anyway
            require(is_asked and not is_orphaned, ASKED_FOR, "%s started", run.name)
            self._check_unwanted(run, stack)
        elif uses_secret(spec) and run.kind != "preview_destroy":
            causes = (
                run.revision,
                (stack.uid, run.generation),
                (stack.uid, current.reconcile_request or ""),
            )
            due = max(self.api.secret_version_at[cause] for cause in causes)
            require(run.secret_version >= due, NOT_STALE, "%s has an older one", run.name)
        if run.kind in ("up", "preview") or (
            spec.get("runProgram") and run.kind.endswith("destroy")
        ):
            require(_is_whole(run.revision), USERS_PROJECT, "%s has %s", run.name, run.revision)
        if run.writes:
            self._check_owner(run, stack)
        self.inputs.run_started(run, stack, spec)
        self.runs[run.name] = run

    def change_begun(self, run, key):
        if run.kind == "up":
            pending = self.world.node.backend[run.target].pending_creates
            is_decided = pending <= self.creates_seen.get(key, 0)
            require(is_decided, NO_SECOND_CREATE, "%s runs after %d", run.name, pending)
        rule = self.api.specs[run.stack_uid, run.generation].get("approval")
        if run.step in _GATED.get(rule, ()):
            require(run.change in self.approved, APPROVED, "%s does %s", run.name, run.change)
            self.approved.remove(run.change)

    def _check_owner(self, run, stack):
        state = self.world.node.backend[run.target]
        last = state.owner
        if (
            last
            and state.deployed
            and not (run.kind == "destroy" and stack.annotations.destroy_anyway)
        ):
            is_own = last.stack == str(stack.key) and last.installation == run.owner.installation
            is_allowed = is_own or last.stack in stack.annotations.take_over_from
            require(is_allowed, NO_TAKEOVER, "%s runs on the work of %s", run.name, last.stack)

    def _check_unwanted(self, run, stack):
        for other in self._wanting(run.target):
            was_there = (other.uid, other.generation) in self.live_at_deletion[stack.uid]
            is_allowed = stack.annotations.destroy_anyway or not was_there
            require(is_allowed, STILL_WANTED, "%s wants what %s destroys", other.uid, run.name)

    def _wanting(self, target):
        for other in self.api.stacks.values():
            spec, claim = self.api.spec_of(other), other.status.identity
            name = claim.stack if claim and not claim.preview_only else spec["stack"]
            if name == target and not (other.deleted_at or spec.get("preview")):
                yield other

    def _was_told_to_go(self, stack):
        return stack.uid in self.orphaned or str(stack.key) in self.ever_named

    def lock_removed(self, holder, run):
        require(not holder.is_alive, NO_OVERLAP, "%s took the lock of %s", run.name, holder.name)

    def resources_deleted(self, run):
        is_allowed = self.api.specs[run.stack_uid, run.generation].get("allowEmpty")
        require(run.kind == "destroy" or is_allowed, ASKED_FOR, "%s emptied the stack", run.name)

    def stack_removed(self, stack):
        self.world.clock.say("%s is gone", stack.key.name)
        own = [run for run in self.runs.values() if run.stack_uid == stack.uid]
        for run in own:
            require(run.name in self.recorded, RECORDED_ONCE, "%s was never recorded", run.name)
        changing = [run for run in own if run.writes]
        last, spec = changing[-1] if changing else None, self.api.spec_of(stack)
        if last and last.kind == "destroy" and last.report.state is RunState.SUCCEEDED:
            return
        if last and _wants_destroy(spec) and not self.api.crd_is_deleted:
            require(
                self._was_told_to_go(stack),
                FINALIZER_LAST,
                "%s went after %s",
                stack.key.name,
                last.name,
            )
        if spec.get("destroyOnFinalize") and stack.deleted_at:
            require(stack.uid in self.told_of_skip, SKIP_IS_TOLD, "%s went", stack.key.name)

    def pod_created(self, pod):
        is_within = (
            sum(each.has_owner and not each.ending for each in self.api.pods.values())
            <= self.world.max_workspaces
        )
        require(is_within, PODS_BOUNDED, "%s is one too many", pod.uid)

    def status_written(self, before, stack):
        self.status_writes += 1
        _check_conditions(stack)
        self.inputs.status_written(stack)
        status = stack.status
        if status.history is not before.status.history:
            self._check_record(before.status, status)
        if status.last_check:
            self.recorded.add(status.last_check.name)
        hold = status.hold
        if hold and hold != before.status.hold and hold.pod_uid and not hold.state_only:
            revision = self.world.node.agents[hold.pod_uid].revision
            require(_is_whole(revision), USERS_PROJECT, "%s has %s", hold.id, revision)
        self.world.people.notice(stack)
        is_new_claim = status.identity and status.identity != before.status.identity
        if is_new_claim and not status.identity.preview_only:
            for other in self.api.stacks.values():
                theirs = other.status.identity
                if other.uid != stack.uid and theirs and not theirs.preview_only:
                    is_shared = theirs.stack == status.identity.stack
                    is_shared &= not self.ever_named & {str(other.key), str(stack.key)}
                    require(not is_shared, ONE_OWNER, "both own %s", theirs.stack)

    def _check_record(self, before, status):
        past, earlier = status.history[0], status.history[1:]
        require(earlier == (before.history or ())[:9], RECORDED_ONCE, "the history was rewritten")
        require(past.name not in self.recorded, RECORDED_ONCE, "%s is recorded again", past.name)
        self.recorded.add(past.name)
        run = self.runs.get(past.name)
        if past.state == "succeeded":
            is_true = run and run.report.state is RunState.SUCCEEDED
            require(is_true, RECORDED_ONCE, "%s is wrongly recorded as a success", past.name)
        elif run:
            is_over = run.is_orphan or not run.is_alive
            require(is_over, RECORDED_ONCE, "%s is recorded as failed, but runs on", past.name)

    def _was_uninstalled(self, stack):
        return stack.uid in self.world.deleted_with_crd

    def unsettled(self):
        """Return the Violation that it would be if nothing more happened, or None."""
        if unrecorded := self.runs.keys() - self.recorded:
            return Violation(RECORDED_ONCE, f"{min(unrecorded)} is never recorded")
        for stack in self.api.stacks.values():
            if not self._is_settled(stack):
                message = stack.status.conditions and _cause_in(stack.status).message
                return Violation(SETTLES, f"{stack.key.name} stays at {message!r}")
        return None

    def _is_settled(self, stack):
        status, spec = stack.status, self.api.spec_of(stack)
        observed = (status.observed_generation, status.observed_reconcile_request or "")
        if (
            observed != (stack.generation, stack.annotations.reconcile_request)
            or status.current_update
        ):
            return False
        program, last = self.api.programs.get(PROGRAM), status.last_update
        others = [self.api.stacks.get(key) for key in stack.spec.stacks_needed]
        message = _cause_in(status).message
        match _cause_in(status).reason:
            case Reason.PROCESSING_COMPLETED:
                is_current = not stack.deleted_at and self._tried_latest(stack)
                is_current = is_current and self.inputs.has_latest(stack)
                return is_current and self._is_live(stack) and self._has_seen_to_drift(stack)
            case Reason.AWAITING_APPROVAL:
                plan, run = status.plan, self.runs[status.plan.run]
                is_latest = stack.deleted_at or (program and plan.commit == program.revision)
                # A restored Stack shows the plan of its original, whose uid alone differs.
                _, *wish = self.api.wish_at(stack.uid, stack.generation)
                is_open = stack.annotations.approved_plan != plan.id and list(run.wish[1:]) == wish
                return is_latest and is_open and run.step in _GATED[spec["approval"]]
            case Reason.SUSPENDED:
                return spec.get("suspend")
            case Reason.SPEC_INVALID:
                return spec.get("misspelt") or self._is_refused_its_source(spec)
            case Reason.OUTPUT_UNAVAILABLE:
                return self.inputs.lacks_an_output(stack)
            case Reason.SOURCE_UNAVAILABLE:
                return program is None
            case Reason.PREREQUISITE_CYCLE:
                return self._is_in_cycle(stack)
            case Reason.PREREQUISITE_NOT_SATISFIED:
                before = [p for other in others if other for p in other.producers]
                indirect = [self.api.stacks[key] for key in before if key in self.api.stacks]
                return not all(self._meets(other, spec) for other in (*others, *indirect))
            case Reason.CANCELLED:
                return last.name in self.world.people.cancelled and self._tried_latest(stack)
            case Reason.STACK_PROCESSING:  # A destroy waits for that of a Stack that needs it.
                dependents = (
                    s for s in self.api.stacks.values() if stack.key in s.spec.stacks_needed
                )
                return stack.deleted_at and any(other.deleted_at for other in dependents)
            case Reason.DESTROY_BLOCKED if stack.annotations.destroy_anyway or not stack.deleted_at:
                return False
            case Reason.DESTROY_BLOCKED if "took the Pulumi stack over" in message:
                return stack.annotations.take_over_from
            case Reason.DESTROY_BLOCKED if "--cascade=orphan" in message:
                return status.cascade == "Unknown"
            case Reason.DESTROY_BLOCKED if "from a backup" in message:
                return stack.status.deployed_by not in (None, stack.uid)
            case Reason.DESTROY_BLOCKED if "meant to replace" in message:
                return self._has_had_rival(stack) or str(stack.key) in self.ever_named
            case Reason.IDENTITY_CONFLICT | Reason.DESTROY_BLOCKED if not self._has_had_rival(
                stack
            ):
                return False
            case Reason.IDENTITY_CONFLICT if last and last.state == "succeeded":
                return not stack.deleted_at and str(stack.key) in self.ever_named
            case Reason.DESTROY_BLOCKED if "wants the same" in message:
                target = status.identity.stack
                return any(
                    self.api.spec_of(o)["stack"] == target
                    for o in self.api.stacks.values()
                    if not o.deleted_at
                ) or any(self._wanting(target))
            case Reason.PERMISSION_DENIED | Reason.UNFINISHED_CREATE:  # Someone always answers.
                return False
            case Reason.IDENTITY_CHANGED | Reason.EMPTY_PROGRAM | Reason.SOURCE_INCOMPLETE:
                return self._tried_latest(stack)
        will_retry = last and last.next_attempt_time and self.world.manager.has_timer_for(stack.key)
        return _cause_in(status).type == STALLED and will_retry and self._tried_latest(stack)

    def _is_refused_its_source(self, spec):
        return "fluxSource" in spec and not self.world.shares_sources

    def _has_seen_to_drift(self, stack):
        spec, drift = self.api.spec_of(stack), stack.status.drift
        is_answered = stack.annotations.drift_request in ("", drift and drift.request)
        must_correct = drift and drift.counts and spec.get("driftDetection", {}).get("correct")
        is_due = not is_answered and not spec.get("suspend")
        return spec.get("preview") or not (is_due or must_correct)

    def _is_in_cycle(self, stack):
        reached, stacks = set(stack.spec.stacks_needed), self.api.stacks
        for _ in stacks:
            reached |= {
                key for near in reached & stacks.keys() for key in stacks[near].spec.stacks_needed
            }
        return stack.key in reached

    def _has_had_rival(self, stack):
        specs = self.api.specs.items()
        names = {spec["stack"] for (uid, _), spec in specs if uid == stack.uid}
        has_twin = any(uid != stack.uid and spec["stack"] in names for (uid, _), spec in specs)
        return has_twin or bool(names & self.world.node.deployed_from_afar)

    def _tried_latest(self, stack):
        last, program = stack.status.last_update, self.api.programs.get(PROGRAM)
        tried, wanted = (self.api.wish_at(stack.uid, x.generation) for x in (last, stack))
        if (tried, last.reconcile_request or "") != (wanted, stack.annotations.reconcile_request):
            return False
        needs_no_source = last.type.endswith("destroy") and not last.commit
        reached = last.seen_commit or last.commit
        return needs_no_source or (program and program.revision == reached)

    def _is_live(self, stack):
        """Tell whether the backend really has what the Ready Stack says that it deployed."""
        spec, revision = self.api.spec_of(stack), stack.status.last_update.commit
        wanted = None if revision.endswith("empty") else revision
        if spec.get("preview") or spec["stack"] in self.world.node.deployed_from_afar:
            return True  # A Stack learns of another cluster's update only at its next run.
        return self.world.node.backend[spec["stack"]].deployed == wanted

    def _meets(self, prerequisite, spec):
        ready = prerequisite and prerequisite.status.condition(READY)
        if not ready or ready.status != "True" or prerequisite.deleted_at:
            return False
        return spec.get("preview") or not self.api.spec_of(prerequisite).get("preview")


def _is_whole(revision):
    return revision != STAND_IN and not revision.endswith("incomplete")


def _wants_destroy(spec):
    return spec.get("destroyOnFinalize") and not spec.get("preview")


_CAUSES = {"NotReadyInProgress": [RECONCILING], "NotReadyStalled": [STALLED]}


def _without_drift(status):
    return [condition for condition in status.conditions if condition.type != "Drifted"]


def _cause_in(status):
    return _without_drift(status)[-1]


def _check_conditions(stack):
    status = stack.status
    ready, *causes = _without_drift(status)
    is_changing = status.current_update and status.current_update.type != "drift"
    is_ready = ready.status == "True"
    agree = (
        ready.type == READY
        and is_ready == (ready.reason == "ProcessingCompleted")
        and [cause.type for cause in causes] == _CAUSES.get(ready.reason, [])
        and ready.observed_generation == status.observed_generation == stack.generation
        and not (is_ready and (is_changing or status.last_update.state != "succeeded"))
    )
    for cause in causes:
        agree &= (cause.status, cause.message) == ("True", ready.message)
        agree &= REASONS[cause.reason].condition == cause.type
    require(agree, CONDITIONS_AGREE, "%s", status.conditions)
